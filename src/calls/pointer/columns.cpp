#include "calls/pointer/columns.h"

#include <algorithm>
#include <map>

#include "calls/pointer/arrangement.h"
#include "calls/pointer/cells.h"
#include "calls/pointer/field_names.h"

namespace offhand::pointer {
namespace {

// Log-odds. No one cell may outvote the rest of its column, but a header can.
constexpr float kLeastVote = -4, kMostVote = 7;
constexpr float kHeaderVotes[] = {0, 1.5F, 6};  // By likeness.
constexpr float kBarInColumn = -3;
constexpr float kBarBesideTable = 2;
// Of a list's entries, which have no header and may be of several sorts.
constexpr float kLeastAgreement = 0.7F;
constexpr std::size_t kSlackBytes = 2;  // Such as a full stop.

// A slot's best mention in each cell that has one, by row and column.
using Marks = std::map<std::pair<std::size_t, std::size_t>, const Mention*>;

struct Match {
  std::size_t slot, column;  // The slot is one of the findings'.
  float score;
  float confidence = 0;
  bool is_whole = true;  // Its values are whole cells.
};

class TableReader {
 public:
  TableReader(const Findings& found, const layout::Table& table,
              const std::vector<std::vector<Range>>& shown, const layout::View& view,
              const Conventions& conventions)
      : found_(found), table_(table), shown_(shown), view_(view), conventions_(conventions) {
    for (std::size_t row = 0; row < shown.size(); ++row) {
      if (!shown[row].empty()) shown_rows_.push_back(row);
    }
  }

  [[nodiscard]] bool is_sampled() const { return shown_rows_.size() < shown_.size(); }

  // The words of its rows, with the key of the first cell.
  [[nodiscard]] bool holds(const Mention& mention) const { return place_of(mention).has_value(); }

  enum class Outcome : std::uint8_t { unmatched, read, needs_all_rows };

  // `slots` are those of one array of objects, or one list.
  Outcome read(const std::vector<std::size_t>& slots, Filling& filling) {
    marks_.clear();
    for (const std::size_t slot : slots) marks_[slot] = marks_of(slot);
    const std::vector<Match> matches = match(slots);
    if (matches.empty()) return Outcome::unmatched;
    if (!cells_) cells_.emplace(table_, conventions_);
    needs_all_rows_ = false;
    for (const std::size_t slot : slots) {
      const auto own = std::ranges::find(matches, slot, &Match::slot);
      if (own != matches.end() && own->is_whole) {
        read_column(*own, filling);
      } else {
        read_mentions(slot, own != matches.end() ? own->column : SIZE_MAX, filling);
      }
    }
    return needs_all_rows_ ? Outcome::needs_all_rows : Outcome::read;
  }

 private:
  using Place = std::pair<std::size_t, std::size_t>;

  // A header that stands before a cell counts as part of it.
  [[nodiscard]] std::optional<Place> place_of(const Mention& mention) const {
    const Range bytes = found_.input.words.bytes_of(mention.words);
    const auto row = std::ranges::upper_bound(
        shown_rows_, bytes.begin, {}, [&](std::size_t each) { return shown_[each].back().end; });
    if (row == shown_rows_.end()) return {};
    const std::vector<Range>& cells = shown_[*row];
    const std::size_t column =
        std::ranges::upper_bound(cells, bytes.begin, {}, &Range::end) - cells.begin();
    const std::size_t key = table_.header.empty() ? 0 : table_.header[0].text.size() + kSlackBytes;
    if (bytes.end + key <= cells[0].begin) return {};
    return Place{*row, column};
  }

  [[nodiscard]] Marks marks_of(std::size_t slot) const {
    Marks marks;
    for (const Mention& mention : found_.slots[slot].best_first) {
      const auto place = place_of(mention);
      if (place && mention.kind == Mention::Kind::value) marks.try_emplace(*place, &mention);
    }
    return marks;
  }

  [[nodiscard]] const Mention* mark_at(std::size_t slot, Place place) const {
    const auto found = marks_.at(slot).find(place);
    return found == marks_.at(slot).end() ? nullptr : found->second;
  }

  [[nodiscard]] Likeness header_likeness(std::size_t slot, std::size_t column) const {
    if (table_.header.empty()) return Likeness::none;
    return likeness_of(table_.header[column].text, found_.slot(slot));
  }

