#include "english/numbers.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "english/figures.h"
#include "english/number_words.h"
#include "english/signs.h"

namespace offhand::english {
namespace {

constexpr Unit kMinute{Dimension::time, 60};
// What is counted in fractions, beside the units that convert.
constexpr const char* kMeasures =
    "cup|cups|c|teaspoon|teaspoons|tsp|tablespoon|tablespoons|tbsp|tbs|stick|pint|quart|acre|of|a|"
    "an|\"|th";

struct Found : Number {
  double scale;
};

class NumberReader {
 public:
  NumberReader(const Words& words, DecimalMark usual)
      : words_(words), figures_(words, usual), signs_(words), has_debits_(words.has("dr")) {}

  Task<std::vector<Number>> read() {
    for (std::size_t at = 0; at < words_.size(); at = std::max(at + 1, resume_)) {
      if (words_.is_digits(at)) {
        read_figures(at);
      } else {
        read_spelled(at);
      }
      co_await Pause{};
    }
    std::ranges::stable_sort(found_, {}, [](const Number& n) { return std::pair(n.begin, n.end); });
    for (std::size_t i = 0; i < found_.size(); ++i) {
      find_other_end(i);
      co_await Pause{};
    }
    co_return std::vector<Number>(found_.begin(), found_.end());
  }

 private:
  // It lies within a few readings, if there is one.
  void find_other_end(std::size_t index) {
    constexpr std::size_t kReach = 8;
    Found& low = found_[index];
    const std::size_t limit = std::min(found_.size(), index + kReach);
    for (std::size_t i = index + 1; i < limit; ++i) {
      Found& other = found_[i];
      if (currency_before(words_, other.first_word) == low.next_word + 1) join_range(low, other);
    }
  }

  // In "2-3 hours", "between 5 and 10%" or "2 to 3 million", the unit or scale is of both ends.
  void join_range(Found& low, Found& high) const {
    const std::size_t link = low.next_word;
    if (!words_.is(link, "-|to|and|or") || words_.starts_line(link) || low.value >= high.value)
      return;
    const bool is_dash = words_.links(link, "-");
    const bool is_announced =
        words_.is(currency_before(words_, low.first_word) - 1, "from|between");
    if (low.scale == 1 && high.scale > 100 && low.value * high.scale < high.value &&
        (is_announced || !words_.is(link, "and"))) {
      low.value = tidy(low.value * high.scale);
      low.scale = high.scale;
      low.certainty *= is_dash ? 0.9F : 0.7F;
    }
    const bool high_has_currency = high.first_word != link + 1;
    if (low.unit.dimension == Dimension::none) {
      if (high_has_currency) return;  // "2 - $14.50"
      low.unit = high.unit;
    }
    // "set zone 2 to 50" has no ends, and "6 or 10 sides" is a choice.
    const double most = words_.is(link, "or") ? low.value + 1 : 2 * low.value + 1;
    const bool is_counted =
        high.unit.dimension != Dimension::none || words_.is_letters(high.next_word);
    const bool is_near =
        !is_announced && !words_.is(link, "and") && high.value <= most && is_counted;
    if ((is_dash || is_near) && !is_code(low, high)) low.ends_range = high.ends_range = true;
  }

  // "2026-03-04", "K7-22", "55-0931", "24-118C" or "771-20458"
  bool is_code(const Number& low, const Number& high) const {
    const std::size_t before = low.first_word - 1;
    const bool is_attached = words_.joined(low.first_word) &&
                             (words_.is_letters(before) || words_.is_digits(before) ||
                              words_.is(before, "^|#") || words_.links(before, "-|/|:"));
    const bool runs_on = words_.links(high.next_word, "-|/|:") ||
                         (words_.joined(high.next_word) && words_.is_letters(high.next_word));
    const int serial = words_.digits(high.first_word, 4, 9);
    const bool is_serial = serial > 10 * low.value && serial % 100 != 0;
    const bool is_padded =
        words_.digits(high.first_word, 2, 9) >= 0 && words_[high.first_word][0] == '0';
    return is_attached || runs_on || is_serial || is_padded || words_.links(low.next_word - 2, "-");
  }

  // Digits follow this word, which is one of these marks and has digits before it.
  bool inside_digits(std::size_t at, const char* marks) const {
    return words_.links(at, marks) && words_.is_digits(at - 1) && words_.is_digits(at + 1);
  }

  // The readings that start before `next` may be pieces of a longer one.
  void doubt_pieces(std::size_t next, float certainty) {
    pieces_end_ = next;
    piece_certainty_ = certainty;
  }

