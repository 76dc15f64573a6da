#pragma once

#include <optional>

#include "calls/forms/values.h"
#include "layout/tables.h"

namespace offhand::pointer {

// What a table's cells mean by rule. They are read together, so that one which can only be day
// first or have a decimal comma settles the others, and apart, so that "5,120" in CSV is two.
class Cells {
 public:
  static Task<Cells> of(const layout::Table& table, const Conventions& conventions);

  struct Reading {
    std::optional<forms::Value> value{};  // At the bytes of the table's text.
    bool is_blank = false;
    bool is_open = false;  // It has no value by rule, but a model might find one.
  };
  // For each row, its cell of this column as a whole.
  Task<std::vector<Reading>> read(const forms::Slot& slot, std::size_t column) const;

 private:
  explicit Cells(const layout::Table& table) : table_(table) {}

  [[nodiscard]] std::string joined_cells();

  const layout::Table& table_;
  std::vector<std::size_t> starts_;  // In `readings_`, of each column's cells in turn.
  forms::Readings readings_;
};

}  // namespace offhand::pointer
