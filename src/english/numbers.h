#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "base/conventions.h"
#include "base/task.h"
#include "english/units.h"
#include "english/words.h"

namespace offhand::english {

struct Number {
  std::uint32_t begin, end;  // In bytes: the sign, the figures and a scale word, but no unit.
  double value;
  float certainty;  // Below 1 where the same characters can mean something else.
  Unit unit;
  std::uint32_t first_word, next_word;  // Around the number with its unit.
  // Only some fields mean one end of "2-3 cups", or one term of "2 hours 15 minutes".
  bool ends_range = false, is_term = false;
};

// Every reading of every number and duration in English text, overlapping ones included.
// They are ordered by span. `usual` decides "1,250" and "1.250" if the text's other numbers do not.
Task<std::vector<Number>> read_numbers(const Words& words, DecimalMark usual = DecimalMark::point);

}  // namespace offhand::english
