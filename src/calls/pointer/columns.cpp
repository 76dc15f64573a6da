#include "calls/pointer/columns.h"

#include <algorithm>

#include "calls/pointer/field_names.h"

namespace offhand::pointer {
namespace {

constexpr float kHeaderVotes[] = {0, 1.5F, 6};  // By likeness.
// Of a list's entries, which have no header and may be of several sorts.
constexpr float kLeastAgreement = 0.7F;
constexpr std::size_t kSlackBytes = 2;  // Such as a full stop.

}  // namespace

ShownTable::ShownTable(const layout::Table& own, const std::vector<std::vector<Range>>& shown)
    : table(own), cells(shown) {
  for (std::size_t row = 0; row < cells.size(); ++row) {
    if (!cells[row].empty()) rows.push_back(row);
  }
}

std::optional<Place> ShownTable::place_of(const Mention& mention) const {
  const auto row = std::ranges::upper_bound(
      rows, mention.value.begin, {}, [&](std::size_t each) { return cells[each].back().end; });
  if (row == rows.end() || mention.kind != Mention::Kind::value) return {};
  const std::vector<Range>& own = cells[*row];
  const std::size_t key = table.header.empty() ? 0 : table.header[0].text.size() + kSlackBytes;
  if (mention.value.end + key <= own[0].begin) return {};
  return Place{*row,
               std::ranges::upper_bound(own, mention.value.begin, {}, &Range::end) - own.begin()};
}

Columns::Columns(const Findings& found, const ShownTable& shown,
                 const std::vector<std::size_t>& slots)
    : found_(found), shown_(shown) {
  for (const std::size_t slot : slots) {
    auto& marks = marks_[slot];
    for (const Mention& mention : found.slots[slot].best_first) {
      if (const auto place = shown.place_of(mention)) marks.try_emplace(*place, &mention);
    }
  }
  match(slots);
}

const Mention* Columns::mark_at(std::size_t slot, Place place) const {
  const auto found = marks_.at(slot).find(place);
  return found == marks_.at(slot).end() ? nullptr : found->second;
}

float Columns::best_in(std::size_t row) const {
  float best = kLeastVote;
  for (const auto& [slot, marks] : marks_) {
    for (auto at = marks.lower_bound({row, 0}); at != marks.lower_bound({row + 1, 0}); ++at) {
      best = std::max(best, at->second->score);
    }
  }
  return best;
}

Match Columns::weigh(std::size_t slot, std::size_t column) const {
  float votes = 0, cells = 0, marked = 0, whole = 0;
  bool is_selective = false;
  for (const std::size_t row : shown_.rows) {
    if (shown_.table.rows[row].is_summary || shown_.cells[row][column].size() == 0) continue;
    const Mention* mention = mark_at(slot, {row, column});
    const float score = mention != nullptr ? mention->score : kNever;
    ++cells;
    votes += std::clamp(score, kLeastVote, kMostVote);
    // The first line of a list may be its heading.
    is_selective |=
        score < kBarInColumn && row > 0 && !shown_.table.rows[row].cells[column].is_figure();
    if (score < kBarInColumn) continue;
    ++marked;
    whole +=
        mention->value.end - mention->value.begin + kSlackBytes >= shown_.cells[row][column].size();
  }
  const forms::Slot& field = found_.slot(slot);
  const Likeness likeness = shown_.table.header.empty()
                                ? Likeness::none
                                : likeness_of(shown_.table.header[column].text, field);
  votes /= std::max(cells, 1.0F);
  Match match{slot, column, votes, votes + kHeaderVotes[static_cast<std::size_t>(likeness)]};
  match.is_whole =
      field.kind != forms::SlotKind::text || likeness == Likeness::same || 2 * whole >= marked;
  if (field.is_list && field.group) match.is_whole = false;
  const bool is_mixed = shown_.table.is_list() &&
                        (marked < kLeastAgreement * cells || (is_selective && !field.group));
  // A list of options has each once, and its entries may be ticked or negated.
  const bool is_plain = field.group || (match.is_whole && field.options.empty());
  if (cells == 0 || is_mixed || !is_plain) match.score = kNever;
  if (shown_.table.is_list() && field.group) match.is_whole = false;
  return match;
}

// Whether the two slots have words of their own in the column's cells.
bool Columns::share(const Match& a, const Match& b) const {
  std::size_t apart = 0;
  for (const std::size_t row : shown_.rows) {
    const Mention* first = mark_at(a.slot, {row, a.column});
    const Mention* second = mark_at(b.slot, {row, b.column});
    apart += first != nullptr && second != nullptr && std::min(first->score, second->score) > 0 &&
             !first->words.overlaps(second->words);
  }
  return shown_.table.is_list() || 2 * apart >= shown_.rows.size();
}

// The best pairs first, each of which takes its slot and its column.
void Columns::match(const std::vector<std::size_t>& slots) {
  std::vector<Match> all;
  for (const std::size_t slot : slots) {
    for (std::size_t column = 0; column < shown_.table.columns; ++column)
      all.push_back(weigh(slot, column));
  }
  std::ranges::stable_sort(all, std::greater(), &Match::score);
  const auto has_options = [&](const Match& each) {
    return !found_.slot(each.slot).options.empty();
  };
  for (Match pair : all) {
    if (pair.score <= 0) break;
    if (std::ranges::find(matches_, pair.slot, &Match::slot) != matches_.end()) continue;
    const auto holder = std::ranges::find_if(matches_, [&](const Match& other) {
      return other.column == pair.column && !has_options(other) && !has_options(pair);
    });
    if (holder != matches_.end() && !share(*holder, pair)) continue;
    if (holder != matches_.end()) holder->is_whole = pair.is_whole = false;
    matches_.push_back(pair);
  }
  for (Match& pair : matches_) {
    float rivals = 0;
    for (const Match& other : all) {
      const bool is_free =
          std::ranges::find(matches_, other.column, &Match::column) == matches_.end();
      if (other.slot == pair.slot && is_free) rivals = log_add(rivals, other.score);
    }
    pair.confidence = sigmoid(pair.score - rivals);
  }
}

}  // namespace offhand::pointer
