#include "layout/tables.h"

#include <algorithm>
#include <optional>
#include <span>
#include <utility>

namespace offhand::layout {
namespace {

// Empty lines, headings and wrapped cells that may stand between two rows.
constexpr std::size_t kMostLinesBetween = 3;
constexpr std::ptrdiff_t kMostLoneFigures = 4;
// A row may lack this many cells, which bounds what filling them in costs.
constexpr std::size_t kMostCellsLacking = 24;

enum class Label : std::uint8_t { other, extra, total, subtotal };

// An extra is "Shipping", "VAT 20%" or the like.
Label label_of(const Row& row) {
  const auto cell = std::ranges::find_if(row.cells, [](const Cell& c) { return !c.text.empty(); });
  if (cell == row.cells.end()) return Label::other;
  const english::Words words(cell->text.substr(0, std::min(cell->text.find('('), kLongestHeader)));
  Label label = words.is(0, "subtotal|sub") ? Label::subtotal : Label::other;
  if (words.is(0, "total|totals") && row.filled() < row.cells.size()) return Label::total;
  for (std::size_t i = 0; i < words.size(); ++i) {
    if (words.is(i, "total|totals|subtotal|due") ||
        (words.size() <= 2 && words.is(i, "sum") && !cell->has_digit())) {
      label = std::max(label, Label::total);
    } else if (words.is(i, "tax|vat|gst|shipping|delivery|postage|discount|balance|tip")) {
      label = std::max(label, Label::extra);
    } else if (words.is_letters(i) &&
               !words.is(
                   i,
                   "sub|grand|net|gross|order|invoice|amount|sales|incl|inc|excl|ex|paid|"
                   "payable|at|to|pay|usd|eur|gbp|handling|and|cost|price|value|hours|items")) {
      return Label::other;
    }
  }
  return label;
}

// An extra is an item if it has a row's cells and no subtotal comes before it. So is a "Total"
// with all its cells, if items follow it.
Task<> mark_summaries(std::span<Row> rows, std::size_t columns) {
  std::size_t trailing = rows.size();
  while (trailing > 0 && label_of(rows[trailing - 1]) != Label::other) --trailing;
  bool is_summed = false;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    co_await Pause{};
    const Label label = label_of(rows[i]);
    const bool is_short = rows[i].filled() < columns;
    is_summed = label != Label::other && (is_summed || label == Label::subtotal ||
                                          (label == Label::total && (is_short || i >= trailing)));
    rows[i].is_summary = is_summed || (label == Label::extra && is_short && rows[i].filled() <= 2);
  }
}

bool is_year(const Cell& cell) {
  return cell.text.size() == 4 && (cell.text.starts_with("19") || cell.text.starts_with("20"));
}

bool could_be_header(const Row& row, bool takes_years = false) {
  const auto is_label = [&](const Cell& cell) {
    return cell.text.size() <= kLongestHeader && cell.text.find(": ") == cell.text.npos &&
           cell.text.find('@') == cell.text.npos &&
           (!cell.is_figure() || (takes_years && is_year(cell)));
  };
  return std::ranges::all_of(row.cells, is_label) && row.filled() + 1 >= row.cells.size();
}

// It has no words or figures, as a rule or an ellipsis has not.
bool is_filler(const Row& row) {
  const auto has_content = [](const Cell& cell) {
    return cell.text.find_first_not_of("-=+|:. ") != cell.text.npos;
  };
  return row.filled() > 0 && std::ranges::none_of(row.cells, has_content);
}

bool is_same_row(const Row& a, const Row& b) {
  return std::ranges::equal(a.cells, b.cells, {}, &Cell::text, &Cell::text);
}

bool has_figure(const Row& row) {
  return std::ranges::any_of(row.cells, &Cell::is_figure);
}

// Rows with one delimiter and one number of cells, the first of which may be a header.
struct Run {
  std::vector<Row> rows{};
  bool may_be_headed = false;
  bool is_spaced = false;  // Its first row.
  bool is_ruled = false;   // Under its first row.
  bool has_odd_lines = false;
};

class TableFinder {
 public:
  TableFinder(std::string_view text, Range whole, Delimiter delimiter,
              const NamesField& names_field)
      : text_(text), whole_(whole), delimiter_(delimiter), names_field_(names_field) {}

  Task<> find(std::size_t at, std::vector<Table>& tables) const {
    while (at < text_.size()) {
      co_await Pause{};
      Row first = read_row(text_, line_from(text_, at), delimiter_);
      if (first.filled() < 2 || is_filler(first)) {
        at = line_from(text_, at).end + 1;
        continue;
      }
      Run run = co_await run_from(first);
      at = run.rows.back().bytes.end + 1;
      if (std::optional<Table> table = co_await table_of(run)) tables.push_back(std::move(*table));
    }
  }

