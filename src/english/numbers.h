#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "english/units.h"
#include "english/words.h"

namespace offhand::english {

struct Number {
  std::uint32_t begin, end;  // In bytes: the sign, the figures and a scale word, but no unit.
  double value;
  float certainty;  // Below 1 where the same characters can mean something else.
  Unit unit;
  std::uint32_t first_word, next_word;  // Around the number with its unit.
};

// Every reading of every number and duration in English text, overlapping ones included.
// They are ordered by span.
std::vector<Number> read_numbers(const Words& words);

}  // namespace offhand::english
