#include "english/figures.h"

#include <algorithm>
#include <cstdlib>
#include <string>

#include "english/signs.h"
#include "english/units.h"

namespace offhand::english {
namespace {

constexpr std::size_t kMaxGroups = 8;
constexpr double kExactIntegers = 0x1p53;  // Above it, a double would change the last digits.

std::optional<double> exact_value(const std::string& digits) {
  // Up to 15 digits, both terms are exact, so the quotient is what the slow `strtod` would give.
  if (digits.size() <= 15) {
    double units = 0, scale = 0;
    for (const char digit : digits) {
      if (digit != '.') units = 10 * units + (digit - '0');
      scale = digit == '.' ? 1 : 10 * scale;
    }
    return units / std::max(scale, 1.0);
  }
  const double value = std::strtod(digits.c_str(), nullptr);
  return value <= kExactIntegers ? std::optional(value) : std::nullopt;
}

// India groups by two above the thousands: 4,37,250.
bool is_indian(const Words& words, Range run) {
  return run.size() >= 5 && words.is(run.begin + 1, ",") && words[run.begin + 2].size() == 2;
}

}  // namespace

FigureReader::FigureReader(const Words& words, DecimalMark usual)
    : words_(words),
      has_rupees_(words.has("₹|rs|inr|rupees|lakh|lakhs|crore|crores")),
      mark_(usual) {
  weigh_evidence();
}

Range FigureReader::run_at(std::size_t first) const {
  std::size_t next = first + 1;
  while (words_.links(next, ".|,|'|_") && words_.is_digits(next + 1)) next += 2;
  return {first, next};
}

std::optional<double> FigureReader::value_of(Range run, DecimalMark mark) const {
  if (run.size() > 2 * kMaxGroups) return std::nullopt;
  const bool has_point = mark == DecimalMark::point;
  const bool has_fraction = run.size() > 1 && words_.is(run.end - 2, has_point ? "." : ",");
  const Range whole{run.begin, has_fraction ? run.end - 2 : run.end};
  const std::size_t width = is_indian(words_, whole) ? 2 : 3;
  std::string digits(words_[run.begin]);
  if (whole.size() > 1 && (digits.size() > width || digits[0] == '0')) return std::nullopt;
  for (std::size_t at = whole.begin + 1; at < whole.end; at += 2) {
    if (!words_.is(at, has_point ? ",|'|_" : ".|'") || words_[at] != words_[whole.begin + 1] ||
        words_[at + 1].size() != (at + 2 == whole.end ? 3 : width)) {
      return std::nullopt;
    }
    digits += words_[at + 1];
  }
  if (has_fraction) (digits += '.') += words_[run.end - 1];
  return exact_value(digits);
}

bool FigureReader::is_money(Range run) const {
  const std::size_t first = words_.is(run.begin - 1, "-") ? run.begin - 1 : run.begin;
  return currency_before(words_, first) != first || is_currency_after(words_, run.end);
}

bool FigureReader::is_measured(Range run) const {
  std::size_t next = run.end;
  return is_money(run) ||
         (!words_.starts_line(next) && read_unit(words_, next).dimension != Dimension::none);
}

// "[100,200]", or a row such as "hinge,5,120".
bool FigureReader::is_in_list(Range run) const {
  const std::size_t first = words_.is(run.begin - 1, "-") ? run.begin - 1 : run.begin;
  if (words_.is(first - 1, "[|(|{") && words_.is(run.end, "]|)|}")) return true;
  return !is_money(run) && (words_.links(first - 1, ",") || words_.links(run.end, ","));
}

// No item of a list is written as "000" or "05".
bool FigureReader::has_padded_group(Range run) const {
  for (std::size_t at = run.begin + 1; at < run.end; at += 2) {
    const std::string_view group = words_[at + 1];
    if (words_.is(at, ",") && group.size() > 1 && group[0] == '0') return true;
  }
  return false;
}

// "2.5" may number a section and "12,50" may be two numbers, so alone they only hint.
void FigureReader::weigh_evidence() {
  bool shown[2] = {}, hinted[2] = {};
  for (std::size_t at = 0; at < words_.size(); ++at) {
    if (!words_.is_digits(at)) continue;
    const Range run = run_at(at);
    at = run.end;
    const bool has_point = value_of(run, DecimalMark::point).has_value();
    const bool has_comma = value_of(run, DecimalMark::comma).has_value();
    if (has_point == has_comma || (is_in_list(run) && words_.has(",", run.begin, run.end)))
      continue;
    if (run.size() == 7 && !words_.has(",|'", run.begin, run.end)) continue;  // An IP address.
    const bool has_cents = words_[run.end - 1].size() == 2;
    if (run.size() > 3 || is_measured(run) || (has_cents && has_padded_group(run))) {
      shown[has_comma] = true;
    } else if (has_point || has_cents) {
      hinted[has_comma] = true;
    }
  }
  if (shown[0] != shown[1]) {
    mark_ = shown[0] ? DecimalMark::point : DecimalMark::comma;
    is_mark_shown_ = true;
  } else if (shown[0]) {
    mark_certainty_ = 0.6F;
  } else if (mark_ == DecimalMark::point) {
    mark_certainty_ = hinted[1] && !hinted[0] ? 0.75F : 1;
  } else {
    // English is mostly written with a point, wherever it is read.
    mark_certainty_ = hinted[1] && !hinted[0] ? 0.9F : 0.75F;
    if (hinted[0] && !hinted[1]) mark_ = DecimalMark::point;
  }
}

// What lies between the commas. Something like "1.2.3" is no number.
std::vector<Reading> FigureReader::items(Range run, float certainty) const {
  std::vector<Reading> found;
  for (std::size_t first = run.begin, next; first < run.end; first = next + 1) {
    next = first + 1;
    while (next < run.end && words_.is(next, ".")) next += 2;
    if (next - first > 3) continue;
    if (const auto value = value_of({first, next}, DecimalMark::point))
      found.push_back({first, next, *value, certainty});
  }
  return found;
}

// A run that is no number is a list, or else a number that was mistyped: "1,23,4.5".
float FigureReader::certainty_of_items(Range run) const {
  if (is_in_list(run) || !words_.has(",", run.begin, run.end)) return 1;
  std::size_t points = 0;
  for (std::size_t at = run.begin + 1; at < run.end; at += 2) points += words_.is(at, ".") ? 1 : 0;
  if (4 * points == run.size() + 1) return 1;  // "1.5,2.5"
  if (is_money(run) || has_padded_group(run)) return 0.4F;
  if (points > 0) return 0.5F;
  // It starts as thousands do: "12,345,67".
  return value_of({run.begin, run.begin + 3}, DecimalMark::point) ? 0.75F : 1;
}

// "1,250" or "1.250", with its value under each decimal mark.
std::vector<Reading> FigureReader::read_either(Range run, double point, double comma) const {
  if (point == comma) return {{run.begin, run.end, point}};
  const bool has_comma = words_.is(run.begin + 1, ",");
  bool is_grouped = has_comma == (mark_ == DecimalMark::point);
  float certainty = mark_certainty_;
  // Few prices have three decimals.
  const bool in_euros = words_.is(run.begin - 1, "€|eur") || words_.is(run.end, "€|eur|euro|euros");
  if (in_euros && is_mark_shown_ && !is_grouped) {
    certainty = 0.6F;
  } else if (in_euros || (is_money(run) && (has_comma || is_grouped))) {
    is_grouped = true;
    certainty = 1;
  } else if (has_comma && !is_mark_shown_ && words_.is(run.end - 1, "000")) {
    is_grouped = true;
  }
  const double grouped = has_comma ? point : comma;
  const double decimal = has_comma ? comma : point;
  std::vector<Reading> found{{run.begin, run.end, is_grouped ? grouped : decimal, certainty}};
  // For a field that takes only the other, such as an integer.
  if (certainty < 1 || !is_grouped) {
    found.push_back(
        {run.begin, run.end, is_grouped ? decimal : grouped, std::max(1 - certainty, 0.2F)});
  }
  return found;
}

std::vector<Reading> FigureReader::read(Range run, bool is_amount) const {
  const std::optional<double> point = value_of(run, DecimalMark::point);
  const std::optional<double> comma = value_of(run, DecimalMark::comma);
  if (!point && !comma) return items(run, certainty_of_items(run));
  const auto with_items = [&](float of_whole, float of_items) {
    std::vector<Reading> found = items(run, of_items);
    found.push_back({run.begin, run.end, point ? *point : *comma, of_whole});
    return found;
  };
  const bool may_be_list =
      !is_amount && words_.has(",", run.begin, run.end) && !has_padded_group(run) && !is_money(run);
  if (may_be_list && is_in_list(run)) return with_items(point ? 0.5F : 0.2F, 1);
  if (point && comma) return read_either(run, *point, *comma);
  if (may_be_list && !is_measured(run)) {
    if (point && is_indian(words_, run) && !has_rupees_ && !words_.is(run.end - 2, ".")) {
      return with_items(0.75F, 0.4F);
    }
    if (comma && run.size() == 3) {
      if (mark_ == DecimalMark::comma) return with_items(0.9F, 0.4F);
      // "March 3,2026"
      return words_[run.end - 1].size() > 3 ? with_items(0.4F, 0.9F) : with_items(0.7F, 0.7F);
    }
  }
  return {{run.begin, run.end, point ? *point : *comma}};
}

std::optional<Reading> FigureReader::spaced(Range run) const {
  std::string digits(words_[run.begin]);
  if (run.size() > 1 || digits.size() > 3 || digits[0] == '0' ||
      words_.links(run.begin - 1, "-|/|:")) {
    return std::nullopt;
  }
  Reading reading{run.begin, run.end, 0, 0.75F};
  for (std::size_t groups = 1; groups < kMaxGroups; ++groups) {
    const std::size_t at = reading.next;
    // A space that is thin or does not break is there to group digits.
    const int space = index_in("\u00A0|\u202F|\u2009", words_.gap_before(at));
    if ((space < 0 && words_.gap_before(at) != " ") || words_.digits(at, 3, 3) < 0) break;
    if (space >= 0 || (words_[at][0] == '0' && !words_.is_digits(run.begin - 1)))
      reading.certainty = 1;
    digits += words_[at];
    reading.next = run_at(at).end;
    if (reading.next == at + 1) continue;
    if (reading.next > at + 3 || !words_.is(at + 1, ".|,")) return std::nullopt;
    (digits += '.') += words_[at + 2];
    break;
  }
  const std::optional<double> value = exact_value(digits);
  const bool is_phone = words_.digits(reading.next, 4, 4) >= 0 && reading.certainty < 1;
  if (reading.next == run.end || !value || is_phone) return std::nullopt;
  reading.value = *value;
  return reading;
}

}  // namespace offhand::english
