#pragma once

// What the model finds in the rows that it was shown says which column fills which field.

#include <map>
#include <optional>

#include "calls/pointer/mentions.h"
#include "layout/view.h"

namespace offhand::pointer {

// Log-odds. No one cell may outvote the rest of its column.
inline constexpr float kLeastVote = -4, kMostVote = 7;
// What a mention needs in a column that is known to hold its slot's values.
inline constexpr float kBarInColumn = -3;

using Place = std::pair<std::size_t, std::size_t>;  // A row and a column.

// A table as it stands in a view.
struct ShownTable {
  ShownTable(const layout::Table& own, const std::vector<std::vector<Range>>& shown);

  // A header that stands before a cell counts as part of it.
  [[nodiscard]] std::optional<Place> place_of(const Mention& mention) const;
  [[nodiscard]] bool is_sampled() const { return rows.size() < cells.size(); }

  const layout::Table& table;
  const std::vector<std::vector<Range>>& cells;  // Of each row. One that is left out has none.
  std::vector<std::size_t> rows;                 // Those that are shown.
};

struct Match {
  std::size_t slot, column;  // The slot is one of the findings'.
  float votes;               // The model's mean.
  float score;               // With what the header says.
  float confidence = 0;
  bool is_whole = true;  // Its values are whole cells.
};

// How one table would fill one array of objects, or one list.
class Columns {
 public:
  Columns(const Findings& found, const ShownTable& shown, const std::vector<std::size_t>& slots);

  // The slot's best mention in that cell, or null.
  [[nodiscard]] const Mention* mark_at(std::size_t slot, Place place) const;
  // The score of the best mention that any of the slots has in a row that is shown.
  [[nodiscard]] float best_in(std::size_t row) const;
  [[nodiscard]] const std::vector<Match>& matches() const { return matches_; }

 private:
  [[nodiscard]] Match weigh(std::size_t slot, std::size_t column) const;
  [[nodiscard]] bool share(const Match& a, const Match& b) const;
  void match(const std::vector<std::size_t>& slots);

  const Findings& found_;
  const ShownTable& shown_;
  std::map<std::size_t, std::map<Place, const Mention*>> marks_;  // By slot.
  std::vector<Match> matches_;
};

}  // namespace offhand::pointer
