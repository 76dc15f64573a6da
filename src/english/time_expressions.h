#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "base/calendar.h"
#include "english/words.h"

// The days and the times of day that a text names, before `read_dates` puts them together.
namespace offhand::english {

struct TimeExpression {
  std::uint32_t first, next;  // In words.
  int value;                  // A day, or a second of the day.
  float certainty;
  std::optional<int> offset_minutes{};

  TimeExpression(std::size_t first, std::size_t next, int value = 0, float certainty = 1)
      : first(first), next(next), value(value), certainty(certainty) {}
};

// Both give them in the order of the text.
std::vector<TimeExpression> read_days(const Words& words, int today);
std::vector<TimeExpression> read_times(const Words& words);

}  // namespace offhand::english
