#include <algorithm>
#include <cstdlib>

#include "english/day_reader.h"
#include "english/number_words.h"

namespace offhand::english {
namespace {

constexpr const char* kDayLinks = "-|to|through|thru|until|till|and|or|&";
// A date with no year may be this far on the unexpected side of today.
constexpr int kDaysOfGrace = 60;
// Beyond this many days, the same date on the other side of today is about as near.
constexpr int kDaysInSight = 210;

}  // namespace

Task<std::vector<TimeExpression>> DayReader::read() {
  for (const bool learning : {true, false}) {
    learning_ = learning;
    found_.clear();
    last_named_.reset();
    for (std::size_t at = 0; at < words_.size(); at = std::max(read_at(at), at + 1))
      co_await Pause{};
  }
  settle_weekdays();
  co_return std::move(found_);
}

std::size_t DayReader::read_at(std::size_t first) {
  if (!words_.is_letters(first) && !words_.is_digits(first)) return 0;
  if (learning_ && words_.is(first - 1, "in") && words_.digits(first, 4, 4) / 200 == 10) {
    years_.emplace_back(first, first + 1, start_of_month(words_.digits(first, 4, 4), 7));
  }
  weekday_ = -1;
  if (const std::size_t next = read_nth(first)) return next;
  std::size_t at = words_.is(first, "this|next|last") ? first + 1 : first;
  weekday_ = weekday_at(words_, at);
  if (weekday_ < 0) {
    at = first;
  } else {
    words_.take(++at, ".");
    words_.take(at, ",|-|(");
  }
  for (const auto reader : {&DayReader::read_figures, &DayReader::read_year_first,
                            &DayReader::read_month_first, &DayReader::read_day_first}) {
    if (const std::size_t next = (this->*reader)(first, at)) return next;
  }
  if (learning_) return 0;
  weekday_ = -1;
  for (const auto reader :
       {&DayReader::read_holiday, &DayReader::read_edge, &DayReader::read_near_day,
        &DayReader::read_weekday, &DayReader::read_period}) {
    if (const std::size_t next = (this->*reader)(first)) return next;
  }
  return 0;
}

std::size_t DayReader::add(std::size_t first, std::size_t next, int day, float certainty,
                           Form form) {
  found_.emplace_back(first, next, day, certainty).form = form;
  return next;
}

std::size_t DayReader::add_date(std::size_t first, std::size_t next, Date date, float certainty) {
  const bool has_year = date.year >= 0;
  const bool is_aside =
      words_.has("born|birth|birthdate|dob|founded", first < 4 ? 0 : first - 4, first);
  if (!has_year) {
    const Guess year = guess_year(first, next, date);
    date.year = year.value;
    certainty *= year.certainty;
  } else if (is_aside && date.year > this_year_ && words_[next - 1].size() == 2 &&
             words_[first].size() != 4) {
    date.year -= 100;
  }
  const std::optional<int> day = day_of(date);
  if (!day) return 0;
  if (learning_ && has_year && !is_aside) years_.emplace_back(first, next, *day);
  std::size_t end = next;
  const int after = weekday_ < 0 ? take_weekday_after(end) : -1;
  if (after == weekday_of(*day) || (after >= 0 && words_.is(next, "("))) next = end;
  const int weekday = std::max(weekday_, after);
  if (weekday >= 0 && weekday != weekday_of(*day)) certainty *= 0.45F;
  if (certainty > 0.4F) last_named_ = day;
  return add(first, next, *day, certainty, Form::dated);
}

// "July 18, Fri" or "18/07 (Friday)", unless the weekday starts a date of its own.
int DayReader::take_weekday_after(std::size_t& at) const {
  std::size_t next = at;
  const bool bracketed = words_.is(next, "(");
  words_.take(next, ",|(");
  const int weekday = weekday_at(words_, next);
  if (weekday < 0 || starts_line(words_, next++)) return -1;
  std::size_t own = words_.is(next, ",|.") ? next + 1 : next;
  if (bracketed ? !words_.take(next, ")") : month_at(words_, own) > 0 || take_day(words_, own) > 0)
    return -1;
  at = next;
  return weekday;
}

DayReader::Guess DayReader::guess_year(std::size_t first, std::size_t next, Date date) {
  // The end of a range comes after its start.
  if (!found_.empty() && !found_.back().order_is_guessed && found_.back().form == Form::dated &&
      found_.back().next + 1 == first && words_.is(first - 1, kRangeLinks) &&
      !is_moved_to(words_, first)) {
    const TimeExpression& start = found_.back();
    date.year = date_of(start.value).year;
    return {date.year + (day_of(date) < start.value - 31 ? 1 : 0),
            std::min(start.certainty, 0.95F)};
  }
  if (!learning_ && !years_.empty()) return year_from_text(first, next, date);
  const Tense tense = words_.is(first, "last") ? Tense::past : tense_before(words_, first);
  const int earliest = today_ - (tense == Tense::past     ? 365 - kDaysOfGrace
                                 : tense == Tense::future ? 0
                                                          : kDaysOfGrace);
  Guess likeliest{-1, 0};
  int by_weekday = -1;
  for (date.year = this_year_ - 1; date.year <= this_year_ + 4; ++date.year) {
    const std::optional<int> day = day_of(date);
    if (!day) continue;
    if (weekday_of(*day) == weekday_ && std::abs(*day - today_) < 366) by_weekday = date.year;
    if (likeliest.value >= 0 || *day < earliest) continue;
    const int lead = tense == Tense::past ? today_ - *day : *day - today_;
    likeliest = {date.year, lead < 0 ? 0.65F : lead > kDaysInSight ? 0.7F : 0.9F};
  }
  if (by_weekday < 0) return likeliest;
  return {by_weekday, by_weekday == likeliest.value ? 0.97F : 0.7F};
}

// The nearest year in the text.
DayReader::Guess DayReader::year_from_text(std::size_t first, std::size_t next, Date date) {
  while (year_ + 1 < years_.size() && years_[year_].next + years_[year_ + 1].first < first + next)
    ++year_;
  const TimeExpression& other = years_[year_];
  date.year = date_of(other.value).year;
  const bool follows = other.first < first;
  const bool is_beside = follows ? first < other.next + 5 : other.first < next + 5;
  const int lead = day_of(date).value_or(other.value) - other.value;
  // A range may cross the new year, and so may an order and its delivery.
  if (follows && lead < (is_beside ? -200 : -270)) return {date.year + 1, is_beside ? 0.9F : 0.7F};
  if (!follows && is_beside && lead > 200) return {date.year - 1, 0.9F};
  return {date.year, is_beside || std::abs(date.year - this_year_) <= 1 ? 0.9F : 0.7F};
}

// The year of "Mar 4 10:00:00 PST 2026" or "March 4 at 5pm, 2027", or -1.
int DayReader::year_after_clock(std::size_t at) const {
  words_.take(at, ",|at");
  if (words_.digits(at, 1, 2) < 0 || !words_.is(at + 1, ":|am|pm")) return -1;
  ++at;
  while (words_.links(at, ":|.") && words_.is_digits(at + 1)) at += 2;
  words_.take(at, "am|pm");
  take_zone(words_, at, 0, true);
  words_.take(at, ",");
  const int year = words_.digits(at, 4, 4);
  const bool stands_alone = !starts_line(words_, at) &&
                            (!words_.is_capital(at + 1) || starts_line(words_, at + 1)) &&
                            !words_.links(at + 1, "-|/") && !number_goes_on(words_, at + 1);
  return stands_alone && year >= 1970 && year < this_year_ + 20 ? year : -1;
}

// "2020/Sep/23" or "2020, 23 September"
std::size_t DayReader::read_year_first(std::size_t first, std::size_t at) {
  const int year = words_.digits(at++, 4, 4);
  if (year < 1900 || year > 2200) return 0;
  const bool is_linked = words_.links(at, "-|/|.") || words_.joined(at + 1) == words_.joined(at);
  words_.take(at, "-|/|.|,");
  if (starts_line(words_, at)) return 0;
  int day = take_day(words_, at);
  const int month = take_month(words_, at);
  if (month < 0) return 0;
  if (day < 0) {
    words_.take(at, "-|/|.");
    day = take_day(words_, at);
  }
  // With a year of its own, the date follows some other number.
  if (std::size_t after = at; take_year(words_, after, this_year_) > 0) return 0;
  if (day < 0)
    return words_[at - 1] == "may" || month_at(words_, at - 1) < 0
               ? 0
               : add_date(first, at, {year, month, 1}, 0.4F);
  return add_date(first, at, {year, month, day},
                  is_linked || std::abs(year - this_year_) < 10 ? 0.95F : 0.6F);
}

// "March 4th, 2026", "May 3 to 7, 2026" or "March 2026"
std::size_t DayReader::read_month_first(std::size_t first, std::size_t at) {
  const int month = month_at(words_, at++);
  if (month < 0) return 0;
  if (std::size_t next = at; words_.is_letters(at) || words_.digits(at, 1, 2) < 0) {
    // Two figures after a dash are a day, as in "May-26".
    const int year = words_.digits(at + 1, 1, 2) < 0 || words_.is(at, "'")
                         ? take_year(words_, next, this_year_)
                         : -1;
    if (year > 0 && !words_.is(next - 1, "twenty"))
      return add_date(first, next, {year, month, 1}, 0.4F);
  }
  if (words_.is(at, ".") && words_[at - 1].size() <= 4) ++at;
  if (words_.links(at, "-") || words_.is(at, "/") || (words_.is(at, "-") && words_.is(at + 2, "-")))
    ++at;
  const int day = take_day(words_, at);
  if (day < 0) {
    const int year = take_year(words_, at, this_year_);  // "May 97"
    return year < 0 ? 0 : add_date(first, at, {year, month, 1}, 0.4F);
  }
  std::size_t last_first = at;
  std::size_t next = at + 1;
  const bool is_range = !words_.links(at - 2, "-") && words_.take(last_first, kDayLinks);
  const int last = is_range ? take_day(words_, next) : -1;
  // In "May 3 - 9 to 11am" the figures are hours.
  const bool has_hours = words_.is(next, kRangeLinks) && number_goes_on(words_, next + 2);
  if (std::size_t after = next; last > day && !has_hours && take_month(words_, after) < 0) {
    const int year = take_year(words_, next, this_year_);
    add_date(first, at, {year, month, day});
    weekday_ = -1;
    return add_date(last_first, next, {year, month, last});
  }
  const int year = take_year(words_, at, this_year_);
  const bool is_loose = year > 0 && words_[at - 1].size() == 2 && !words_.joined(at - 1);
  return add_date(first, at, {year < 0 ? year_after_clock(at) : year, month, day},
                  is_loose ? 0.7F : 1);
}

// "the third of May", "4 Mar 26", "3-7 May 2026" or "the 13th"
std::size_t DayReader::read_day_first(std::size_t first, std::size_t at) {
  if (words_.links(at - 1, ":|.|,") && words_.is_digits(at - 2)) return 0;
  const int day = take_day(words_, at);
  if (day < 0) return 0;
  std::size_t next = at;
  int last = -1;
  if (words_.take(next, kDayLinks)) {
    if (weekday_at(words_, next) >= 0) words_.take(++next, ",");
    last = take_day(words_, next);
  }
  // "the 30th to the 2nd of June" starts in May.
  const bool is_range = last > day || (last > 0 && day > last + 14);
  if (!is_range) next = at;
  const int month =
      starts_line(words_, next) && month_at(words_, next) > 0 && words_.digits(next + 1, 1, 2) > 0
          ? -1
          : take_month(words_, next);
  if (month < 0) return read_day_alone(first, at, day);
  // In "room 5 March 4" the month has a day of its own.
  if (std::size_t after = next; words_.is_digits(at - 1) && !starts_line(words_, next) &&
                                take_day(words_, after) > 0 && month_at(words_, after) < 0 &&
                                !words_.is(after, kRangeLinks)) {
    const bool has_year = take_year(words_, after, this_year_) > 0;
    if (has_year) return 0;
    if (words_.digits(next, 2, 2) < 0 || words_.is(next + 1, "st|nd|rd|th")) {
      add_date(first, next, {-1, month, day}, 0.5F);
      return first + 1;
    }
  }
  const std::size_t month_end = next;
  int year = take_year(words_, next, this_year_, true);
  if (!is_range && year >= 0 && words_[next - 1].size() == 2 && next == month_end + 1 &&
      !words_.joined(month_end)) {
    add_date(first, next, {year, month, day}, std::abs(year - this_year_) <= 5 ? 0.95F : 0.75F);
    return month_end - 1;  // It may be "May 26" after some other number.
  }
  if (year < 0) year = year_after_clock(next);
  if (!is_range) return add_date(first, next, {year, month, day});
  if (last > day) return add_date(first, at, {year, month, day});
  return add_date(first, at, {month == 1 && year > 0 ? year - 1 : year, (month + 10) % 12 + 1, day},
                  0.8F);
}

// "the 13th", "the 13th of next month" or "Mon 13"
std::size_t DayReader::read_day_alone(std::size_t first, std::size_t next, int day) {
  if (learning_) return 0;
  const bool spelled = is_ordinal_word(words_, next - 1);
  const bool is_ordinal = spelled || words_.is(next - 1, "st|nd|rd|th");
  if (std::size_t end = next; words_.take(end, "of") || is_ordinal) {
    const std::optional<Period> month = take_period(end);
    if (month && month->length == Period::Length::month) {
      int found = month->first + day - 1;
      if (month->recurs && found < today_) found = month->next + day - 1;
      if (date_of(found).day != day) return 0;
      const bool fits = weekday_ < 0 || weekday_ == weekday_of(found);
      return add(first, end, found, month->certainty * (fits ? 1 : 0.45F), Form::dated);
    }
  }
  // In "the third Thursday" and "the second week" it counts something else.
  if (weekday_at(words_, next) >= 0 ||
      words_.is(next, "week|weekend|month|quarter|half|floor|time"))
    return 0;
  const bool is_cued =
      is_ordinal ? weekday_ >= 0 || words_.is(first, "the") ||
                       words_.is(first - 1, "on|by|until|till|from|due|before|after")
                 : words_.is_digits(next - 1) && !words_.is(next, kDayLinks) &&
                       !words_.links(next, "/|:") &&
                       (weekday_ >= 0 || (words_.is(first, "the") && words_.is(first - 1, "on")));
  if (!is_cued) return 0;

  const int from = last_named_.value_or(today_);
  const Date base = date_of(from);
  const int step = tense_before(words_, first) == Tense::past && !last_named_ ? -1 : 1;
  std::optional<int> nearest;
  // With a weekday, the months on the expected side come before those on the other.
  for (const int months : {0, 1, 2, -1, 3, -2, 4, 5, 6}) {
    const int found = start_of_month(base.year, base.month + months * step) + day - 1;
    if (date_of(found).day != day) continue;
    const int lead = (found - from) * step;
    if (!nearest && lead >= 0) nearest = found;
    if (weekday_of(found) != weekday_) continue;
    // "Friday 9" is more often an hour.
    if (!is_ordinal && day <= 12 && found != nearest) return 0;
    const float certainty = found == nearest ? 0.95F : std::abs(lead) < 62 ? 0.6F : 0.4F;
    return add(first, next, found, is_ordinal ? certainty : certainty * 0.75F, Form::dated);
  }
  if (!nearest || (weekday_ >= 0 && !is_ordinal)) return 0;
  const bool is_far = std::abs(*nearest - from) > 21;
  const float certainty = spelled || !is_ordinal ? 0.6F : is_far ? 0.7F : 0.85F;
  return add(first, next, *nearest, weekday_ >= 0 ? kPartial : certainty);
}

Task<std::vector<TimeExpression>> read_days(const Words& words, int today, DateOrder order) {
  DayReader reader(words, today, order);
  co_return co_await reader.read();
}

}  // namespace offhand::english
