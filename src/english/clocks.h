#pragma once

#include <cstddef>
#include <cstdint>

#include "english/words.h"

namespace offhand::english {

enum class Half : std::int8_t { unknown = -1, am, pm, night };

// A time of day as it is written, before its surroundings say which half of the day it is in.
struct Clock {
  std::size_t next = 0;  // The word after it.
  int hour = -1;         // Or -1 if there is no time.
  int seconds = 0;       // Past the hour, or before it.
  Half half = Half::unknown;
  bool full_day = false;     // On a 24-hour clock.
  bool evident = false;      // It can be nothing but a time.
  bool has_seconds = false;  // As a machine writes it.
  float certainty = 1;

  // From the start of the day. "24:00" is at its end.
  [[nodiscard]] int second_in(Half part) const;
};

Clock read_clock(const Words& words, std::size_t first);

}  // namespace offhand::english
