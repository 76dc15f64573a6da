#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "layout/rewriting.h"

namespace offhand::layout {

struct Cell {
  Range bytes;       // Without the spaces, quotes or stars around it.
  std::string text;  // Those bytes, less any escapes.

  [[nodiscard]] bool has_digit() const { return text.find_first_of("0123456789") != text.npos; }
  // A number, a sum or a date in figures, with at most a few letters for a currency or a unit.
  [[nodiscard]] bool is_figure() const;
};

struct Row {
  Range bytes;
  std::vector<Cell> cells;
  bool is_summary = false;  // A total or the like, and so no item.

  [[nodiscard]] std::size_t filled() const;
};

// `gap` is two spaces or more, as in columns that are aligned by eye.
enum class Delimiter : std::uint8_t { pipe, tab, semicolon, comma, gap };

// The row that starts at a line. It is longer than the line if a quoted cell holds a break.
Row read_row(std::string_view text, Range line, Delimiter delimiter);

Cell cell_at(std::string_view text, Range bytes);

// Puts the cells of a short row of aligned columns under the headers that they are nearest.
void align(Row& row, const Row& header);

// A line of dashes or the like, as under a header.
bool is_rule(std::string_view line);

}  // namespace offhand::layout
