#pragma once

#include <cstddef>
#include <optional>

#include "english/words.h"

namespace offhand::english {

struct Holiday {
  int month;    // Zero if it is counted from Easter.
  int day;      // Of the month. With a weekday, the earliest that it can be.
  int weekday;  // Or -1.
  int days_after;
  float certainty;  // Below 1 where countries differ.

  [[nodiscard]] int day_in(int year) const;
};

// The holiday whose name starts at word `at`, which then moves past it.
std::optional<Holiday> take_holiday(const Words& words, std::size_t& at);

}  // namespace offhand::english
