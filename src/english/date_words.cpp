#include "english/date_words.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <string>

#include "english/number_words.h"
#include "english/units.h"

namespace offhand::english {
namespace {

constexpr const char* kMonthNames =
    "jan|january feb|february|febuary mar|march apr|april may jun|june jul|july aug|august "
    "sep|sept|september oct|october nov|november dec|december";
constexpr const char* kWeekdayNames =
    "mon|monday tue|tues|tuesday wed|weds|wednesday thu|thur|thurs|thursday fri|friday "
    "sat|saturday sun|sunday";
// Words of the past, of the future, and those that only end the reach of an earlier word.
constexpr const char* kTenseWords =
    "was|were|did|paid|bought|spent|since|happened|dated|issued|ordered|placed|received|arrived|"
    "went|came|met|saw|sent|took|began|started|ended|died|signed|purchased|occurred|joined "
    "will|ll|shall|gonna|remind|schedule|reserve|upcoming|expires|arriving "
    "due|until|by|wondering|hoping|thinking|please|can|could|moved|postponed|rescheduled|"
    "scheduled|planned|booked|?|!|;";
constexpr std::size_t kWordsOfTense = 16;

// Two figures after a space are a year only if they count nothing and start no range of hours.
bool is_short_year(const Words& words, std::size_t at, int this_year, bool is_usual) {
  const std::size_t next = at + 1;
  if (starts_line(words, at) || month_at(words, next) > 0) return false;
  if (words.is(next, kRangeLinks) && words.is_digits(next + 1) && month_at(words, next + 2) < 0)
    return false;
  if (words.is_letters(next) && !starts_line(words, next) &&
      !words.is(next, "at|to|and|or|from|until|for|in|is|was|by")) {
    return false;
  }
  const int figures = words.digits(at, 2, 2);
  // "March 4, 11" may be a list of days.
  return is_usual || figures > 31 || std::abs(figures - this_year % 100) <= 1;
}

}  // namespace

int month_at(const Words& words, std::size_t at) {
  const int index = words.index(at, kMonthNames);
  return index < 0 ? -1 : index + 1;
}

int weekday_at(const Words& words, std::size_t at) {
  return words.index(at, kWeekdayNames);
}

bool starts_line(const Words& words, std::size_t at) {
  if (at == 0 || at >= words.size()) return false;
  const std::size_t gap = words.end(at - 1);
  return words.text().substr(gap, words.begin(at) - gap).find('\n') != std::string_view::npos;
}

bool number_goes_on(const Words& words, std::size_t at) {
  if (starts_line(words, at)) return false;
  if (words.links(at, ":|.") && words.is_digits(at + 1)) return true;
  if (words.links(at, ",") && words.digits(at + 1, 3, 3) >= 0) return true;
  return words.is(at, "am|pm|o|oclock|ish") ||
         (words.is(at, "a|p") && (words.joined(at) || words.is(at + 1, "."))) ||
         ((words.joined(at) || !words.is_capital(at)) && !words.is(at, "night") &&
          read_unit(words, at).dimension != Dimension::none);
}

bool is_moved_to(const Words& words, std::size_t at) {
  return words.is(at - 1, "to") && words.has(
                                       "move|moved|moving|reschedule|rescheduled|change|changed|"
                                       "switch|switched|bring|brought|push|pushed",
                                       at - std::min(at, kWordsOfTense), at);
}

int take_phrase(const Words& words, std::size_t& at, const char* list) {
  std::string letters;
  int found = -1;
  for (std::size_t next = at; words.is_letters(next);) {
    letters += words[next++];
    if (std::strstr(list, letters.c_str()) == nullptr) break;
    if (const int index = index_in(list, letters); index >= 0) {
      found = index;
      at = next;
    }
    if (words.joined(next)) words.take(next, "'|.|-|_");
  }
  return found;
}

int take_ordinal(const Words& words, std::size_t& at) {
  if (const int figures = words.digits(at, 1, 3); figures >= 0) {
    if (!words.is(at + 1, "st|nd|rd|th")) return -1;
    at += 2;
    return figures;
  }
  std::size_t next = at;
  const int value = read_small_number(words, next);
  if (value < 0 || !is_ordinal_word(words, next - 1)) return -1;
  at = next;
  return value;
}

int take_day(const Words& words, std::size_t& at) {
  std::size_t next = at;
  words.take(next, "the");
  int day = take_ordinal(words, next);
  if (day < 0) {
    day = words.is_digits(next) ? words.digits(next++, 1, 2) : read_small_number(words, next);
    // In "4.3.Mar" nothing is a day, but in "Mar.4.2026" the year follows.
    const bool has_year = words.links(next, ".") && words.digits(next + 1, 4, 4) > 0;
    if (day > 0 && !has_year && number_goes_on(words, next)) return -1;
  }
  if (day < 1 || day > 31) return -1;
  at = next;
  return day;
}

int take_month(const Words& words, std::size_t& at) {
  std::size_t next = at;
  // With spaces round it, a dash may end one date and start another.
  const bool is_spaced = words.is(next, "-") && words.is(next + 2, "-");
  if (words.links(next, "-|,") || words.is(next, "of|/") || is_spaced ||
      (words.is(next, ".") && words.is_digits(next - 1))) {
    ++next;
  }
  const int month = month_at(words, next);
  if (month > 0) at = next + 1;
  return month;
}

int take_year(const Words& words, std::size_t& at, int this_year, bool may_be_short) {
  std::size_t next = at;
  if (words.is(next, ".") && words[next - 1].size() <= 4 && month_at(words, next - 1) > 0) ++next;
  if (starts_line(words, next)) return -1;
  bool is_marked = words.joined(next) && words.is_digits(next);
  if (words.links(next, "-|/|.") || words.is(next, "/") ||
      (words.is(next, "-") && words.is(next - 2, "-"))) {
    // "May 3-7" is a range, and "May-3-27" a date.
    is_marked = may_be_short || words[next] == words[next - 2];
    ++next;
  } else if (words.take(next, ",|of|in")) {
    may_be_short = false;
  }
  if (const int shift = words.index(next, kShifts); shift >= 0 && words.is(next + 1, "year|yr")) {
    at = next + 2;
    return this_year + shift - 1;
  }
  is_marked = words.take(next, "'|‘") || is_marked;
  int year = words.digits(next, 2, 4);
  if (year < 0) {
    year = static_cast<int>(std::min(read_spelled_number(words, next), 9999.0));
  } else if (words[next++].size() == 2) {
    if (!is_marked && !is_short_year(words, next - 1, this_year, may_be_short)) return -1;
    year = full_year(year, this_year);
  }
  // A web server's log has "10/Oct/2000:13:55:36".
  const bool is_stamp = words[next - 1].size() == 4 && words.links(next, ":");
  if (year < 1000 || year > 2200 || (!is_stamp && number_goes_on(words, next))) return -1;
  at = next;
  return year;
}

int full_year(int two_digits, int this_year) {
  const int latest = this_year + 20;
  return latest - (latest + 100 - two_digits) % 100;
}

Tense tense_before(const Words& words, std::size_t first) {
  Tense tense = Tense::unknown;
  for (std::size_t distance = 1; distance <= std::min(first, kWordsOfTense); ++distance) {
    const std::size_t at = first - distance;
    const int kind = words.index(at, kTenseWords);
    if (kind == 2 || (words.is(at, ".") && words.is_capital(at + 1))) break;
    if (kind >= 0) return kind == 0 ? Tense::past : Tense::future;
    const bool may_be_past = words[at].size() > 4 ? words[at].ends_with("ed")
                                                  : words.is(at, "had|left|got|made|flew|lost|won");
    if (may_be_past) tense = Tense::unclear;
  }
  return tense;
}

}  // namespace offhand::english
