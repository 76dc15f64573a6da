#include "english/numbers.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <string>
#include <utility>

#include "english/number_words.h"

namespace offhand::english {
namespace {

constexpr const char* kCurrencies = "$|€|£|¥|₹|usd|eur|gbp";
constexpr int kMaxGroups = 6;
constexpr double kExactIntegers = 0x1p53;
constexpr Unit kMinute{Dimension::time, 60};

// The words from `first` up to `next`, as a number.
struct Reading {
  std::size_t first, next;
  double value;
  float certainty = 1;
};

class NumberReader {
 public:
  explicit NumberReader(const Words& words) : words_(words), has_formula_(words.has("=|^|²")) {}

  std::vector<Number> read() {
    for (std::size_t at = 0; at < words_.size(); at = std::max(at + 1, resume_)) {
      if (words_.is_digits(at)) {
        read_figures(at);
      } else {
        read_spelled(at);
      }
    }
    std::ranges::stable_sort(found_, {}, [](const Number& n) { return std::pair(n.begin, n.end); });
    share_units();
    return std::move(found_);
  }

 private:
  // In "2-3 hours" or "between 5 and 10%", the unit is of both ends.
  void share_units() {
    for (std::size_t i = 1; i < found_.size(); ++i) {
      Number& low = found_[i - 1];
      const Number& high = found_[i];
      const bool is_range = low.next_word + 1 == high.first_word && low.value < high.value &&
                            words_.is(low.next_word, "-|to|and|or");
      if (is_range && low.unit.dimension == Dimension::none) low.unit = high.unit;
    }
  }

  // Digits follow this word, which is one of these marks and has digits before it.
  bool inside_digits(std::size_t at, const char* marks) const {
    return words_.links(at, marks) && words_.is_digits(at - 1) && words_.is_digits(at + 1);
  }

  // Digits in groups of three, and a fraction. An empty `separators` means a space.
  Reading grouped(std::size_t first, const char* separators, const char* point) const {
    std::string digits(words_[first]);
    std::size_t next = first + 1;
    const bool may_group = separators != nullptr && digits.size() <= 3 && digits[0] != '0';
    for (int groups = 0; may_group && groups < kMaxGroups; ++groups) {
      const bool spaced = *separators == 0;
      if (!spaced && !inside_digits(next, separators)) break;
      const std::size_t group = spaced ? next : next + 1;
      // India groups by two above the thousands: 12,50,000.
      const bool indian = words_.digits(group, 2, 2) >= 0 && words_[first].size() < 3 &&
                          inside_digits(next, ",") && inside_digits(group + 1, ",") &&
                          words_.is(group + 2, "000");
      if (words_.digits(group, 3, 3) < 0 && !indian) break;
      digits += words_[group];
      next = group + 1;
    }
    if (inside_digits(next, point)) {
      digits += '.';
      digits += words_[next + 1];
      next += 2;
    }
    return {first, next, std::strtod(digits.c_str(), nullptr)};
  }

  void read_figures(std::size_t at) {
    if (inside_digits(at - 1, ".")) return;
    Reading plain = grouped(at, nullptr, ".");
    if (plain.value > kExactIntegers) return;  // A double would change its last digits.
    const bool follows_word =
        words_.joined(at - 1) && (words_.is_letters(at - 2) || words_.is(at - 2, ".|)|%"));
    if (words_.is(at - 1, ".") && words_.joined(at) && !follows_word && plain.next == at + 1) {
      const double fraction = plain.value / std::pow(10, words_[at].size());
      return extend({at - 1, at + 1, tidy(fraction)});
    }
    if (!inside_digits(at - 1, ",") && read_grouped(plain)) return;
    if (!inside_digits(plain.next, ".")) extend(plain);
  }

  // The readings that take in more than `plain`, or take it another way. True if one is certain.
  bool read_grouped(Reading& plain) {
    const std::size_t at = plain.first;
    const auto is_whole = [&](const Reading& reading) {
      return !inside_digits(reading.next, ".|,") && reading.value <= kExactIntegers;
    };
    const bool bracketed = words_.is(at - 1, "[|(|{");
    if (Reading english = grouped(at, ",|'|_", ".");
        english.next > plain.next && is_whole(english)) {
      const bool may_be_list = bracketed && words_.is(english.next, "]|)|}");
      if (may_be_list) english.certainty = 0.5F;
      extend(english);
      if (!may_be_list) resume_ = std::max(resume_, english.next);
      return !may_be_list;
    }
    if (Reading other = grouped(at, ".", ","); other.next > at + 1 && is_whole(other)) {
      const bool in_euros = words_.is(at - 1, "€|eur") || words_.is(other.next, "€|eur|euro|euros");
      const bool certain = in_euros || (other.next > at + 3 && !bracketed);
      if (!certain) other.certainty = other.next == plain.next || bracketed ? 0.2F : 0.7F;
      extend(other);
      if (certain) resume_ = std::max(resume_, other.next);
      if (certain) return true;
    }
    if (words_.digits(at + 1, 3, 3) >= 0 && !words_.links(at - 1, "-|/|:")) {
      Reading spaced = grouped(at, "", ".|,");
      spaced.certainty = 0.8F;
      if (spaced.next > at + 1 && is_whole(spaced)) extend(spaced);
    }
    return false;
  }