 private:
  [[nodiscard]] bool is_punctuation() const {
    return delimiter_ == Delimiter::comma || delimiter_ == Delimiter::semicolon;
  }

  [[nodiscard]] bool is_fenced(const Row& row) const {
    return delimiter_ == Delimiter::pipe && text_[trimmed(text_, row.bytes).begin] == '|';
  }

  [[nodiscard]] bool fits(const Row& row, const Run& run) const {
    const std::size_t columns = run.rows[0].cells.size(), cells = row.cells.size();
    // A lone cell among many is a heading.
    if (cells < 2 || row.filled() < (columns > 2 ? 2 : 1) ||
        is_fenced(row) != is_fenced(run.rows[0]))
      return false;
    // Under "Name, total", the comma of "It is $1,250" parts no cells.
    if (is_punctuation() && run.is_spaced && spaced(row) + 1 < row.filled()) return false;
    const bool may_be_short = run.may_be_headed && !(is_punctuation() && spaced(row) > 0);
    const bool is_short = cells < columns && columns - cells <= kMostCellsLacking;
    return cells == columns || (is_short && (may_be_short || label_of(row) != Label::other));
  }

  // After other lines, it is the header of another table, or no row of this one.
  [[nodiscard]] bool breaks_off(const Row& row, const Run& run, bool is_spaced_out) const {
    const std::size_t next = row.bytes.end + 1;
    const bool is_ruled = next < text_.size() && is_rule(slice(text_, line_from(text_, next)));
    const bool is_new =
        is_ruled || has_figure(run.rows.back()) || (!is_spaced_out && run.rows.size() > 2);
    const bool is_short =
        row.cells.size() < run.rows[0].cells.size() && label_of(row) == Label::other;
    return (could_be_header(row) && is_new) || is_short ||
           label_of(run.rows.back()) >= Label::total;
  }

  Task<Run> run_from(Row& first) const {
    Run run{.may_be_headed = could_be_header(first, true), .is_spaced = spaced(first) > 0};
    std::size_t at = first.bytes.end + 1;
    const std::size_t columns = first.cells.size();
    run.rows.push_back(std::move(first));
    bool is_spaced_out = false, has_words_between = false;
    for (std::size_t between = 0; at < text_.size() && between <= kMostLinesBetween;) {
      co_await Pause{};
      Row row = read_row(text_, line_from(text_, at), delimiter_);
      at = row.bytes.end + 1;
      if (run.rows.size() == 1 && between == 0 && is_rule(slice(text_, row.bytes)))
        run.may_be_headed = run.is_ruled = true;
      const bool repeats_header =
          run.may_be_headed && is_same_row(row, run.rows[0]) && !is_same_row(row, run.rows.back());
      if (is_filler(row) || repeats_header) continue;
      if (!fits(row, run)) {
        run.has_odd_lines |= between == 0 && row.cells.size() > columns && has_figure(row);
        // Two cells on a line are too common for a table of them to go on past other words.
        if (row.filled() > 0 && (columns == 2 || !run.may_be_headed)) break;
        has_words_between |= row.filled() > 0;
        ++between;
        continue;
      }
      if (between > 0 && breaks_off(row, run, is_spaced_out)) break;
      if (delimiter_ == Delimiter::gap && row.cells.size() < columns &&
          label_of(row) == Label::other)
        align(row, run.rows[0]);
      run.rows.push_back(std::move(row));
      run.has_odd_lines |= has_words_between;
      is_spaced_out |= std::exchange(between, 0) > 0;
    }
    co_return run;
  }

  [[nodiscard]] bool is_headed(const Run& run) const {
    const Row& first = run.rows[0];
    if (run.rows.size() < 2) return false;
    const auto names = [&](const Cell& cell) { return names_field_(cell.text); };
    const auto named = std::ranges::count_if(first.cells, names);
    const auto rest = std::span(run.rows).subspan(1);
    // Keys down the side and values beside them.
    const auto has_key = [&](const Row& row) {
      return label_of(row) == Label::other && names(row.cells[0]);
    };
    if (first.cells.size() == 2 && !names(first.cells[1]) &&
        (first.cells[0].text.ends_with(':') || std::ranges::any_of(rest, has_key))) {
      return false;
    }
    if (run.is_ruled) return true;
    if (!could_be_header(first)) return named > 0 && run.may_be_headed;
    const bool has_figures = std::ranges::any_of(rest, has_figure);
    if (is_punctuation() && spaced(first) > 0) return named >= 2 || (named > 0 && rest.size() > 2);
    return named >= 2 || (has_figures && (first.cells.size() > 2 || rest.size() > 1));
  }

