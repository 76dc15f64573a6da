#include "calls/pointer/table_values.h"

#include <algorithm>
#include <list>

#include "calls/pointer/arrangement.h"
#include "calls/pointer/cells.h"
#include "calls/pointer/columns.h"
#include "calls/pointer/field_names.h"

namespace offhand::pointer {
namespace {

// Log-odds.
constexpr float kBarBesideTable = 2;
constexpr float kCaptionVotes = 8;
// The probability of a record that leaves some of a table unread.
constexpr float kPartOfTable = 0.5F;

using Slots = std::vector<std::size_t>;  // Of the findings'.

class RowReader {
 public:
  RowReader(const Findings& found, const ShownTable& shown, const Columns& columns,
            const layout::View& view, Filling& filling)
      : found_(found), shown_(shown), columns_(columns), view_(view), filling_(filling) {}

  // False if the model must see rows that it did not.
  Task<bool> read(const Slots& slots, const Cells& cells, float most_confidence) {
    most_confidence_ = most_confidence;
    for (const std::size_t slot : slots) {
      const auto own = std::ranges::find(columns_.matches(), slot, &Match::slot);
      const bool is_matched = own != columns_.matches().end();
      if (is_matched && own->is_whole) {
        read_column(*own, co_await cells.read(found_.slot(slot), own->column));
      } else {
        read_mentions(slot, is_matched ? own->column : SIZE_MAX);
      }
    }
    co_return !needs_all_rows_;
  }

 private:
  void add(std::size_t slot, std::size_t row, forms::Value value, float confidence) const {
    filling_.picks.push_back({found_.slots[slot].slot, shown_.table.rows[row].bytes.begin,
                              std::move(value), std::min(confidence, most_confidence_),
                              found_.slot(slot).options.empty()});
  }

  // An option that the model read once is the same wherever the same words stand.
  [[nodiscard]] std::map<std::string_view, const Mention*> options_by_words(
      const Match& match) const {
    std::map<std::string_view, const Mention*> known;
    for (const std::size_t row : shown_.rows) {
      const Mention* mention = columns_.mark_at(match.slot, {row, match.column});
      if (mention == nullptr || shown_.table.rows[row].is_summary ||
          found_.slot(match.slot).options.empty())
        continue;
      known[shown_.table.rows[row].cells[match.column].text] = mention;
    }
    return known;
  }

  void read_column(const Match& match, std::vector<Cells::Reading> cells) {
    const auto known = options_by_words(match);
    const float bar = found_.slot(match.slot).options.empty() ? kBarInColumn : 0;
    float least = match.confidence;
    for (std::size_t row = 0; row < cells.size(); ++row) {
      Cells::Reading& cell = cells[row];
      const bool is_shown = !shown_.cells[row].empty();
      // The model may have passed a row over for a reason, such as that it is a heading.
      const float best = is_shown ? columns_.best_in(row) : kMostVote;
      if (row == 0 && shown_.table.is_list() && best < kBarInColumn &&
          !shown_.table.rows[0].cells[0].is_figure())
        continue;
      float confidence = std::min(match.confidence, sigmoid(best - kLeastVote));
      if (cell.is_open) {
        const auto same = known.find(shown_.table.rows[row].cells[match.column].text);
        const Mention* mention =
            same != known.end() ? same->second : columns_.mark_at(match.slot, {row, match.column});
        needs_all_rows_ |= mention == nullptr && !is_shown;
        if (mention != nullptr && mention->score > bar) {
          cell.value = in_source(mention->value, view_.shown);
          confidence = std::min(confidence, sigmoid(mention->score - log_add(0, mention->rivals)));
        }
      }
      if (!cell.is_blank) least = std::min(least, cell.value ? confidence : kPartOfTable);
      if (cell.value) add(match.slot, row, std::move(*cell.value), confidence);
    }
    filling_.probability *= least;
  }

  // For a slot that takes part of a cell, or that only some rows give.
  void read_mentions(std::size_t slot, std::size_t column) {
    std::vector<bool> is_given(shown_.cells.size());
    for (const Mention& mention : found_.slots[slot].best_first) {
      const auto place = shown_.place_of(mention);
      if (!place || shown_.table.rows[place->first].is_summary) continue;
      const bool is_first = !is_given[place->first];
      const float bar = is_first && place->second == column ? kBarInColumn : 0;
      if (mention.score < bar || (!is_first && !found_.slot(slot).is_list)) continue;
      const float confidence = sigmoid(mention.score - log_add(bar / 2, mention.rivals));
      add(slot, place->first, in_source(mention.value, view_.shown), confidence);
      filling_.probability *= confidence;
      is_given[place->first] = true;
      needs_all_rows_ |= shown_.is_sampled();
    }
  }