  void read_spelled(std::size_t at) {
    Reading reading{at, at, 0};
    reading.value = read_fraction(words_, reading.next);
    if (reading.value >= 0) {
      // "a third" may be an ordinal too, and is then read from its second word.
      if (!is_ordinal_word(words_, reading.next - 1)) resume_ = reading.next;
      return extend(reading);
    }
    reading.value = read_spelled_number(words_, reading.next);
    if (reading.value >= 0) {
      resume_ = reading.next;
      if (words_.is(at - 1, "a") && words_.is(at, "couple|pair")) --reading.first;
      extend(reading);
      if (reading.next > at + 1 && words_.is(reading.next - 1, "second")) {
        finish({at, at + 1, reading.value - 2});  // "a thirty second timer"
      }
    } else if (words_.is(at, "a|an") && words_[at + 1].size() > 2) {
      std::size_t next = at + 1;
      if (read_unit(words_, next).dimension != Dimension::none) finish({at, at + 1, 1}, true);
    }
  }

  // "3/4", but not the start of a date.
  double slashed(std::size_t at) const {
    if (!inside_digits(at + 1, "/") || inside_digits(at + 3, "/|.") || inside_digits(at - 1, "/")) {
      return -1;
    }
    const int above = words_.digits(at, 1, 6);
    const int below = words_.digits(at + 2, 1, 6);
    return above >= 0 && below > 0 ? static_cast<double>(above) / below : -1;
  }

  // "and a half"
  double read_added_fraction(std::size_t& at) const {
    std::size_t next = at + 1;
    const double fraction = words_.is(at, "and") ? read_fraction(words_, next) : -1;
    if (fraction > 0) at = next;
    return std::max(fraction, 0.0);
  }

  // "e-3", "x 10^8", or "^8" after a ten.
  bool read_exponent(Reading& reading) const {
    std::size_t next = reading.next;
    double mantissa = reading.value;
    if (words_.links(next, "e")) {
      ++next;
    } else {
      if (words_.is(next, "x|*|·|times") && words_.is(next + 1, "10")) {
        next += 2;
      } else if (mantissa == 10) {
        mantissa = 1;
      } else {
        return false;
      }
      if (words_.is(next, "*") && words_.is(next + 1, "*")) {
        next += 2;
      } else if (!words_.take(next, "^")) {
        return false;
      }
    }
    const bool bracketed = words_.take(next, "(");
    const int sign = words_.is(next, "-") ? -1 : 1;
    words_.take(next, "-|+");
    const int exponent = words_.digits(next++, 1, 2);
    if (exponent < 0 || (bracketed && !words_.take(next, ")"))) return false;
    reading.value = tidy(mantissa * std::pow(10, sign * exponent));
    reading.next = next;
    return true;
  }

  // Takes in what may follow the figures: an exponent, a fraction, a scale or an ordinal's ending.
  void extend(Reading reading) {
    const std::size_t bare_end = reading.next;
    std::size_t& next = reading.next;
    if (const double ratio = slashed(reading.first); ratio >= 0) {
      finish({reading.first, reading.first + 3, ratio, ratio < 1 ? 0.9F : 0.5F});
    } else if (const double part = slashed(next); part > 0 && part < 1) {
      finish({reading.first, next + 3, reading.value + part});
    }
    if (words_.joined(next) && words_.take(next, "st|nd|rd|th")) return finish(reading);
    if (!read_exponent(reading)) {
      reading.value +=
          words_.is(next, "¼|½|¾") ? read_fraction(words_, next) : read_added_fraction(next);
      std::size_t after = next;
      if (reading.value < 1) {  // "half a million"
        words_.take(after, "of");
        words_.take(after, "a");
      }
      for (int scales = 0; scales < 2; ++scales) {
        const double scale = read_scale(words_, after);
        if (scale < 0) break;
        reading.value = tidy(reading.value * scale);
        next = after;
      }
    }
    if (next > bare_end) resume_ = std::max(resume_, next);

    const int letter = words_.joined(next) ? words_.index(next, "k m b") : -1;
    const bool is_money = words_.is(reading.first - 1, kCurrencies);
    if (letter == 0 || (letter > 0 && (is_money || words_.is_capital(next)))) {
      finish({reading.first, next + 1, tidy(reading.value * std::pow(1000, letter + 1)),
              reading.certainty * (is_money ? 1 : 0.9F)});
      if (is_money) return;
      reading.certainty *= 0.5F;  // Kelvins, or a seat.
    }
    finish(reading);
  }

