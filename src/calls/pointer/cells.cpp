#include "calls/pointer/cells.h"

#include <algorithm>

#include "english/fields.h"

namespace offhand::pointer {
namespace {

using english::index_in;

constexpr const char* kAnswers = "no|n|false|0|off|✗|✘|❌|☐|□ yes|y|true|1|[x]|on|✓|✔|✅|☑|☒";
constexpr float kOddCell = 0.4F;  // The certainty of a number with words that its column lacks.

bool is_blank(std::string_view cell) {
  return cell.empty() || index_in("-|--|–|—|n/a|N/A|null|NULL", cell) >= 0;
}

// Whatever its case, and whether hyphens, spaces or underscores part its words.
std::string plain_words(std::string text) {
  for (std::size_t at = 1; at + 1 < text.size(); ++at) text[at] = text[at] == '-' ? ' ' : text[at];
  return english::words_of(text);
}

std::optional<Json> option_named(const forms::Slot& slot, const std::string& cell) {
  const auto exact = std::ranges::find(slot.options, cell, &forms::SlotOption::label);
  if (exact != slot.options.end()) return exact->value;
  const std::string words = cell == "[ ]" || cell == "[]" ? "no" : plain_words(cell);
  for (const auto& [label, value] : slot.options) {
    if (value.is_boolean() ? index_in(kAnswers, words) == value.get<bool>()
                           : plain_words(label) == words)
      return value;
  }
  return {};
}

// The reading that holds all the others, if there is one.
Cells::Reading widest(std::span<const forms::Value> values) {
  if (values.empty()) return {};
  const forms::Value& best =
      *std::ranges::max_element(values, {}, [](const auto& each) { return each.end - each.begin; });
  const auto is_within = [&](const forms::Value& each) {
    return best.begin <= each.begin && each.end <= best.end;
  };
  return std::ranges::all_of(values, is_within) ? Cells::Reading{best}
                                                : Cells::Reading{.is_open = true};
}

bool has_words(std::string_view text) {
  return std::ranges::any_of(text, [](char each) { return std::isalpha(each & 0xFF) != 0; });
}

}  // namespace

Task<Cells> Cells::of(const layout::Table& table, const Conventions& conventions) {
  Cells cells(table);
  const std::string text = cells.joined_cells();
  cells.readings_ = co_await forms::Readings::of(text, conventions);
  // "Weight (g)" gives its unit to the numbers under it.
  std::vector<english::Unit> units;
  for (const layout::Cell& header : table.header) {
    const std::size_t bracket = std::min(header.text.find_first_of("(["), header.text.size());
    units.push_back(english::unit_of_description(english::Words(header.text.substr(bracket))));
  }
  for (english::Number& number : cells.readings_.numbers) {
    if (units.empty() || number.unit.dimension != english::Dimension::none) continue;
    const auto cell =
        std::ranges::upper_bound(cells.starts_, number.begin) - cells.starts_.begin() - 1;
    number.unit = units[cell / table.rows.size()];
  }
  co_return cells;
}

std::string Cells::joined_cells() {
  std::string text;
  for (std::size_t column = 0; column < table_.columns; ++column) {
    for (const layout::Row& row : table_.rows) {
      starts_.push_back(text.size());
      text += (row.is_summary ? "" : row.cells[column].text) + "\n;\n";
    }
  }
  return text;
}

Task<std::vector<Cells::Reading>> Cells::read(const forms::Slot& slot, std::size_t column) const {
  const std::vector<forms::Value> all = forms::candidates(slot, readings_);
  std::vector<Reading> cells(table_.rows.size());
  std::vector<std::size_t> plain, wordy;
  for (std::size_t row = 0; row < cells.size(); ++row) {
    co_await Pause{};
    cells[row].is_blank =
        table_.rows[row].is_summary || is_blank(table_.rows[row].cells[column].text);
    if (table_.rows[row].is_summary) continue;
    const auto& [bytes, text] = table_.rows[row].cells[column];
    const std::size_t start = starts_[column * cells.size() + row], end = start + text.size();
    Reading& cell = cells[row];
    if (slot.kind == forms::SlotKind::options) {
      if (auto option = option_named(slot, text)) cell.value = {start, end, std::move(*option)};
      cell.is_open = !cell.value && !cell.is_blank;
    } else if (cell.is_blank) {
      continue;
    } else if (slot.kind == forms::SlotKind::text) {
      cell.value = forms::text_value(slot, readings_.text, start, end);
      cell.is_open = !cell.value;
    } else {
      cell = widest({std::ranges::lower_bound(all, start, {}, &forms::Value::begin),
                     std::ranges::lower_bound(all, end, {}, &forms::Value::begin)});
    }
    if (!cell.value) continue;
    const bool is_wordy = has_words(text.substr(0, cell.value->begin - start)) ||
                          has_words(text.substr(std::min(end, cell.value->end) - start));
    (is_wordy ? wordy : plain).push_back(row);
    // Escapes make a cell longer than its text.
    cell.value->begin = bytes.begin + (cell.value->begin - start);
    cell.value->end = bytes.end - (end - std::min(end, cell.value->end));
  }
  for (const std::size_t row : wordy)
    cells[row].value->certainty *= plain.size() >= wordy.size() ? kOddCell : 1;
  co_return cells;
}

}  // namespace offhand::pointer
