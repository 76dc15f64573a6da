#include <algorithm>
#include <cstdlib>

#include "english/number_words.h"
#include "english/time_expressions.h"
#include "english/units.h"

namespace offhand::english {
namespace {

constexpr const char* kMonths =
    "jan|january feb|february mar|march apr|april may jun|june jul|july aug|august "
    "sep|sept|september oct|october nov|november dec|december";
constexpr const char* kWeekdays =
    "mon|monday tue|tues|tuesday wed|wednesday thu|thur|thurs|thursday fri|friday sat|saturday "
    "sun|sunday";
constexpr const char* kDayLinks = "-|to|through|thru|until|till|and|or|&";
constexpr const char* kPastWords =
    "was|were|did|paid|bought|spent|since|happened|dated|issued|ordered|placed|received|arrived";
constexpr const char* kFutureWords =
    "will|ll|due|until|by|wondering|hoping|thinking|please|can|could|?|!|;";
constexpr std::size_t kWordsOfContext = 16;
// A date with no year may be this far on the unexpected side of today.
constexpr int kDaysOfGrace = 60;

class DayReader {
 public:
  DayReader(const Words& words, int today) : words_(words), today_(today) {}

  // The first pass learns the years, and the order of day and month, that the text uses.
  std::vector<TimeExpression> read() {
    for (const bool learning : {true, false}) {
      learning_ = learning;
      found_.clear();
      last_named_.reset();
      for (std::size_t at = 0; at < words_.size();) at = std::max(read_at(at), at + 1);
    }
    return std::move(found_);
  }

 private:
  // Each `read_` that takes a first word returns the word after what it read, or zero.
  std::size_t read_at(std::size_t first) {
    if (learning_ && words_.is(first - 1, "in") && words_.digits(first, 4, 4) / 200 == 10) {
      years_.push_back({first, first + 1, *day_of({words_.digits(first, 4, 4), 7, 1}), 1});
    }
    std::size_t at = first;
    weekday_ = words_.index(at, kWeekdays);
    if (weekday_ >= 0) {
      words_.take(++at, ".");
      words_.take(at, ",");
    }
    if (const std::size_t next = read_figures(first, at)) return next;
    if (const std::size_t next = read_month_first(first, at)) return next;
    if (const std::size_t next = read_day_first(first, at)) return next;
    return read_relative(first);
  }

  std::size_t add(std::size_t first, std::size_t next, std::optional<int> day, float certainty) {
    if (!day) return 0;
    found_.push_back({first, next, *day, certainty});
    return next;
  }

  // A year of -1 is to be guessed.
  std::size_t add_date(std::size_t first, std::size_t next, Date date, float certainty = 1) {
    const bool has_year = date.year >= 0;
    const std::optional<int> day = has_year ? day_of(date) : guess_year(first, next, date);
    if (!day) return 0;
    const bool is_aside = words_.has("born|birth|dob|founded", first < 4 ? 0 : first - 4, first);
    if (learning_ && has_year && !is_aside) years_.push_back({first, next, *day, 1});
    if (weekday_ >= 0 && weekday_of(*day) != weekday_) certainty *= 0.6F;
    if (certainty > 0.6F) last_named_ = day;
    return add(first, next, day, certainty * (has_year ? 1 : 0.9F));
  }

  std::optional<int> guess_year(std::size_t first, std::size_t next, Date date) {
    if (!learning_ && !years_.empty()) {
      // The nearest year in the text.
      while (year_ + 1 < years_.size() &&
             years_[year_].next + years_[year_ + 1].first < first + next) {
        ++year_;
      }
      const TimeExpression& other = years_[year_];
      date.year = date_of(other.value).year;
      // A range may cross the new year.
      const int lead = day_of(date).value_or(other.value) - other.value;
      if (other.next <= first && first - other.next < 5 && lead < -200) ++date.year;
      if (next <= other.first && other.first - next < 5 && lead > 200) --date.year;
      return day_of(date);
    }
    const int earliest = today_ - (looks_back(first) ? 365 - kDaysOfGrace : kDaysOfGrace);
    const int this_year = date_of(today_).year;
    std::optional<int> nearest;
    for (date.year = this_year - 1; date.year <= this_year + 4; ++date.year) {
      const std::optional<int> day = day_of(date);
      if (!day) continue;
      if (weekday_of(*day) == weekday_ && std::abs(*day - today_) < 366) return day;
      if (!nearest && *day >= earliest) nearest = day;
    }
    return nearest;
  }