  // Takes in the sign and the unit. A `phrase` has its unit inside its span.
  void finish(Reading reading, bool phrase = false) {
    std::size_t after = reading.next;
    if (words_.links(after, "-") || (words_.is(after, "of") && reading.value <= 2)) ++after;
    if (reading.value < 1 && words_.take(after, "a|an")) phrase = true;
    Unit unit = read_unit(words_, after);
    if (unit.dimension == Dimension::none) {
      after = reading.next;
      phrase = false;
    } else if (phrase || words_.is(after - 1, "second")) {
      resume_ = std::max(resume_, after);
    }
    phrase = phrase || (unit.dimension == Dimension::time && words_.is(reading.first, "half"));
    std::size_t before = reading.first - 1;
    if (words_.is(before, kCurrencies)) {
      unit = {Dimension::money};
      --before;
    }
    if (phrase) reading.next = after;
    if (is_south_or_below(after)) reading.value = -reading.value;

    const bool spoken = words_.is(before, "minus|negative");
    if (spoken || words_.is(before, "-")) {
      const bool subtracts =
          spoken ? words_.is_digits(before - 1)
                 : !words_.joined(before + 1) ||
                       (words_.joined(before) &&
                        !words_.is(before - 1, "(|[|{|,|=|:|;|/|*|^|\"|'|<|>|$|€|£|~"));
      if (!subtracts || spoken || has_formula_) {
        add({before, reading.next, -reading.value, reading.certainty * (subtracts ? 0.6F : 1)},
            unit, after);
      }
      if (!subtracts) return;
    }
    add(reading, unit, after);
    if (unit.dimension == Dimension::length && words_.is(after - 1, "m") &&
        words_.joined(after - 1)) {
      reading.certainty *= 0.9F;
      add(reading, kMinute, after);
    }
    if (unit.dimension != Dimension::none) read_compound(reading, unit, after, phrase);
  }

  // "5 below zero" or "74.0° W"
  bool is_south_or_below(std::size_t after) const {
    std::size_t next = after;
    const bool degrees = words_.take(next, "°|º|degree|degrees");
    if (words_.is(next, "below")) return words_.is(next + 1, "zero");
    return degrees && words_.is(next, "s|south|w|west");
  }

  // "an hour and a half", "1h30", "2 hours 15 minutes" or "5 feet 10 inches"
  void read_compound(Reading whole, Unit unit, std::size_t after, bool phrase) {
    std::size_t next = after;
    if (const double fraction = read_added_fraction(next); fraction > 0) {
      whole.value += fraction;
      resume_ = whole.next = after = next;
      phrase = true;
      add(whole, unit, after);
    }
    // For where only a whole number will do.
    if (phrase && unit.size == 3600 && whole.value != std::floor(whole.value)) {
      add({whole.first, whole.next, tidy(whole.value * 60), 0.7F}, kMinute, after);
    }
    for (whole.next = after;; after = next) {
      next = after;
      words_.take(next, ",");
      words_.take(next, "and");
      const bool joined = words_.joined(next);
      int count = words_.digits(next, 1, 3);
      count = count >= 0 ? (++next, count) : read_small_number(words_, next);
      if (count < 0) break;
      const bool in_hours = unit.dimension == Dimension::time && unit.size == 3600;
      Unit smaller = in_hours && words_.take(next, "m") ? kMinute : read_unit(words_, next);
      if (smaller.dimension == Dimension::none && in_hours && joined) smaller = kMinute;
      if (smaller.dimension != unit.dimension || smaller.size >= unit.size ||
          count * smaller.size >= unit.size) {
        break;
      }
      whole.value = convert_amount(whole.value, unit, smaller) + count;
      unit = smaller;
    }
    if (after == whole.next) return;
    whole.next = after;
    add(whole, unit, after);
  }

  void add(const Reading& reading, const Unit& unit, std::size_t after) {
    found_.push_back({words_.begin(reading.first), words_.end(reading.next - 1), reading.value,
                      reading.certainty, unit, static_cast<std::uint32_t>(reading.first),
                      static_cast<std::uint32_t>(after)});
  }

  const Words& words_;
  const bool has_formula_;  // So a minus between two terms may be the sign of the second.
  std::size_t resume_ = 0;  // The words before it are read.
  std::vector<Number> found_;
};

}  // namespace

std::vector<Number> read_numbers(const Words& words) {
  return NumberReader(words).read();
}

}  // namespace offhand::english
