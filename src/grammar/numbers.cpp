#include "grammar/numbers.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <limits>

#include "grammar/regex.h"

namespace offhand::grammar {
namespace {

constexpr std::size_t kWholeDigits = 21;  // As far as JavaScript writes numbers in full.
constexpr std::size_t kFractionDigits = 22;
constexpr double kLeastWritten = 1e-22;

// No leading zeros in `whole` but a lone one, and no trailing zeros in `fraction`.
struct Decimal {
  bool negative;
  std::string whole, fraction;

  bool is_zero() const { return whole == "0" && fraction.empty(); }
};

// The shortest decimal that reads back as this number, which is what its author wrote.
Decimal decimal_of(const Json& number) {
  if (!number.is_number()) malformed("it must be a number");
  const std::string text = json_text(number);
  std::string digits;
  int point = -1;
  std::size_t at = 0;
  for (; at < text.size() && text[at] != 'e'; ++at) {
    if (text[at] == '.') point = static_cast<int>(digits.size());
    if (text[at] >= '0') digits += text[at];
  }
  if (point < 0) point = static_cast<int>(digits.size());
  if (at < text.size()) point += std::stoi(text.substr(at + 1));
  if (point < 1) digits.insert(0, 1 - point, '0');
  point = std::max(point, 1);
  digits.resize(std::max<std::size_t>(digits.size(), point), '0');
  Decimal decimal{text[0] == '-', digits.substr(0, point), digits.substr(point)};
  decimal.fraction.erase(decimal.fraction.find_last_not_of('0') + 1);
  if (decimal.is_zero()) decimal.negative = false;
  return decimal;
}

Term digits(Terms& terms, std::uint32_t min, std::uint32_t max) {
  return terms.repeat(terms.range('0', '9'), min, max);
}

Term any_fraction(Terms& terms) {
  return terms.repeat(terms.concat(terms.literal(U"."), digits(terms, 1, kUnbounded)), 0, 1);
}

// Either `digit` and then `tied`, or a digit on the given side of it and then `settled`.
Term compare_digit(Terms& terms, Side side, char digit, Term tied, Term settled) {
  const Term beyond =
      side == Side::at_least ? terms.range(digit + 1, '9') : terms.range('0', digit - 1);
  return terms.either(terms.concat(terms.range(digit, digit), tied), terms.concat(beyond, settled));
}

// Unsigned numbers on one side of the bound's magnitude, or equal to it.
Term magnitude(Terms& terms, Side side, const Decimal& bound) {
  const bool at_least = side == Side::at_least;
  const Term any_digits = digits(terms, 0, kUnbounded);
  const Term fraction = any_fraction(terms);
  const auto length = static_cast<std::uint32_t>(bound.whole.size());
  if (length > kWholeDigits) {
    if (at_least) unsupported("numbers have at most 21 digits before the point");
    return terms.concat(digits(terms, 1, kUnbounded), fraction);
  }

  Term rest = at_least ? any_digits : terms.repeat(terms.literal(U"0"), 0, kUnbounded);
  for (std::size_t i = bound.fraction.size(); i-- > 0;) {
    rest = compare_digit(terms, side, bound.fraction[i], rest, any_digits);
    if (!at_least) rest = terms.either(rest, kEmptyText);
  }
  rest = terms.either(terms.concat(terms.literal(U"."), rest),
                      terms.nullable(rest) ? kEmptyText : kNothing);
  for (std::uint32_t left = 0; left < length; ++left) {
    rest = compare_digit(terms, side, bound.whole[length - 1 - left], rest,
                         terms.concat(digits(terms, left, left), fraction));
  }
  const Term other_length =
      at_least ? digits(terms, length + 1, kUnbounded) : digits(terms, 1, length - 1);
  return terms.either(rest, terms.concat(other_length, fraction));
}

Term up_to_15_digits(Terms& terms) {
  return regex_term(terms, R"(-?(\d{1,15}|(?=.{1,16}$)\d+\.\d+|0\.0{1,8}\d{1,14}))");
}

}  // namespace

Term any_number(Terms& terms) {
  return regex_term(terms, R"(-?(0|[1-9]\d{0,20})(\.\d{1,22})?([eE][+-]?\d\d?)?)");
}

Term canonical_number(Terms& terms) {
  return terms.both(regex_term(terms, R"(0|-?([1-9]\d*|(0|[1-9]\d*)\.\d*[1-9]))"),
                    up_to_15_digits(terms));
}

Term any_integer(Terms& terms) {
  return regex_term(terms, R"(0|-?[1-9]\d*)");
}

Term bounded_number(Terms& terms, Side side, const Json& bound, bool exclusive) {
  const bool at_least = side == Side::at_least;
  Decimal limit = decimal_of(bound);
  if (exclusive) {
    // Readers round to a double, so the nearest allowed value is the next double, not a decimal.
    const double outwards = (at_least ? 1 : -1) * std::numeric_limits<double>::max();
    limit = decimal_of(limit.is_zero() ? std::copysign(kLeastWritten, outwards)
                                       : std::nextafter(bound.get<double>(), outwards));
  }
  const Term minus = terms.literal(U"-");
  if (limit.is_zero()) {
    const Term unsigned_number = magnitude(terms, Side::at_least, limit);
    if (at_least) return unsigned_number;
    return terms.either(terms.concat(minus, unsigned_number), magnitude(terms, side, limit));
  }
  const Side outer = limit.negative == at_least ? Side::at_most : Side::at_least;
  const Term near =
      terms.concat(limit.negative ? minus : kEmptyText, magnitude(terms, outer, limit));
  if (outer == Side::at_least) return near;
  const Term other_sign = terms.concat(limit.negative ? kEmptyText : minus,
                                       magnitude(terms, Side::at_least, {false, "0", ""}));
  return terms.either(near, other_sign);
}

Term multiple_of(Terms& terms, const Json& step) {
  const Decimal decimal = decimal_of(step);
  if (decimal.negative || decimal.is_zero()) malformed("it must be above zero");
  std::uint32_t modulus = 0;
  for (const char digit : decimal.whole + decimal.fraction) {
    modulus = plus(times(modulus, 10), digit - '0');
  }
  if (modulus == kUnbounded || decimal.fraction.size() > kFractionDigits) {
    unsupported("it has more than 9 significant digits or 22 decimal places");
  }
  const Term multiples = terms.multiple(modulus, decimal.fraction.size());
  return terms.both(terms.concat(terms.repeat(terms.literal(U"-"), 0, 1), multiples),
                    up_to_15_digits(terms));
}

std::u32string number_spelling(const Json& number) {
  const Decimal decimal = decimal_of(number);
  if (decimal.whole.size() > kWholeDigits || decimal.fraction.size() > kFractionDigits) {
    unsupported("numbers have at most 21 digits before the point and 22 after it");
  }
  return text::decode_utf8((decimal.negative ? "-" : "") + decimal.whole +
                           (decimal.fraction.empty() ? "" : ".") + decimal.fraction);
}

}  // namespace offhand::grammar
