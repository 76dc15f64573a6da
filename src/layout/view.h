#pragma once

#include <optional>
#include <span>

#include "layout/tables.h"

namespace offhand::layout {

// A text as a model is shown it. In a table, each cell follows its header, as "Qty: 3".
struct View {
  Rewriting shown;
  // For each table and row, where its cells stand in `shown`. A row that is left out has none.
  std::vector<std::vector<std::vector<Range>>> cells;
};

// Of a table that is `sampled`, it shows the first rows, the last, and some of each other shape.
View view_of(std::string_view text, std::span<const Table> tables,
             const std::vector<bool>& is_sampled);

// Whether a sample would leave any rows out.
bool is_long(const Table& table);

}  // namespace offhand::layout
