#include "layout/tables.h"

#include <algorithm>
#include <optional>
#include <span>

namespace offhand::layout {
namespace {

constexpr std::size_t kLongestHeader = 60;  // In bytes.
// Empty lines, rules, headings and wrapped cells that may stand between two rows.
constexpr std::size_t kMostLinesBetween = 3;
constexpr std::ptrdiff_t kMostLoneFigures = 4;

// "Total" and its kin always are. "Shipping" and the like are if they lack some of a row's cells.
bool is_summary(const Row& row, std::size_t columns) {
  const auto label = std::ranges::find_if(row.cells, [](const Cell& c) { return !c.text.empty(); });
  if (label == row.cells.end()) return false;
  const english::Words words(label->text);
  const bool is_short = row.filled() <= 2 && row.filled() < columns;
  bool is_total = false;
  for (std::size_t i = 0; i < words.size(); ++i) {
    const bool is_extra = words.is(i, "tax|vat|gst|shipping|delivery|postage|discount|balance|tip");
    if (words.is(i, "total|totals|subtotal|sum|due") || (is_short && is_extra)) {
      is_total = true;
    } else if (words.is_letters(i) && !is_extra &&
               !words.is(i,
                         "sub|grand|net|gross|order|invoice|amount|sales|incl|inc|excl|ex|paid|"
                         "payable|at|to|pay|usd|eur|gbp|handling|and")) {
      return false;
    }
  }
  return is_total;
}

bool could_be_header(const Row& row) {
  const auto is_label = [](const Cell& cell) {
    return cell.text.size() <= kLongestHeader && cell.text.find(": ") == cell.text.npos &&
           cell.text.find('@') == cell.text.npos;
  };
  const auto figures = std::ranges::count_if(row.cells, &Cell::is_figure);
  return std::ranges::all_of(row.cells, is_label) && figures == 0 &&
         row.filled() + 1 >= row.cells.size();
}

bool is_same_row(const Row& a, const Row& b) {
  return std::ranges::equal(a.cells, b.cells, {}, &Cell::text, &Cell::text);
}

bool has_figure(const Row& row) {
  return std::ranges::any_of(row.cells, &Cell::is_figure);
}

// Rows with one delimiter and one number of cells, the first of which may be a header.
struct Run {
  std::vector<Row> rows;
  bool is_ruled = false;  // Under its first row.
};

class TableFinder {
 public:
  TableFinder(std::string_view text, Delimiter delimiter, const NamesField& names_field)
      : text_(text), delimiter_(delimiter), names_field_(names_field) {}

  void find(std::size_t at, std::vector<Table>& tables) const {
    while (at < text_.size()) {
      Row first = read_row(text_, line_from(text_, at), delimiter_);
      if (first.filled() < 2 || is_rule(slice(text_, first.bytes))) {
        at = line_from(text_, at).end + 1;
        continue;
      }
      Run run = run_from(std::move(first));
      at = run.rows.back().bytes.end + 1;
      if (std::optional<Table> table = table_of(std::move(run)))
        tables.push_back(std::move(*table));
    }
  }

 private:
  // Prose has commas too, so a row of those must have all its cells.
  [[nodiscard]] bool is_punctuation() const {
    return delimiter_ == Delimiter::comma || delimiter_ == Delimiter::semicolon;
  }

  [[nodiscard]] bool fits(const Row& row, const Run& run) const {
    const std::size_t columns = run.rows[0].cells.size(), cells = row.cells.size();
    const bool keeps_places = delimiter_ == Delimiter::pipe || delimiter_ == Delimiter::tab;
    const bool is_headed = run.is_ruled || could_be_header(run.rows[0]);
    const bool may_end_early = keeps_places && is_headed && cells < columns && cells >= 2;
    return row.filled() > 0 &&
           (cells == columns || may_end_early || (cells >= 2 && row.is_summary));
  }

  [[nodiscard]] Run run_from(Row first) const {
    Run run;
    run.rows.push_back(std::move(first));
    const std::size_t columns = run.rows[0].cells.size();
    std::size_t at = run.rows[0].bytes.end + 1;
    for (std::size_t between = 0; at < text_.size() && between <= kMostLinesBetween;) {
      Row row = read_row(text_, line_from(text_, at), delimiter_);
      row.is_summary = is_summary(row, columns);
      at = row.bytes.end + 1;
      const bool is_rule_line = is_rule(slice(text_, row.bytes));
      run.is_ruled |= is_rule_line && run.rows.size() == 1 && between == 0;
      if (is_rule_line || (run.rows.size() > 1 && is_same_row(row, run.rows[0]))) continue;
      if (!fits(row, run)) {
        // Two cells on a line are too common for a table of them to go on past other words.
        if (row.filled() > 0 && (columns == 2 || !could_be_header(run.rows[0]))) break;
        ++between;
        continue;
      }
      const bool is_ruled = at < text_.size() && is_rule(slice(text_, line_from(text_, at)));
      const bool starts_another = could_be_header(row) && (is_ruled || has_figure(run.rows.back()));
      const bool is_whole = row.cells.size() == columns || row.is_summary;
      if (between > 0 && (starts_another || !is_whole || run.rows.back().is_summary)) break;
      run.rows.push_back(std::move(row));
      between = 0;
    }
    return run;
  }