  void read_figures(std::size_t at) {
    const Range run = figures_.run_at(at);
    resume_ = run.end;
    if (inside_digits(at - 1, ".")) return;
    if (at >= pieces_end_) {
      if (const std::optional<Reading> spaced = figures_.spaced(run)) {
        const std::size_t resume = resume_;
        extend(*spaced);
        resume_ = spaced->certainty == 1 ? std::max(resume_, spaced->next) : resume;
        if (spaced->certainty == 1) return;
        // "2 120.00" is mostly a count and a price, but not with a comma or more groups.
        const bool is_likely = words_.has(",", at, spaced->next) || spaced->value >= 1e6 ||
                               is_currency_after(words_, spaced->next);
        doubt_pieces(spaced->next, is_likely ? 0.6F : 0.9F);
      }
    }
    const bool follows_word =
        words_.joined(at - 1) && (words_.is_letters(at - 2) || words_.is(at - 2, ".|)|%"));
    const bool has_bare_point = words_.is(at - 1, ".") && words_.joined(at) && !follows_word;
    const float debit = signs_.chance_of_debit(run, run.end);
    for (Reading reading : figures_.read(run, debit > 0.6F)) {
      if (has_bare_point && reading.first == at && reading.next == at + 1) {
        reading = {at - 1, at + 1, tidy(reading.value / std::pow(10, words_[at].size()))};
      }
      if (at < pieces_end_) reading.certainty *= piece_certainty_;
      if (debit > 0 && reading.next - reading.first < run.size()) reading.certainty *= 0.6F;
      extend(reading);
    }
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

  // "1/2" or "½", as the fraction of a mixed number. "3/15" is likelier a day.
  double read_proper_fraction(std::size_t& at) const {
    const double ratio = slashed(at);
    if (ratio < 0) return read_fraction_mark(words_, at);
    if (ratio == 0 || ratio >= 1 || !words_.is(at + 2, "2|3|4|5|6|8|10|16|32|64")) return -1;
    at += 3;
    return ratio;
  }

  // "and a half", "and 1/4" or "and a 1/2"
  double read_added_fraction(std::size_t& at) const {
    if (!words_.is(at, "and|&")) return 0;
    std::size_t next = at + 1;
    double fraction = read_fraction(words_, next);
    if (fraction < 0) {
      words_.take(next, "a");
      fraction = read_proper_fraction(next);
    }
    if (fraction > 0) at = next;
    return std::max(fraction, 0.0);
  }

  // The rest of "1 1/2", "1-1/2", "1½" or "1 and a half".
  void read_mixed(Reading& reading) const {
    if (reading.value != std::floor(reading.value) || inside_digits(reading.first - 1, "/")) return;
    std::size_t next = words_.links(reading.next, "-") ? reading.next + 1 : reading.next;
    // A wider gap is between columns.
    const std::string_view gap = words_.gap_before(next);
    const bool is_near =
        gap.empty() || gap == " " || gap == "\u00A0" || gap == "\u202F" || gap == "\u2009";
    if (const double part = is_near ? read_proper_fraction(next) : -1; part > 0) {
      reading.value += part;
      reading.next = next;
    } else {
      reading.value += read_added_fraction(reading.next);
    }
  }

  // "3/4" may also be a score or a day. True if it can only be a fraction, which `reading` becomes.
  bool read_ratio(Reading& reading) {
    const std::size_t first = reading.first;
    const double ratio = slashed(first);
    if (ratio < 0) return false;
    Reading whole{first, first + 3, ratio};
    std::size_t after = whole.next;
    const bool is_common = ratio < 1 && words_.is(first + 2, "2|3|4|8|16");
    if (words_.links(after, "-")) ++after;
    const bool is_measured = !words_.starts_line(after) &&
                             (words_.is(after, kMeasures) || read_scale(words_, after) > 0 ||
                              read_unit(words_, after).dimension != Dimension::none);
    if (words_.text_of(first + 1) == "⁄") {
      // Normalising a text turns "1½" into "11⁄2".
      const int above = words_.digits(first, 2, 3);
      const int below = words_.digits(first + 2, 1, 1);
      if (above > 0 && above % 10 > 0 && above % 10 < below) {
        whole.value = std::floor(above / 10.0) + static_cast<double>(above % 10) / below;
        whole.certainty = 0.7F;
      }
    } else if (!is_common || !is_measured) {
      whole.certainty = ratio < 1 ? 0.9F : 0.5F;
      finish(whole);
      if (is_common || (is_measured && ratio < 1)) {
        doubt_pieces(whole.next, 0.6F);
        reading.certainty *= 0.6F;
      }
      return false;
    }
    reading = whole;
    return true;
  }

  // "million", "hundred thousand", or the rest of "1 crore 20 lakh".
  void read_scales(Reading& reading) const {
    std::size_t after = reading.next;
    if (reading.value < 1) {  // "half a million"
      words_.take(after, "of");
      words_.take(after, "a");
    }
    for (int scales = 0; scales < 2; ++scales) {
      const double scale = read_scale(words_, after);
      if (scale < 0) break;
      reading.value = tidy(reading.value * scale);
      reading.scale *= scale;
      reading.next = after;
    }
    for (double last = reading.scale; last > 1000 && !words_.starts_line(reading.next);) {
      after = reading.next + 1;
      const int count = words_.digits(reading.next, 1, 3);
      const double scale = count > 0 ? read_scale(words_, after) : -1;
      if (scale < 0 || count * scale >= last) break;
      reading.value += count * scale;
      reading.next = after;
      last = scale;
    }
  }

  // What "k", "M", or after rupees "L" and "Cr" multiply by. Zero if there is no such letter.
  double abbreviated_scale(const Reading& reading, bool is_money) const {
    const std::size_t at = reading.next;
    if (is_rupee(words_, currency_before(words_, reading.first)) && reading.value < 1000) {
      if (words_.is(at, "l")) return 1e5;
      // On a statement it is a credit.
      if (words_.is(at, "cr") && words_.text_of(at) != "CR" && !has_debits_) return 1e7;
    }
    const int letter = words_.joined(at) ? words_.index(at, "k m b") : -1;
    const bool is_scale = letter == 0 || (letter > 0 && (is_money || words_.is_capital(at)));
    return is_scale ? std::pow(1000, letter + 1) : 0;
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
    const bool is_fraction = read_ratio(reading);
    if (words_.joined(next) && words_.take(next, "st|nd|rd|th")) {
      if (is_fraction) resume_ = next;
      return finish(reading);
    }
    if (!read_exponent(reading)) {
      read_mixed(reading);
      read_scales(reading);
    }
    if (next > bare_end) resume_ = std::max(resume_, next);

    const bool is_money = currency_before(words_, reading.first) != reading.first;
    if (const double scale = abbreviated_scale(reading, is_money); scale > 0) {
      const float certainty = words_.is(next, "cr") ? 0.75F : is_money ? 1 : 0.9F;
      finish({reading.first, next + 1, tidy(reading.value * scale), reading.certainty * certainty,
              scale});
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
    const Range figures{reading.first, reading.next};
    const Minus minus = signs_.minus_before(figures);
    const std::size_t first = minus.certainty > 0 && !minus.is_binary ? minus.at : reading.first;
    if (currency_before(words_, reading.first) != reading.first ||
        currency_before(words_, first) != first) {
      unit = {Dimension::money};
    }
    if (phrase) reading.next = after;
    if (is_south_or_below(after)) reading.value = -reading.value;

    if (minus.certainty > 0) {
      add({minus.at, reading.next, -reading.value, reading.certainty * minus.certainty,
           reading.scale},
          unit, after);
      if (!minus.is_binary) return;
    } else if (unit.dimension == Dimension::none || unit.dimension == Dimension::money ||
               unit.dimension == Dimension::ratio) {
      return add_either_sign(reading, unit, after);
    }
    add(reading, unit, after);
    if (unit.dimension == Dimension::length && words_.is(after - 1, "m") &&
        words_.joined(after - 1)) {
      reading.certainty *= 0.9F;
      add(reading, kMinute, after);
    }
    if (unit.dimension != Dimension::none) read_compound(reading, unit, after, phrase);
  }

  // Both signs share the span of the figures, so a field takes the likelier one that it allows.
  void add_either_sign(Reading reading, const Unit& unit, std::size_t after) {
    const float debit = signs_.chance_of_debit({reading.first, reading.next}, after);
    if (debit >= 0.5F) {
      add({reading.first, reading.next, -reading.value, reading.certainty * debit, reading.scale},
          unit, after);
    }
    if (debit > 0.8F) return;
    reading.certainty *= 1 - debit;
    add(reading, unit, after);
    if (unit.dimension != Dimension::none) read_compound(reading, unit, after, false);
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
    const bool is_within_sum = whole.first < terms_end_;
    std::size_t next = after;
    if (const double fraction = read_added_fraction(next); fraction > 0) {
      found_.back().is_term = true;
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
    // After a comma, the next amount may well be of something else.
    if (!words_.is(whole.next, ",")) {
      found_.back().is_term = true;
      terms_end_ = std::max(terms_end_, after);
    }
    whole.next = after;
    add(whole, unit, after);
    found_.back().is_term = is_within_sum;
  }

  void add(const Reading& reading, const Unit& unit, std::size_t after) {
    found_.push_back({{words_.begin(reading.first), words_.end(reading.next - 1), reading.value,
                       reading.certainty, unit, static_cast<std::uint32_t>(reading.first),
                       static_cast<std::uint32_t>(after), false, reading.first < terms_end_},
                      reading.scale});
  }

  const Words& words_;
  const FigureReader figures_;
  const SignReader signs_;
  const bool has_debits_;
  std::size_t resume_ = 0;  // The words before it are read.
  std::size_t pieces_end_ = 0;
  float piece_certainty_ = 1;
  std::size_t terms_end_ = 0;  // Of the last sum, such as "2 hours 15 minutes".
  std::vector<Found> found_;
};

}  // namespace

Task<std::vector<Number>> read_numbers(const Words& words, DecimalMark usual) {
  co_await Pause{};
  NumberReader reader(words, usual);
  co_await Pause{};
  co_return co_await reader.read();
}

}  // namespace offhand::english