  // The words before a date put it in the past.
  bool looks_back(std::size_t first) const {
    for (std::size_t distance = 1; distance <= kWordsOfContext; ++distance) {
      const std::size_t at = first - distance;
      if (words_.is(at, kFutureWords) || (words_.is(at, ".") && words_.is_capital(at + 1))) break;
      if (words_.is(at, kPastWords)) return true;
    }
    return false;
  }

  int full_year(int two_digits) const {
    const int latest = date_of(today_).year + 20;
    return latest - (latest + 100 - two_digits) % 100;
  }

  // The number before this word is a time, an amount, or part of a longer number.
  bool goes_on(std::size_t at) const {
    if (words_.links(at, ":|.") && words_.is_digits(at + 1)) return true;
    if (words_.links(at, ",") && words_.digits(at + 1, 3, 3) >= 0) return true;
    return words_.is(at, "am|pm|o") || (words_.is(at, "a|p") && words_.is(at + 1, ".")) ||
           ((words_.joined(at) || !words_.is_capital(at)) &&
            read_unit(words_, at).dimension != Dimension::none);
  }

  int take_day(std::size_t& at) const {
    std::size_t next = at;
    words_.take(next, "the");
    int day = words_.digits(next, 1, 2);
    if (day < 0) {
      day = read_small_number(words_, next);
    } else if (words_.joined(++next)) {
      words_.take(next, "st|nd|rd|th");
    }
    if (day < 1 || day > 31 || (words_.is_digits(next - 1) && goes_on(next))) return -1;
    at = next;
    return day;
  }

  int take_month(std::size_t& at) const {
    std::size_t next = at;
    if (words_.links(next, "-|/|.") || words_.is(next, "of") ||
        (words_.is(next, ".") && words_.is_digits(next - 1))) {
      ++next;
    }
    const int month = words_.index(next, kMonths) + 1;
    if (month > 0) at = next + 1;
    return month;
  }

  int take_year(std::size_t& at, bool may_be_short) const {
    std::size_t next = at;
    if (words_.is(next, ".") && words_[next - 1].size() <= 4 && words_.is(next - 1, kMonths))
      ++next;
    if (words_.links(next, "-|/")) {
      ++next;
    } else if (words_.take(next, ",|of")) {
      may_be_short = false;
    }
    if (words_.take(next, "'")) may_be_short = true;
    int year = words_.digits(next, may_be_short ? 2 : 4, 4);
    if (words_[next].size() == 2 && year >= 0 && !words_.is(next + 1, kMonths)) {
      year = full_year(year);
    }
    if (year < 1000 || year > 2200 || goes_on(next + 1)) return -1;
    at = next + 1;
    return year;
  }

