#pragma once

#include <cstdint>
#include <vector>

#include "base/conventions.h"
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
  float whole_certainty = 1;      // Of the day and the time together.
  float zone_certainty = 1;       // Of the offset, which matters only where it is written.
  bool order_is_guessed = false;  // Nothing in the text says whether the day or the month is first.
};

// Every reading of every date and time in English text, overlapping ones included: "tomorrow at 7"
// gives the day, the time, and both. They are ordered by span. The text's own evidence outweighs
// `order`.
Task<std::vector<When>> read_dates(const Words& words, const std::vector<Number>& numbers,
                                   const Moment& now, DateOrder order = DateOrder::month_first);

}  // namespace offhand::english
