#include "english/units.h"

#include <cmath>
#include <cstdio>
#include <cstdlib>

namespace offhand::english {
namespace {

struct UnitTable {
  Dimension dimension;
  const char* names;  // A plural in -s need not be listed.
  double sizes[9];
};

constexpr UnitTable kUnitTables[] = {
    {Dimension::ratio, "%|percent|pct bps", {0.01, 0.0001}},
    {Dimension::time,
     "ms|msec|millisecond|milli s|sec|second min|minute h|hr|hour d|day|night wk|week fortnight",
     {0.001, 1, 60, 3600, 86400, 604800, 1209600}},
    {Dimension::months, "mo|month yr|year decade", {1, 12, 120}},
    {Dimension::length,
     "nm|nanometer|nanometre mm|millimeter|millimetre cm|centimeter|centimetre m|meter|metre "
     "km|kilometer|kilometre in|inch|inches ft|foot|feet yd|yard mi|mile",
     {1e-9, 0.001, 0.01, 1, 1000, 0.0254, 0.3048, 0.9144, 1609.344}},
    {Dimension::mass,
     "mg|milligram g|gram kg|kilo|kilogram tonne oz|ounce lb|pound",
     {1e-6, 0.001, 1, 1000, 0.028349523125, 0.45359237}},
    {Dimension::volume,
     "ml|milliliter|millilitre cl l|liter|litre gal|gallon",
     {0.001, 0.01, 1, 3.785411784}},
    {Dimension::speed, "kph|kmh mph knot", {1 / 3.6, 0.44704, 1.852 / 3.6}},
    {Dimension::temperature, "c|celsius|centigrade|℃ f|fahrenheit|℉ kelvin", {1, 1 / 1.8, 1}},
    {Dimension::data,
     "byte kb|kilobyte mb|megabyte gb|gigabyte tb|terabyte kib mib gib",
     {1, 1e3, 1e6, 1e9, 1e12, 0x1p10, 0x1p20, 0x1p30}},
    {Dimension::frequency, "hz|hertz khz mhz ghz", {1, 1e3, 1e6, 1e9}},
    {Dimension::power, "watt kw|kilowatt megawatt", {1, 1e3, 1e6}},
    {Dimension::money, "$|€|£|¥|₹|usd|eur|gbp|dollar|buck|euro|quid cent|¢|pence", {1, 0.01}},
};

Unit unit_named(std::string_view word) {
  constexpr double kZeros[] = {0, 32, 273.15};
  for (const UnitTable& table : kUnitTables) {
    int index = index_in(table.names, word);
    if (index < 0 && word.size() > 2 && word.back() == 's') {
      index = index_in(table.names, {word.data(), word.size() - 1});
    }
    if (index < 0) continue;
    return {table.dimension, table.sizes[index],
            table.dimension == Dimension::temperature ? kZeros[index] : 0};
  }
  return {};
}

}  // namespace

Unit read_unit(const Words& words, std::size_t& at) {
  std::size_t next = at;
  const bool in_degrees = words.take(next, "°|º|deg|degree|degrees");
  if (words.is(next, "in") && !words.joined(next)) return {};
  const bool per_cent = words.is(next, "per") && words.is(next + 1, "cent");
  Unit unit = unit_named(per_cent ? "%" : words[next]);
  if (unit.dimension == Dimension::none) return {};
  if (in_degrees && unit.dimension != Dimension::temperature) return {};
  // The sign of the next amount, or the label of the next line.
  if (unit.dimension == Dimension::money && words.joined(next + 1) && words.is_digits(next + 1))
    return {};
  if (words.is_capital(next) && words.is(next + 1, ":") && !words.joined(next) && next > 0)
    return {};
  next += per_cent ? 2 : 1;

  if (words.is(next, "/|per|an")) {
    const Unit below = unit_named(words[next + 1]);
    if (unit.dimension == Dimension::length && below.dimension == Dimension::time) {
      unit = {Dimension::speed, unit.size / below.size};
      next += 2;
    } else if (words.is(next, "/") && below.dimension != Dimension::none &&
               unit.dimension != Dimension::money) {
      return {};
    }
  }
  // Areas, accelerations and the like are never converted.
  const bool has_power = words.is(next, "^|²|³|squared|cubed") ||
                         (words.joined(next) && words.is(next, "2|3") && !words.joined(next + 1));
  if (has_power && unit.dimension != Dimension::money) return {};
  at = next;
  return unit;
}

double convert_amount(double value, const Unit& from, const Unit& to) {
  double size = from.size;
  if (from.dimension != to.dimension) size *= (size == 1 ? 30 : 365.0 / 12) * 86400;
  if (size == to.size && from.zero == to.zero) return value;
  return tidy((value - from.zero) * size / to.size + to.zero);
}

double tidy(double value) {
  char digits[32];
  std::snprintf(digits, sizeof digits, "%.13g", value);
  return std::strtod(digits, nullptr);
}

}  // namespace offhand::english
