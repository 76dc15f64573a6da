#pragma once

#include <cstdint>
#include <vector>

#include "base/calendar.h"
#include "english/numbers.h"
#include "english/words.h"

namespace offhand::english {

// A date, a time of day, or both.
struct When {
  std::uint32_t begin = 0, end = 0;  // In bytes.
  // What the span leaves out comes from the rest of the text, or else from the present.
  Moment moment;
  bool has_day = false, has_time = false;
  float certainty = 1;
  float whole_certainty = 1;  // Of the day and the time together.
};

// Every reading of every date and time in English text, overlapping ones included: "tomorrow at 7"
// gives the day, the time, and both. They are ordered by span.
std::vector<When> read_dates(const Words& words, const std::vector<Number>& numbers,
                             const Moment& now);

}  // namespace offhand::english