  // "2026-03-04", "04.03.2026", "3/4/26" or "12/25"
  std::size_t read_figures(std::size_t first, std::size_t at) {
    const auto continues = [&](std::size_t mark) {
      return words_.links(mark, "-|/|.") && words_[mark] == words_[at + 1] &&
             words_.is_digits(mark - 1) && words_.is_digits(mark + 1);
    };
    if (!continues(at + 1) || continues(at - 1)) return 0;
    const int left = words_.digits(at, 1, 4);
    const int middle = words_.digits(at + 2, 1, 2);
    const bool has_year = continues(at + 3);
    const std::size_t next = at + (has_year ? 5 : 3);
    if (words_[at].size() == 4) {
      return has_year ? add_date(first, next, {left, middle, words_.digits(at + 4, 1, 2)}) : 0;
    }
    int year = has_year ? words_.digits(at + 4, 2, 4) : -1;
    if (has_year ? year < 0 || words_[at + 4].size() == 3 : !words_.is(at + 1, "/")) return 0;
    if (has_year && continues(next)) return 0;
    if (has_year && year < 100) year = full_year(year);

    const Date day_first{year, middle, left};
    const Date month_first{year, left, middle};
    const float certainty = has_year ? 1 : 0.7F;
    if (left > 12 || middle > 12 || left == middle) {
      if (has_year && left != middle) order_ = left > 12 ? Order::day_first : Order::month_first;
      return add_date(first, next, left > 12 ? day_first : month_first, certainty);
    }
    if (words_.is(at + 1, ".")) return add_date(first, next, day_first);
    const bool swap = order_ == Order::day_first;
    add_date(first, next, swap ? month_first : day_first, certainty * 0.3F);
    return add_date(first, next, swap ? day_first : month_first,
                    certainty * (order_ == Order::unknown ? 0.4F : 0.85F));
  }

  // "March 4th, 2026", "May 3 to 7, 2026" or "March 2026"
  std::size_t read_month_first(std::size_t first, std::size_t at) {
    const int month = words_.index(at++, kMonths) + 1;
    if (month == 0) return 0;
    if (words_.is(at, ".") && words_[at - 1].size() <= 4) ++at;
    if (words_.links(at, "-|/")) ++at;
    const int day = take_day(at);
    if (day < 0) {
      const int year = take_year(at, false);
      return year < 0 ? 0 : add_date(first, at, {year, month, 1}, 0.4F);
    }
    std::size_t last_first = at;
    std::size_t next = at + 1;
    const int last = words_.take(last_first, kDayLinks) ? take_day(next) : -1;
    if (std::size_t after = next; last > day && take_month(after) == 0) {
      const int year = take_year(next, false);
      add_date(first, at, {year, month, day});
      weekday_ = -1;
      return add_date(last_first, next, {year, month, last});
    }
    const int year = take_year(at, false);
    return add_date(first, at, {year, month, day});
  }

  // "the third of May", "4 Mar 26", "3-7 May 2026" or "the 13th"
  std::size_t read_day_first(std::size_t first, std::size_t at) {
    if (words_.links(at - 1, ":|.|,") && words_.is_digits(at - 2)) return 0;
    const int day = take_day(at);
    if (day < 0) return 0;
    std::size_t next = at;
    const bool is_range = words_.take(next, kDayLinks) && take_day(next) > day;
    if (!is_range) next = at;
    const int month = take_month(next);
    if (month == 0) return read_day_alone(first, at, day);
    // In "room 5 March 4" the month has a day of its own.
    if (std::size_t after = next; words_.is_digits(at - 1) && take_day(after) > 0 &&
                                  words_.digits(next, 2, 2) < 20 && !words_.is(after, kMonths)) {
      add_date(first, next, {-1, month, day}, 0.5F);
      return first + 1;
    }
    const std::size_t month_end = next;
    const int year = take_year(next, true);
    if (!is_range && year >= 0 && words_[next - 1].size() == 2 && next == month_end + 1) {
      add_date(first, next, {year, month, day}, 0.95F);
      return month_end - 1;  // It may be "May 26" after some other number.
    }
    return add_date(first, is_range ? at : next, {year, month, day});
  }

  std::size_t read_day_alone(std::size_t first, std::size_t next, int day) {
    const bool spelled = is_ordinal_word(words_, next - 1);
    if (!spelled && !words_.is(next - 1, "st|nd|rd|th")) return 0;
    if (weekday_ < 0 && !words_.is(first, "the") && !words_.is(first - 1, "on")) return 0;
    const bool has_month = words_.is(next, "of") && words_.is(next + 2, "month");
    const int shift = has_month ? words_.index(next + 1, "last this next") : -1;
    const int from = shift < 0 ? last_named_.value_or(today_) : today_;
    const Date base = date_of(from);
    const int step = looks_back(first) && !last_named_ ? -1 : 1;
    for (int tries = 0; tries < 3; ++tries) {
      const int months = base.year * 12 + base.month - 1 + (shift < 0 ? tries * step : shift - 1);
      const std::optional<int> found = day_of({months / 12, months % 12 + 1, day});
      if (shift >= 0) return add(first, next + 3, found, 1);
      if (found && (*found - from) * step >= 0)
        return add(first, next, found, spelled ? 0.6F : 0.85F);
    }
    return 0;
  }

