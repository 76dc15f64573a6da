#pragma once

#include <cstddef>
#include <cstdint>

#include "english/words.h"

namespace offhand::english {

enum class Dimension : std::uint8_t {
  none,
  ratio,
  time,
  months,  // Apart from time, since a month is no fixed count of days.
  length,
  mass,
  volume,
  speed,
  temperature,
  data,
  frequency,
  power,
  money,
};

struct Unit {
  Dimension dimension = Dimension::none;
  double size = 1;  // In the dimension's base unit, such as seconds or metres.
  double zero = 0;  // What the base unit's zero reads in this one. Only temperatures have one.
};

// The unit that starts at word `at`, which then moves past it. Its dimension is none if no unit
// does.
Unit read_unit(const Words& words, std::size_t& at);

// Both have one dimension, or else `from` is in months and `to` is a time: then a month has 30 days
// and a year 365.
double convert_amount(double value, const Unit& from, const Unit& to);

// Rounds away what binary arithmetic adds to a decimal result.
double tidy(double value);

}  // namespace offhand::english