  [[nodiscard]] Match weigh(std::size_t slot, std::size_t column) const {
    float votes = 0, cells = 0, marked = 0, whole = 0;
    for (const std::size_t row : shown_rows_) {
      if (table_.rows[row].is_summary || shown_[row][column].size() == 0) continue;
      const Mention* mention = mark_at(slot, {row, column});
      const float score = mention != nullptr ? mention->score : kNever;
      ++cells;
      votes += std::clamp(score, kLeastVote, kMostVote);
      if (score < kBarInColumn) continue;
      ++marked;
      whole +=
          mention->value.end - mention->value.begin + kSlackBytes >= shown_[row][column].size();
    }
    const Likeness likeness = header_likeness(slot, column);
    const forms::Slot& field = found_.slot(slot);
    Match match{slot, column, votes / cells + kHeaderVotes[static_cast<std::size_t>(likeness)]};
    match.is_whole =
        field.kind != forms::SlotKind::text || likeness == Likeness::same || 2 * whole >= marked;
    if (field.is_list && field.group) match.is_whole = false;
    const bool is_mixed = table_.is_list() && marked < kLeastAgreement * cells;
    // A list of options has each once, and its entries may be ticked or negated.
    const bool is_plain = field.group || (match.is_whole && field.options.empty());
    if (cells == 0 || is_mixed || !is_plain) match.score = kNever;
    if (table_.is_list() && field.group) match.is_whole = false;
    return match;
  }

  // Whether the two slots have words of their own in the column's cells.
  [[nodiscard]] bool share(const Match& a, const Match& b) const {
    std::size_t apart = 0;
    for (const std::size_t row : shown_rows_) {
      const Mention* first = mark_at(a.slot, {row, a.column});
      const Mention* second = mark_at(b.slot, {row, b.column});
      apart += first != nullptr && second != nullptr && std::min(first->score, second->score) > 0 &&
               !first->words.overlaps(second->words);
    }
    return table_.is_list() || 2 * apart >= shown_rows_.size();
  }

  // The best pairs first, each of which takes its slot and its column.
  [[nodiscard]] std::vector<Match> match(const std::vector<std::size_t>& slots) const {
    std::vector<Match> all, matches;
    for (const std::size_t slot : slots) {
      for (std::size_t column = 0; column < table_.columns; ++column)
        all.push_back(weigh(slot, column));
    }
    std::ranges::stable_sort(all, std::greater(), &Match::score);
    const auto has_options = [&](const Match& each) {
      return !found_.slot(each.slot).options.empty();
    };
    for (Match pair : all) {
      if (!(pair.score > 0)) break;
      if (std::ranges::find(matches, pair.slot, &Match::slot) != matches.end()) continue;
      const auto holder = std::ranges::find_if(matches, [&](const Match& other) {
        return other.column == pair.column && !has_options(other) && !has_options(pair);
      });
      if (holder != matches.end() && !share(*holder, pair)) continue;
      if (holder != matches.end()) holder->is_whole = pair.is_whole = false;
      matches.push_back(pair);
    }
    for (Match& pair : matches) {
      float rivals = 0;
      for (const Match& other : all) {
        const bool is_free =
            std::ranges::find(matches, other.column, &Match::column) == matches.end();
        if (other.slot == pair.slot && is_free) rivals = log_add(rivals, other.score);
      }
      pair.confidence = sigmoid(pair.score - rivals);
    }
    return matches;
  }

  [[nodiscard]] forms::Value in_source(forms::Value value) const {
    const Range source = view_.shown.source_of({value.begin, value.end});
    value.begin = source.begin;
    value.end = source.end;
    return value;
  }

  void add(std::size_t slot, std::size_t row, forms::Value value, float confidence,
           Filling& filling) const {
    filling.picks.push_back({found_.slots[slot].slot, table_.rows[row].bytes.begin,
                             std::move(value), confidence, found_.slot(slot).options.empty()});
  }

  // The model may have passed a row over for a reason, such as that the field asks for only some.
  [[nodiscard]] float trust_in(std::size_t row) const {
    float best = shown_[row].empty() || !table_.header.empty() ? kMostVote : kLeastVote;
    for (const auto& [slot, marks] : marks_) {
      for (auto at = marks.lower_bound({row, 0}); at != marks.lower_bound({row + 1, 0}); ++at) {
        best = std::max(best, at->second->score);
      }
    }
    return sigmoid(best - kLeastVote);
  }