  std::size_t read_relative(std::size_t first) {
    std::size_t at = first;
    if (words_.is(at + 1, "day")) words_.take(at, "the");
    if (words_.is(at, "day") && words_.is(at + 1, "after|before")) {
      const int side = words_.index(at + 2, "yesterday tomorrow");
      if (side >= 0) return add(first, at + 3, today_ + side * 4 - 2, 1);
    }
    if (const int near = words_.index(first, "yesterday today|tonight tomorrow|tmrw|tomorow");
        near >= 0) {
      return add(first, first + 1, today_ + near - 1, 1);
    }

    at = first;
    const int which = words_.index(at, "last|past this|coming next");
    if (which >= 0) words_.take(++at, "coming|past");
    if (which == 1 && words_.is(at, "morning|afternoon|evening"))
      return add(first, at + 1, today_, 1);
    if (which == 0 && words_.is(at, "night")) return add(first, at + 1, today_ - 1, 1);
    const int monday = today_ - weekday_of(today_);
    if (which >= 0 && words_.is(at, "weekend")) {
      return add(first, at + 1, std::max(monday + 5, today_) + (which - 1) * 7, 0.5F);
    }
    if (which >= 0 && words_.take(at, "week")) {
      const std::size_t name = words_.is(at, "on|,") ? at + 1 : at;
      const int weekday = words_.index(name, kWeekdays);
      if (weekday >= 0) return add(first, name + 1, monday + (which - 1) * 7 + weekday, 1);
      return add(first, at, today_ + (which - 1) * 7, 0.4F);
    }
    return read_weekday(first, at, words_.is(at - 1, "past") ? 0 : which);
  }

  // `which` is 0 for "last", 1 for "this", 2 for "next" and -1 for none of them.
  std::size_t read_weekday(std::size_t first, std::size_t at, int which) {
    const int weekday = words_.index(at, kWeekdays);
    if (weekday < 0) return 0;
    if (which < 0 && words_.is(at, "sat|sun|wed") && !words_.is_capital(at) &&
        !words_.is(at - 1, "on")) {
      return 0;
    }
    const int ahead = weekday - weekday_of(today_);
    std::size_t next = at + 1;
    words_.take(next, "of");
    const int week = words_.index(next, "last this next");
    if (week >= 0 && words_.is(next + 1, "week")) {
      return add(first, next + 2, today_ + ahead + (week - 1) * 7, 1);
    }
    if (which == 0 || (which < 0 && looks_back(first))) {
      return add(first, at + 1, today_ + (ahead < 0 ? ahead : ahead - 7), 0.85F);
    }
    const bool this_week = ahead > 0 || (ahead == 0 && which == 1);
    // People disagree on whether "next Friday" can be in this week.
    const bool disputed = (which == 2 && this_week) || (which < 0 && ahead == 0);
    return add(first, at + 1, today_ + ahead + (this_week ? 0 : 7), disputed ? 0.6F : 0.95F);
  }

  enum class Order : std::uint8_t { unknown, day_first, month_first };

  const Words& words_;
  const int today_;

  bool learning_ = true;
  Order order_ = Order::unknown;
  std::vector<TimeExpression> years_;  // The dates that have a year.
  std::size_t year_ = 0;               // The one of them that was last used.
  std::optional<int> last_named_;
  int weekday_ = -1;  // That stands before the date being read.
  std::vector<TimeExpression> found_;
};

}  // namespace

std::vector<TimeExpression> read_days(const Words& words, int today) {
  return DayReader(words, today).read();
}

}  // namespace offhand::english