  const Findings& found_;
  const ShownTable& shown_;
  const Columns& columns_;
  const layout::View& view_;
  Filling& filling_;
  float most_confidence_ = 1;
  bool needs_all_rows_ = false;
};

// The slots of each array of objects, and each list alone.
std::vector<Slots> arrays_of(const Findings& found) {
  std::vector<Slots> arrays(found.form.groups);
  for (std::size_t i = 0; i < found.slots.size(); ++i) {
    const forms::Slot& slot = found.slot(i);
    if (takes_several(slot))
      (slot.group ? arrays[*slot.group] : arrays.emplace_back()).push_back(i);
  }
  return arrays;
}

// That one table fills one array.
struct Bid {
  std::size_t array;
  Columns columns;
  float votes = 0;  // The model's and the caption's, since a header speaks for every array like it.
};

float votes_for(const Columns& columns, const Findings& found, std::string_view caption) {
  float votes = 0;
  for (const Match& match : columns.matches()) votes += match.votes - kLeastVote;
  const bool is_named = names_array(caption, found.slot(columns.matches()[0].slot));
  return votes + (is_named ? kCaptionVotes : 0);
}

// The probability that it stands. It yields its columns to a likelier array of the same sort, and
// its array to a table that has twice as many of the fields.
float standing(const Bid& bid, const std::list<Bid>& bids, std::size_t groups,
               std::size_t most_fields) {
  if (2 * bid.columns.matches().size() <= most_fields && bid.votes < kMostVote) return 0;
  float rivals = kNever;
  for (const Bid& other : bids) {
    const auto is_claimed = [&](const Match& own) {
      const std::vector<Match>& theirs = other.columns.matches();
      return std::ranges::find(theirs, own.column, &Match::column) != theirs.end();
    };
    const bool is_alike = &other != &bid && (other.array < groups) == (bid.array < groups);
    if (is_alike && std::ranges::all_of(bid.columns.matches(), is_claimed))
      rivals = log_add(rivals, other.votes);
  }
  return sigmoid(bid.votes - rivals);
}

}  // namespace

forms::Value in_source(forms::Value value, const layout::Rewriting& text) {
  if (value.begin == value.end) return value;
  const Range source = text.source_of({value.begin, value.end});
  value.begin = source.begin;
  value.end = source.end;
  return value;
}

Task<TableValues> read_tables(Findings& found, std::span<const layout::Table> tables,
                              const layout::View& view, const Conventions& conventions) {
  const std::vector<Slots> arrays = arrays_of(found);
  std::list<ShownTable> all_shown;
  std::vector<std::list<Bid>> bids(tables.size());
  std::vector<std::size_t> most_fields(arrays.size());
  for (std::size_t table = 0; table < tables.size(); ++table) {
    const ShownTable& shown = all_shown.emplace_back(tables[table], view.cells[table]);
    for (std::size_t array = 0; array < arrays.size(); ++array) {
      co_await Pause{};
      const Columns columns(found, shown, arrays[array]);
      if (columns.matches().empty()) continue;
      bids[table].push_back({array, columns, votes_for(columns, found, tables[table].caption)});
      most_fields[array] = std::max(most_fields[array], columns.matches().size());
    }
  }

  TableValues values;
  std::map<std::size_t, float> bars;  // What a slot that a table fills asks of other mentions.
  std::map<std::size_t, std::vector<const ShownTable*>> settled;  // By slot.
  for (std::size_t table = 0; const ShownTable& shown : all_shown) {
    std::optional<Cells> cells;
    bool is_whole = true;
    for (const Bid& bid : bids[table]) {
      for (const std::size_t slot : arrays[bid.array]) settled[slot].push_back(&shown);
      const float probability =
          standing(bid, bids[table], found.form.groups, most_fields[bid.array]);
      if (probability < 0.5F) continue;
      if (!cells) cells.emplace(co_await Cells::of(shown.table, conventions));
      RowReader reader(found, shown, bid.columns, view, values.filling);
      if (!co_await reader.read(arrays[bid.array], *cells, probability)) is_whole = false;
      values.filling.probability *= probability * (shown.table.has_odd_lines ? kPartOfTable : 1);
      for (const std::size_t slot : arrays[bid.array]) {
        const bool is_loose = shown.table.is_list() || shown.table.has_odd_lines;
        float& bar = bars.try_emplace(slot, kBarBesideTable).first->second;
        bar = is_loose ? 0 : bar;
      }
    }
    if (shown.is_sampled() && !(cells && is_whole)) values.unread.push_back(table);
    ++table;
  }
  for (const auto& [slot, own] : settled) {
    const float bar = bars.contains(slot) ? bars[slot] : kNever;
    std::erase_if(found.slots[slot].best_first, [&](const Mention& mention) {
      const auto holds = [&](const ShownTable* shown) {
        return shown->place_of(mention).has_value();
      };
      return mention.score < bar || std::ranges::any_of(own, holds);
    });
  }
  co_return values;
}

}  // namespace offhand::pointer