  [[nodiscard]] bool is_headed(const Run& run) const {
    const Row& first = run.rows[0];
    if (run.rows.size() < 2) return false;
    const auto names = [&](const Cell& cell) { return names_field_(cell.text); };
    const auto named = std::ranges::count_if(first.cells, names);
    const auto rest = std::span(run.rows).subspan(1);
    // Keys down the side and values beside them.
    const auto has_key = [&](const Row& row) { return !row.is_summary && names(row.cells[0]); };
    if (first.cells.size() == 2 && !names(first.cells[1]) &&
        (first.cells[0].text.ends_with(':') || std::ranges::any_of(rest, has_key))) {
      return false;
    }
    if (run.is_ruled) return true;
    if (!could_be_header(first)) return false;
    const bool has_figures = std::ranges::any_of(rest, has_figure);
    if (is_punctuation() && is_spaced(first)) return named >= 2 || (named > 0 && rest.size() > 2);
    return named >= 2 || (has_figures && (first.cells.size() > 2 || rest.size() > 1));
  }

  [[nodiscard]] bool is_spaced(const Row& row) const {
    const std::size_t end = row.cells[0].bytes.end;
    return slice(text_, {end, std::max(end, row.cells[1].bytes.begin)}).ends_with(' ');
  }

  // With no space after its commas, some of which are not those of a number.
  [[nodiscard]] bool is_csv(const Row& row) const {
    const auto is_digit = [&](std::size_t at) { return std::isdigit(text_[at] & 0xFF) != 0; };
    const auto parts_words = [&](const Cell& cell) {
      const std::size_t at = cell.bytes.end;
      return at + 1 < row.bytes.end && at > 0 && !(is_digit(at - 1) && is_digit(at + 1));
    };
    const auto cells = std::span(row.cells).first(row.cells.size() - 1);
    return !is_spaced(row) && std::ranges::any_of(cells, parts_words);
  }

  // It is the whole text, and no series of numbers.
  [[nodiscard]] bool is_lone_row(const Row& row) const {
    return row.cells.size() > 2 && trimmed(text_, {0, text_.size()}).size() <= row.bytes.size() &&
           std::ranges::count_if(row.cells, &Cell::is_figure) <= kMostLoneFigures;
  }

  [[nodiscard]] std::optional<Table> table_of(Run run) const {
    Table table{
        {run.rows[0].bytes.begin, run.rows.back().bytes.end}, {}, {}, run.rows[0].cells.size()};
    if (is_headed(run)) {
      table.header = std::move(run.rows[0].cells);
      run.rows.erase(run.rows.begin());
    } else {
      if (run.rows.size() == 1 && !is_lone_row(run.rows[0])) return {};
      const auto is_plain = [&](const Row& row) { return is_csv(row); };
      if (is_punctuation() && !std::ranges::all_of(run.rows, is_plain)) return {};
    }
    for (Row& row : run.rows) {
      if (!row.is_summary) row.cells.resize(table.columns, {{row.bytes.end, row.bytes.end}, ""});
    }
    table.rows = std::move(run.rows);
    return table;
  }

  std::string_view text_;  // Up to the end of the part that is searched.
  Delimiter delimiter_;
  const NamesField& names_field_;
};

// Adds what `find` finds in each part of the text that no table holds yet.
template <class Find>
void fill_gaps(std::vector<Table>& tables, std::size_t size, const Find& find) {
  std::vector<Table> all;
  std::size_t at = 0;
  for (Table& table : tables) {
    find(Range{at, table.bytes.begin}, all);
    at = std::min(table.bytes.end + 1, size);
    all.push_back(std::move(table));
  }
  find(Range{at, size}, all);
  tables = std::move(all);
}

}  // namespace

std::vector<Table> find_tables(std::string_view text, const NamesField& names_field) {
  std::vector<Table> tables;
  for (const Delimiter delimiter :
       {Delimiter::pipe, Delimiter::tab, Delimiter::semicolon, Delimiter::gap, Delimiter::comma}) {
    fill_gaps(tables, text.size(), [&](Range part, std::vector<Table>& all) {
      TableFinder(text.substr(0, part.end), delimiter, names_field).find(part.begin, all);
    });
  }
  fill_gaps(tables, text.size(),
            [&](Range part, std::vector<Table>& all) { find_lists(text, part, all); });
  return tables;
}

}  // namespace offhand::layout
