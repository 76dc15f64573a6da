#pragma once

#include <functional>

#include "base/task.h"
#include "layout/rows.h"

namespace offhand::layout {

inline constexpr std::size_t kLongestHeader = 60;  // In bytes.

// A list is a table of one column with no header.
struct Table {
  Range bytes;
  std::vector<Cell> header;  // Empty, or one for each column.
  // Each has a cell for each column, unless it is a summary. Other lines may stand between them.
  std::vector<Row> rows;
  std::size_t columns = 1;
  std::string caption{};       // The end of the last line of words before it.
  bool has_odd_lines = false;  // Among or just after its rows, that may be rows too.

  [[nodiscard]] bool is_list() const { return columns == 1; }
};

// Whether these words name a field that is sought, which tells a header from a row of values.
using NamesField = std::function<bool(std::string_view)>;

// The Markdown, CSV, TSV and aligned tables, and then the lists outside them. All are in order.
Task<std::vector<Table>> find_tables(std::string_view text, const NamesField& names_field);

// Bulleted and numbered lines, lines of a few words, and series within a line.
Task<> find_lists(std::string_view text, Range part, std::vector<Table>& tables);

}  // namespace offhand::layout
