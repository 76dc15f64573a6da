#include "layout/view.h"

#include <map>

namespace offhand::layout {
namespace {

constexpr std::size_t kFirstRows = 4, kLastRows = 2;
constexpr std::size_t kLongestWhole = 10;
constexpr std::size_t kMostShapes = 6;

std::string shape_of(const Row& row) {
  std::string shape;
  for (const Cell& cell : row.cells)
    shape += cell.text.empty() ? ' ' : cell.has_digit() ? '9' : 'a';
  return shape;
}

std::vector<bool> sample_of(const Table& table) {
  std::vector<bool> is_shown;
  std::map<std::string, std::size_t> seen;
  for (const Row& row : table.rows) {
    const std::size_t index = is_shown.size();
    const bool is_new = ++seen[shape_of(row)] == 1 && seen.size() <= kMostShapes;
    is_shown.push_back(index < kFirstRows || index + kLastRows >= table.rows.size() || is_new ||
                       row.is_summary);
  }
  return is_shown;
}

class Viewer {
 public:
  explicit Viewer(std::string_view text) : text_(text) {}

  void add(const Table& table, bool is_sampled) {
    const std::vector<bool> is_shown =
        is_sampled ? sample_of(table) : std::vector(table.rows.size(), true);
    copy_to(table.bytes.begin);
    if (!table.header.empty()) done_ = line_from(text_, table.header.back().bytes.end).end + 1;
    auto& rows = view_.cells.emplace_back();
    for (const Row& row : table.rows) {
      // Lines between rows stay, unless they only rule them off or repeat the header.
      const Range between = trimmed(text_, {std::min(done_, row.bytes.begin), row.bytes.begin});
      const bool has_words =
          !table.is_list() && between.size() > 0 && !is_rule(slice(text_, between));
      const bool is_wanted = is_shown[rows.size()];
      if (has_words || (is_wanted && table.is_list())) copy_to(row.bytes.begin);
      if (is_wanted && !table.is_list() && view_.shown.size() > 0 &&
          !view_.shown.text().ends_with('\n')) {
        view_.shown.add("\n", {row.bytes.begin, row.bytes.begin});
      }
      done_ = row.bytes.begin;
      rows.push_back(!is_wanted        ? std::vector<Range>()
                     : table.is_list() ? entry(row)
                                       : keyed(table, row));
      done_ = row.bytes.end;
    }
  }

  View finish() {
    copy_to(text_.size());
    return std::move(view_);
  }

 private:
  void copy_to(std::size_t end) {
    view_.shown.add(slice(text_, {done_, end}), {done_, end});
    done_ = end;
  }

  Range put(const Cell& cell) {
    view_.shown.add(cell.text, cell.bytes);
    return {view_.shown.size() - cell.text.size(), view_.shown.size()};
  }

  std::vector<Range> entry(const Row& row) {
    copy_to(row.cells[0].bytes.begin);
    return {put(row.cells[0])};
  }

  std::vector<Range> keyed(const Table& table, const Row& row) {
    // A lone total stands under whichever column was last, and its label says what it is.
    const bool has_keys = !table.header.empty() && row.cells.size() == table.columns &&
                          !(row.is_summary && row.filled() <= 2);
    std::vector<Range> cells;
    bool is_first = true;
    for (const Cell& cell : row.cells) {
      if (!cell.text.empty()) {
        const Range here{cell.bytes.begin, cell.bytes.begin};
        if (!is_first) view_.shown.add("\t", here);
        if (has_keys && !(row.is_summary && is_first) &&
            table.header[cells.size()].text.size() <= kLongestHeader &&
            put(table.header[cells.size()]).size() > 0) {
          view_.shown.add(view_.shown.text().ends_with(':') ? " " : ": ", here);
        }
        is_first = false;
      }
      cells.push_back(put(cell));
    }
    return cells;
  }

  std::string_view text_;
  std::size_t done_ = 0;
  View view_;
};

}  // namespace

View view_of(std::string_view text, std::span<const Table> tables,
             const std::vector<bool>& is_sampled) {
  Viewer viewer(text);
  for (std::size_t i = 0; i < tables.size(); ++i) viewer.add(tables[i], is_sampled[i]);
  return viewer.finish();
}

bool is_long(const Table& table) {
  return table.rows.size() > kLongestWhole;
}

}  // namespace offhand::layout
