#include "english/number_words.h"

#include <algorithm>
#include <cstdint>

#include "english/units.h"

namespace offhand::english {
namespace {

constexpr const char* kCardinals =
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen "
    "sixteen seventeen eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety";
constexpr const char* kOrdinals =
    "zeroth first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth "
    "thirteenth fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth twentieth "
    "thirtieth fortieth fiftieth";

int value_of_word(const Words& words, std::size_t at) {
  const int index = std::max(words.index(at, kCardinals), words.index(at, kOrdinals));
  return index <= 20 ? index : (index - 18) * 10;
}

// Below a thousand, or "fifteen hundred".
int read_hundreds(const Words& words, std::size_t& at) {
  int value = read_small_number(words, at);
  if (value < 0) {
    std::size_t scale = at;
    words.take(scale, "a");
    std::size_t after = scale;
    if (read_scale(words, after) < 0 || words.is(scale, "grand")) return -1;
    at = scale;
    value = 1;
  } else if (is_ordinal_word(words, at - 1)) {
    return value;
  }
  if (words.links(at, "-") && words.is(at + 1, "hundred")) ++at;
  if (!words.take(at, "hundred")) return value;
  std::size_t next = at;
  words.take(next, "and");
  const int rest = read_small_number(words, next);
  // In "between one hundred and two hundred" the second number is its own.
  if (rest <= 0 || words.is(next, "hundred")) return value * 100;
  at = next;
  return value * 100 + rest;
}

double read_whole(const Words& words, std::size_t& at) {
  double total = -1;
  std::size_t next = at;
  for (double last_scale = 1e15; last_scale >= 1000;) {
    const int group = read_hundreds(words, next);
    if (group < 0) break;
    const double scale =
        is_ordinal_word(words, next - 1) ? 1 : std::max(read_scale(words, next), 1.0);
    if (scale >= last_scale) break;
    total = std::max(total, 0.0) + group * scale;
    last_scale = scale;
    at = next;
    words.take(next, "and");
  }
  return total;
}

// Up to three raised or lowered digits. Zero if there are none.
int read_small_digits(const Words& words, std::size_t& at, const char* digits) {
  int value = 0;
  for (const std::size_t first = at; at < first + 3 && words.is(at, digits); ++at) {
    value = value * 10 + words.index(at, digits);
  }
  return value;
}

}  // namespace

int read_small_number(const Words& words, std::size_t& at) {
  const int value = value_of_word(words, at);
  if (value < 0) return -1;
  ++at;
  if (value < 20 || is_ordinal_word(words, at - 1)) return value;
  const std::size_t next = words.links(at, "-") ? at + 1 : at;
  const int ones = value_of_word(words, next);
  if (ones < 1 || ones > 9) return value;
  at = next + 1;
  return value + ones;
}

bool is_ordinal_word(const Words& words, std::size_t at) {
  return words.is(at, kOrdinals);
}

double read_scale(const Words& words, std::size_t& at) {
  static constexpr double kScales[] = {12, 100, 1e3, 1e5, 1e6, 1e7, 1e9, 1e12};
  const int index = words.index(at,
                                "dozen hundred thousand|grand lakh|lakhs|lac|lacs million|mn "
                                "crore|crores billion|bn trillion");
  if (index < 0) return -1;
  ++at;
  return kScales[index];
}

double read_fraction_mark(const Words& words, std::size_t& at) {
  static constexpr std::uint8_t kAbove[] = {1, 1, 2, 1, 3, 1, 2, 3, 4, 1,
                                            5, 1, 1, 3, 5, 7, 1, 1, 0};
  static constexpr std::uint8_t kBelow[] = {2, 3, 3, 4, 4, 5, 5, 5,  5, 6,
                                            6, 7, 8, 8, 8, 8, 9, 10, 3};
  if (const int mark = words.index(at, "½ ⅓ ⅔ ¼ ¾ ⅕ ⅖ ⅗ ⅘ ⅙ ⅚ ⅐ ⅛ ⅜ ⅝ ⅞ ⅑ ⅒ ↉"); mark >= 0) {
    ++at;
    return static_cast<double>(kAbove[mark]) / kBelow[mark];
  }
  std::size_t next = at;
  const int above =
      words.take(next, "⅟") ? 1 : read_small_digits(words, next, "⁰ ¹ ² ³ ⁴ ⁵ ⁶ ⁷ ⁸ ⁹");
  if (above <= 0 || (!words.is(at, "⅟") && !words.take(next, "/"))) return -1;
  int below = read_small_digits(words, next, "₀ ₁ ₂ ₃ ₄ ₅ ₆ ₇ ₈ ₉");
  if (below == 0 && words.is(at, "⅟")) below = words.digits(next++, 1, 3);
  if (below <= 0) return -1;
  at = next;
  return static_cast<double>(above) / below;
}

double read_fraction(const Words& words, std::size_t& at) {
  if (const double mark = read_fraction_mark(words, at); mark >= 0) return mark;
  if (words.take(at, "half")) return 0.5;
  std::size_t next = at + 1;
  const int count = words.index(at, "a|one two three four") + 1;
  if (count == 0) return words.is(at, "quarter") && words.is(next, "of|hour") ? (++at, 0.25) : -1;
  if (words.links(next, "-")) ++next;
  const int parts = words.index(
      next, count == 1 ? "half third quarter fifth" : "halves thirds quarters|fourths fifths");
  if (parts < 0) return -1;
  at = next + 1;
  return count / (parts + 2.0);
}

double read_spelled_number(const Words& words, std::size_t& at) {
  if (const int count = words.index(at, "once|single twice|double|couple|pair thrice|triple");
      count >= 0) {
    ++at;
    return count + 1;
  }
  const std::size_t first = at;
  double value = read_whole(words, at);
  if (value < 0) return -1;
  if (words.is(first, "nineteen|twenty") && at == first + 1) {
    std::size_t next = at;
    if (const int year = read_small_number(words, next); year >= 10) {
      at = next;
      return value * 100 + year;
    }
  }
  if (!words.is(at, "point")) return value;
  std::size_t next = at + 1;
  double place = 0.1;
  while (place > 1e-9) {
    const int digits = words.take(next, "oh") ? 0 : read_small_number(words, next);
    if (digits < 0) break;
    if (digits > 9) place /= 10;
    value = tidy(value + digits * place);
    place /= 10;
    at = next;
  }
  return value;
}

}  // namespace offhand::english