  void read_column(const Match& match, Filling& filling) {
    const forms::Slot& slot = found_.slot(match.slot);
    std::vector<Cells::Reading> cells = cells_->read(slot, match.column);
    // An option that the model read once is the same wherever the same words stand.
    std::map<std::string_view, const Mention*> known;
    for (const auto& [place, mention] : marks_.at(match.slot)) {
      if (place.second != match.column || table_.rows[place.first].is_summary) continue;
      if (!slot.options.empty()) known[table_.rows[place.first].cells[match.column].text] = mention;
    }
    float least = match.confidence;
    for (std::size_t row = 0; row < cells.size(); ++row) {
      float confidence = std::min(match.confidence, trust_in(row));
      if (cells[row].is_open) {
        const auto same = known.find(table_.rows[row].cells[match.column].text);
        const Mention* mention =
            same != known.end() ? same->second : mark_at(match.slot, {row, match.column});
        needs_all_rows_ |= mention == nullptr && shown_[row].empty();
        if (mention == nullptr || mention->score < (slot.options.empty() ? kBarInColumn : 0))
          continue;
        cells[row].value = in_source(mention->value);
        confidence = std::min(confidence, sigmoid(mention->score - log_add(0, mention->rivals)));
      }
      if (!cells[row].value) continue;
      least = std::min(least, confidence);
      add(match.slot, row, std::move(*cells[row].value), confidence, filling);
    }
    filling.probability *= least;
  }

  // For a slot that takes part of a cell, or that only some rows give.
  void read_mentions(std::size_t slot, std::size_t column, Filling& filling) {
    std::vector<bool> is_given(shown_.size());
    for (const Mention& mention : found_.slots[slot].best_first) {
      const auto place = place_of(mention);
      if (!place || table_.rows[place->first].is_summary || mention.value.json.is_null()) continue;
      const bool is_first = !is_given[place->first];
      const float bar = is_first && place->second == column ? kBarInColumn : 0;
      if (mention.score < bar || (!is_first && !found_.slot(slot).is_list)) continue;
      const float confidence = sigmoid(mention.score - log_add(bar / 2, mention.rivals));
      add(slot, place->first, in_source(mention.value), confidence, filling);
      filling.probability *= confidence;
      is_given[place->first] = true;
      needs_all_rows_ |= is_sampled();
    }
  }

  const Findings& found_;
  const layout::Table& table_;
  const std::vector<std::vector<Range>>& shown_;  // Each row's cells in the view.
  const layout::View& view_;
  const Conventions& conventions_;
  std::vector<std::size_t> shown_rows_;
  std::map<std::size_t, Marks> marks_;  // By slot.
  std::optional<Cells> cells_;
  bool needs_all_rows_ = false;
};

// The slots of each array of objects, and each list alone.
std::vector<std::vector<std::size_t>> arrays_of(const Findings& found) {
  std::vector<std::vector<std::size_t>> arrays(found.form.groups);
  for (std::size_t i = 0; i < found.slots.size(); ++i) {
    const forms::Slot& slot = found.slot(i);
    if (takes_several(slot))
      (slot.group ? arrays[*slot.group] : arrays.emplace_back()).push_back(i);
  }
  return arrays;
}

}  // namespace

TableValues read_tables(Findings& found, std::span<const layout::Table> tables,
                        const layout::View& view, const Conventions& conventions) {
  TableValues values;
  const auto arrays = arrays_of(found);
  std::map<std::size_t, float> bars;  // What a slot that a table fills asks of other mentions.
  for (std::size_t i = 0; i < tables.size(); ++i) {
    TableReader reader(found, tables[i], view.cells[i], view, conventions);
    bool is_read = false, needs_all_rows = false;
    for (const std::vector<std::size_t>& slots : arrays) {
      const auto outcome = reader.read(slots, values.filling);
      if (outcome == TableReader::Outcome::unmatched) continue;
      is_read = true;
      needs_all_rows |= outcome == TableReader::Outcome::needs_all_rows;
      for (const std::size_t slot : slots) {
        bars[slot] = tables[i].is_list() ? 0 : kBarBesideTable;
        std::erase_if(found.slots[slot].best_first,
                      [&](const Mention& mention) { return reader.holds(mention); });
      }
    }
    if (reader.is_sampled() && (!is_read || needs_all_rows)) values.unread.push_back(i);
  }
  for (const auto& [slot, bar] : bars) {
    std::erase_if(found.slots[slot].best_first,
                  [&](const Mention& each) { return each.score < bar; });
  }
  return values;
}

}  // namespace offhand::pointer