  // How many of its delimiters have a space after them, as those of prose do.
  [[nodiscard]] std::size_t spaced(const Row& row) const {
    std::size_t count = 0;
    for (std::size_t i = 1; i < row.cells.size(); ++i) {
      const std::size_t end = row.cells[i - 1].bytes.end;
      const std::string_view between = slice(text_, {end, std::max(end, row.cells[i].bytes.begin)});
      count += between.ends_with(' ') || between.ends_with(" \"") ? 1 : 0;
    }
    return count;
  }

  // With no space after its commas, some of which are not those of a number.
  [[nodiscard]] bool is_csv(const Row& row) const {
    const auto is_digit = [&](std::size_t at) { return std::isdigit(text_[at] & 0xFF) != 0; };
    const auto parts_words = [&](const Cell& cell) {
      const std::size_t at = cell.bytes.end;
      return at + 1 < row.bytes.end && at > 0 && !(is_digit(at - 1) && is_digit(at + 1));
    };
    const auto cells = std::span(row.cells).first(row.cells.size() - 1);
    return spaced(row) == 0 && std::ranges::any_of(cells, parts_words);
  }

  // It is the whole text, and no series of numbers.
  [[nodiscard]] bool is_lone_row(const Row& row) const {
    return row.cells.size() > 2 && whole_.size() <= row.bytes.size() &&
           std::ranges::count_if(row.cells, &Cell::is_figure) <= kMostLoneFigures;
  }

  Task<std::optional<Table>> table_of(Run& run) const {
    Table table{
        {run.rows[0].bytes.begin, run.rows.back().bytes.end}, {}, {}, run.rows[0].cells.size()};
    if (is_headed(run)) {
      table.header = std::move(run.rows[0].cells);
      run.rows.erase(run.rows.begin());
    } else {
      if (run.rows.size() == 1 && !is_lone_row(run.rows[0])) co_return std::nullopt;
      const auto is_plain = [&](const Row& row) { return is_csv(row); };
      if (is_punctuation() && !std::ranges::all_of(run.rows, is_plain)) co_return std::nullopt;
    }
    co_await mark_summaries(run.rows, table.columns);
    table.has_odd_lines = run.has_odd_lines;
    for (Row& row : run.rows) {
      if (!row.is_summary) row.cells.resize(table.columns, {{row.bytes.end, row.bytes.end}, ""});
    }
    table.rows = std::move(run.rows);
    co_return table;
  }

  std::string_view text_;  // Up to the end of the part that is searched.
  Range whole_;            // All of the text, less the blanks around it.
  Delimiter delimiter_;
  const NamesField& names_field_;
};

// Adds the tables that have this delimiter, or with none the lists, where no table is yet.
Task<> fill_gaps(std::vector<Table>& tables, std::string_view text,
                 std::optional<Delimiter> delimiter, const NamesField& names_field) {
  const Range whole = trimmed(text, {0, text.size()});
  std::vector<Table> all;
  for (std::size_t at = 0, next = 0; next <= tables.size(); ++next) {
    const Range gap{at, next < tables.size() ? tables[next].bytes.begin : text.size()};
    if (delimiter) {
      const TableFinder finder(text.substr(0, gap.end), whole, *delimiter, names_field);
      co_await finder.find(gap.begin, all);
    } else {
      co_await find_lists(text, gap, all);
    }
    if (next == tables.size()) break;
    at = std::min(tables[next].bytes.end + 1, text.size());
    all.push_back(std::move(tables[next]));
  }
  tables = std::move(all);
}

}  // namespace

Task<std::vector<Table>> find_tables(std::string_view text, const NamesField& names_field) {
  static constexpr Delimiter kOrder[] = {Delimiter::pipe, Delimiter::tab, Delimiter::semicolon,
                                         Delimiter::gap, Delimiter::comma};
  std::vector<Table> tables;
  for (const Delimiter delimiter : kOrder) co_await fill_gaps(tables, text, delimiter, names_field);
  co_await fill_gaps(tables, text, std::nullopt, names_field);
  for (Table& table : tables) {
    const std::size_t start = table.bytes.begin - std::min(table.bytes.begin, kLongestHeader);
    const std::string_view before = slice(text, trimmed(text, {start, table.bytes.begin}));
    table.caption = before.substr(before.rfind('\n') + 1);
  }
  co_return tables;
}

}  // namespace offhand::layout
