#include <algorithm>
#include <cstdlib>

#include "english/day_reader.h"
#include "english/holidays.h"

namespace offhand::english {
namespace {

constexpr int kMonday = 0, kFriday = 4, kSaturday = 5;

// "after next" is 2, "before last" is -2, and anything else 0.
int take_double_shift(const Words& words, std::size_t& at) {
  const int side = words.index(at, "before after");
  if (side < 0 || words.index(at + 1, "last next") != side) return 0;
  // In "the day after next Friday" the count is from that day.
  if (weekday_at(words, at + 2) >= 0 || words.is(at + 2, "week|month|year")) return 0;
  at += 2;
  return side * 4 - 2;
}

}  // namespace

// "next week", "the month after next", "April", "Q3 2026" or "2027"
std::optional<DayReader::Period> DayReader::take_period(std::size_t& at) {
  std::size_t next = at;
  words_.take(next, "the");
  const bool recurs = words_.take(next, "each|every");
  const int which = words_.index(next, kShifts);
  int shift = which < 0 ? 0 : which - 1;
  if (which >= 0 && words_.is(++next, "coming|past")) shift = words_.is(next++, "past") ? -1 : 1;
  const int unit = words_.index(next, "week|wk month quarter|qtr year|yr");
  if (unit < 0) {
    const std::optional<Period> named = take_named_period(next, shift);
    if (named) at = next;
    return named;
  }
  // "the following week" may follow some other day, and "the last week" be the last of several.
  const bool is_loose = words_.is(next - 1, "following|previous|prior|coming|upcoming|past");
  ++next;
  if (which < 0) shift = take_double_shift(words_, next);
  // "the month of May" and "the week of the fair" are not the present ones.
  if (which < 0 && words_.is(next, "of|after|before")) {
    const std::optional<Period> named =
        unit == 1 && words_.take(next, "of") ? take_named_period(next, 0) : std::nullopt;
    if (named) at = next;
    return named;
  }
  at = next;
  const float certainty = is_loose ? 0.7F : which < 0 ? 0.9F : 1;
  if (unit == 0) {
    const int monday = weekday_on_or_before(today_, kMonday) + shift * 7;
    // For some, Sunday starts a week.
    return Period{monday, monday + 7, Period::Length::week,
                  weekday_of(today_) == 6 ? certainty * 0.7F : certainty};
  }
  const int months = unit == 1 ? 1 : unit == 2 ? 3 : 12;
  const int month = (date_of(today_).month - 1) / months * months + 1 + shift * months;
  return Period{start_of_month(this_year_, month), start_of_month(this_year_, month + months),
                unit == 1 ? Period::Length::month : Period::Length::longer, certainty,
                unit == 1 && shift == 0 && (recurs || which < 0)};
}

std::optional<DayReader::Period> DayReader::take_named_period(std::size_t& at, int shift) {
  const std::size_t first = at;
  if (const int year = words_.digits(at, 4, 4); year >= 1900 && year < 2200) {
    ++at;
    return Period{start_of_month(year, 1), start_of_month(year, 13), Period::Length::longer};
  }
  int month = month_at(words_, at);
  const int months = month > 0 ? 1 : 3;
  if (month > 0) {
    ++at;
  } else {
    const int quarter = words_.is(at, "q") ? words_.digits(at + 1, 1, 1) : -1;
    if (quarter < 1 || quarter > 4) return std::nullopt;
    month = quarter * 3 - 2;
    at += 2;
  }
  // In "the first Friday in May 12 people came" and "the end of May 12" the figures are no year.
  std::size_t after = at;
  Guess year{take_year(words_, after, this_year_), 1};
  if (year.value > 0) {
    at = after;
  } else if (take_day(words_, after) > 0 && words_.is(first - 1, "of")) {
    return std::nullopt;
  } else if (shift != 0) {
    const int lead = (month - date_of(today_).month) * shift;
    year = {this_year_ + (lead > 0 ? 0 : shift), lead > 0 ? 0.6F : 0.9F};
  } else {
    year = guess_year(first, at, {-1, month + months - 1, 28});
  }
  // A company's quarters may not be the calendar's.
  return Period{start_of_month(year.value, month), start_of_month(year.value, month + months),
                months == 1 ? Period::Length::month : Period::Length::longer,
                year.certainty * (months == 1 ? 1 : 0.8F)};
}

// "the last Friday of April", "the 3rd day of March, 2026" or "the first working day next month"
std::size_t DayReader::read_nth(std::size_t first) {
  std::size_t at = first;
  words_.take(at, "the");
  int nth = take_ordinal(words_, at);
  if (nth < 0 && words_.is(at, "next") && words_.is(at + 1, "to|-")) nth = (++at, 2);
  std::size_t last = at;
  while (nth > 0 && last < at + 3 && words_.take(last, "-|to|from")) continue;
  const int from_end = words_.index(last, "last|final penultimate");
  if (from_end >= 0) {
    nth = std::max(nth, from_end + 1);
    at = last + 1;
  }
  if (nth < 1) return 0;
  const bool working = words_.take(at, "business|working|work") || words_.is(at, "weekday|workday");
  const int unit = words_.index(at, "day|weekday|workday weekend week");
  const int weekday = unit == 1 ? kSaturday : unit == 2 ? kMonday : weekday_at(words_, at);
  if (unit < 0 && weekday < 0) return 0;
  ++at;
  // "last Friday, April 3" is a date, and "the last of April" no weekday.
  std::size_t end = at;
  std::optional<Period> period;
  if (words_.take(end, "of|in") || words_.is(end, "this|next|last")) period = take_period(end);
  if (period) {
    at = end;
  } else if (unit < 0 && from_end < 0 && nth <= 5 && words_.is(first, "the") &&
             !words_.is(at, "of|in|after|before|from|following")) {
    // "the third Thursday" is most likely of this month.
    const Date date = date_of(today_);
    period = {start_of_month(date.year, date.month), start_of_month(date.year, date.month + 1),
              Period::Length::month, 0.5F, true};
  }
  if (!period || (period->length == Period::Length::week && unit != 0)) return 0;

  const auto day_in = [&](const Period& days) {
    const int step = from_end < 0 ? 1 : -1;
    const int edge = from_end < 0 ? days.first : days.next - 1;
    if (working) return working_days_after(edge - step, nth * step);
    if (weekday < 0) return edge + (nth - 1) * step;
    return (from_end < 0 ? weekday_on_or_after(edge, weekday)
                         : weekday_on_or_before(edge, weekday)) +
           (nth - 1) * 7 * step;
  };
  if (period->recurs && day_in(*period) < today_) {
    period = {period->next, months_after(period->next, 1), period->length,
              period->certainty * 0.75F};
  }
  const int day = day_in(*period);
  if (day < period->first || day >= period->next) return at;  // There is no such day.
  const bool is_vague = unit > 0 || period->length == Period::Length::week;
  if (learning_ && period->certainty == 1 && words_.digits(at - 1, 4, 4) > 0)
    years_.emplace_back(first, at, day);
  last_named_ = day;
  return add(first, at, day,
             period->certainty * (is_vague  ? 0.45F
                                  : working ? 0.85F
                                            : 1),
             Form::dated);
}

// "the end of April", "the start of next week", "mid-May", "month end" or "EOM"
std::size_t DayReader::read_edge(std::size_t first) {
  std::size_t at = first;
  words_.take(at, "the");
  const int edge = words_.index(at, "start|beginning early middle|mid late end|close|last");
  std::optional<Period> period;
  if (const int unit = words_.index(at, "eow eom eoy");
      unit >= 0 ||
      (words_.is(at, "month|year") && words_.is(at + (words_.is(at + 1, "-") ? 2 : 1), "end"))) {
    const int month = unit == 1 || words_.is(at, "month") ? date_of(today_).month : 12;
    const int day = unit == 0 ? weekday_on_or_after(today_, kFriday)
                              : start_of_month(this_year_, month + 1) - 1;
    return add(first,
               unit >= 0                ? at + 1
               : words_.is(at + 1, "-") ? at + 3
                                        : at + 2,
               day, unit == 0 ? 0.65F : 0.85F);
  }
  if (edge < 0) return 0;
  const bool has_of = words_.is(++at, "of");
  if (!has_of && words_.is(at - 1, "last|close|start")) return 0;
  words_.take(at, "of|-|in");
  if (std::size_t day = at + 1;
      month_at(words_, at) > 0 && take_day(words_, day) > 0 && words_.is_digits(at + 1)) {
    return 0;  // "End - May 3"
  }
  if (words_.digits(at, 4, 4) > 0 && (!has_of || words_.links(at + 1, "-|/|."))) return 0;
  period = take_period(at);
  if (!period) return 0;
  const bool is_week = period->length == Period::Length::week;
  const int length = is_week ? kFriday : period->next - period->first - 1;
  int day = period->first + length * edge / 4;
  if (is_week && edge == 4 && day < today_ && period->next > today_) day = period->next - 1;
  if (edge == 0 && period->recurs && day < today_) day = period->next;
  const float certainty = edge % 4 != 0 ? 0.35F : is_week ? 0.6F : edge == 0 ? 0.7F : 0.9F;
  return add(first, at, day, certainty * period->certainty);
}

// "Christmas Eve", "last Easter" or "Thanksgiving 2027"
std::size_t DayReader::read_holiday(std::size_t first) {
  std::size_t at = first;
  const int which = words_.index(at, "last this next");
  if (which >= 0) ++at;
  const std::optional<Holiday> holiday = take_holiday(words_, at);
  if (!holiday) return 0;
  // Other calendars have their own.
  const float certainty =
      words_.is(first - 1, "orthodox|chinese|lunar|jewish|islamic|persian|greek|russian")
          ? 0.1F
          : holiday->certainty;
  if (std::size_t end = at; words_.digits(at, 1, 2) < 0 && !words_.links(at + 2, "-|/")) {
    if (const int year = take_year(words_, end, this_year_); year > 0)
      return add(first, end, holiday->day_in(year), certainty, Form::dated);
  }
  const int this_years = holiday->day_in(this_year_);
  if (which < 0 && !years_.empty()) {
    const Guess year = guess_year(first, at, date_of(this_years));
    return add(first, at, holiday->day_in(year.value), certainty * year.certainty);
  }
  const bool looks_back = which == 0 || (which < 0 && tense_before(words_, first) == Tense::past);
  const int year = looks_back ? this_year_ - (this_years < today_ ? 0 : 1)
                              : this_year_ + (this_years < today_ + (which == 2 ? 1 : 0) ? 1 : 0);
  const int day = holiday->day_in(year);
  const bool is_disputed =
      which == 2 ? year == this_year_ : which != 0 && std::abs(day - today_) > 305;
  return add(first, at, day, certainty * (is_disputed ? 0.65F : 0.9F));
}

// "tomorrow", "this evening", "last night" or "next weekend"
std::size_t DayReader::read_near_day(std::size_t first) {
  std::size_t at = first;
  const int near = take_phrase(words_, at,
                               "yesterday|yday|lastnight today|tonight|tonite|tdy|thismorning|"
                               "thisday|thisafternoon|thisevening|eod|cob|endofday|endoftheday "
                               "tomorrow|tomorow|tommorow|tommorrow|tmrw|tmr|tmw|tomoz overmorrow");
  if (near >= 0) {
    if (!words_.is(first, "eod|cob|end")) return add(first, at, today_ + near - 1, 1);
    // "EOD" is today's only if no other day is beside it.
    const bool is_alone = (found_.empty() || found_.back().next + 3 < first) &&
                          (!words_.is_letters(at) || words_.is(at, "please|thanks|if|or|and|so")) &&
                          !words_.is_digits(at);
    return is_alone ? add(first, at, today_, 0.85F) : 0;
  }
  words_.take(at, "the");
  int which = words_.index(at, kShifts);
  if (which >= 0 && words_.is(++at, "coming|past")) which = words_.is(at++, "past") ? 0 : 1;
  if (words_.is(at - 1, "coming|upcoming")) which = 1;
  if (words_.take(at, "day|night")) {
    const int shift = take_double_shift(words_, at);
    return shift == 0 ? 0 : add(first, at, today_ + shift, 0.8F);
  }
  if (at == first || take_phrase(words_, at, "weekend|wkend") < 0) return 0;
  const int shift = which < 0 ? take_double_shift(words_, at) : which - 1;
  const int saturday = weekday_on_or_before(today_, kMonday) + kSaturday + shift * 7;
  return add(first, at, shift == 0 ? std::max(saturday, today_) : saturday, 0.5F);
}

// "next week on Friday", or a whole period, which says little about the day.
std::size_t DayReader::read_period(std::size_t first) {
  std::size_t at = first;
  const bool is_month = month_at(words_, first) > 0 && words_.is(first - 1, "in");
  const bool is_shifted = words_.is(first, kShifts) || words_.is(first + 1, "after|before") ||
                          words_.is(first + 2, "after|before");
  if ((!is_month && !is_shifted) || words_.is_digits(first) || words_.is_digits(first + 1))
    return 0;
  const std::optional<Period> period = take_period(at);
  if (!period) return 0;
  // In "next March 4" the month has a day.
  if (std::size_t day = at; month_at(words_, at - 1) > 0 && take_day(words_, day) > 0) {
    const int found = period->first + take_day(words_, at) - 1;
    return found < period->next ? add(first, at, found, period->certainty, Form::dated) : 0;
  }
  std::size_t name = at;
  if (words_.is(name, "'") && words_.is(name + 1, "s")) name += 2;
  words_.take(name, ",");
  words_.take(name, "on");
  if (period->length == Period::Length::week) {
    const int weekday = weekday_at(words_, name);
    if (weekday >= 0) return add(first, name + 1, period->first + weekday, period->certainty);
    return add(first, at, period->first + weekday_of(today_), 0.4F);
  }
  // "next year on June 5"
  if (period->next - period->first > 360) {
    std::size_t end = name;
    int day = take_day(words_, end);
    const int month = take_month(words_, end);
    if (day < 0) day = take_day(words_, end);
    if (month > 0 && day > 0)
      return add_date(first, end, {date_of(period->first).year, month, day});
  }
  const int day = period->length == Period::Length::month ? take_day(words_, name) : -1;
  if (day > 0 && !words_.is_digits(name - 1) && period->first + day <= period->next)
    return add(first, name, period->first + day - 1, period->certainty, Form::dated);
  return add(first, at, period->first, kPartial);
}

// "Friday", "last Friday", "Friday of next week" or "the Friday after next"
std::size_t DayReader::read_weekday(std::size_t first) {
  std::size_t at = first;
  int which = words_.index(at, kShifts);
  if (which >= 0 && words_.is(++at, "coming|past")) ++at;
  const int weekday = weekday_at(words_, at);
  if (weekday < 0) return 0;
  if (which < 0 && words_.size() > 2 && words_.is(at, "sat|sun|wed") && !words_.is_capital(at) &&
      !words_.is(at - 1, "on|by|until|till|for") && !words_.is_digits(at + 1) &&
      !words_.is(at + 1, "morning|afternoon|evening|night")) {
    return 0;
  }
  const bool is_plain = words_.is(at - 1, "coming|upcoming|past");  // Nobody disputes these.
  if (is_plain) which = words_.is(at - 1, "past") ? 0 : 2;
  const int coming = weekday_on_or_after(today_ + 1, weekday);
  const int latest = weekday_on_or_before(today_ - 1, weekday);
  const int monday = weekday_on_or_before(today_, kMonday);

  std::size_t next = ++at;
  words_.take(next, "morning|afternoon|evening|night");
  words_.take(next, "of|in|from|,");
  if (words_.is(next, "the") || words_.is(next, kShifts)) {
    const std::optional<Period> week = take_period(next);
    if (week && week->length == Period::Length::week)
      return add(first, next, week->first + weekday, week->certainty);
  }
  if (const int shift = take_double_shift(words_, at))
    return add(first, at, shift > 0 ? coming + 7 : latest - 7, 0.65F);
  if (which < 0 && words_.is(at, "last|next") && !words_.is_letters(at + 1))
    which = words_.index(at++, kShifts);

  // "the following Monday" follows the day before it in the text.
  if (words_.is(first, "following|previous|prior") && !found_.empty()) {
    const int from = found_.back().value;
    return add(first, at, weekday_on_or_after(which == 0 ? from - 7 : from + 1, weekday),
               std::min(found_.back().certainty, 0.7F));
  }
  // People disagree on whether "next Friday" and "last Monday" can be in this week.
  if (which == 0) return add(first, at, latest, latest >= monday && !is_plain ? 0.6F : 0.92F);
  if (which == 2) {
    const bool is_disputed = coming < monday + 7 && !is_plain;
    return add(first, at, is_disputed ? coming + 7 : coming, is_disputed ? 0.55F : 0.9F);
  }
  const bool is_today = weekday == weekday_of(today_);
  const Tense tense = tense_before(words_, first);
  // "Friday was wet" or "on Friday we went"
  const bool looks_back = tense == Tense::past ||
                          (tense != Tense::future &&
                           (words_.is(at, "was") || (words_.is(at, "i|we|he|she|they") &&
                                                     tense_before(words_, at + 2) == Tense::past)));
  if (which == 1) {
    const bool is_gone = latest >= monday;
    return add(first, at,
               is_today                ? today_
               : is_gone && looks_back ? latest
                                       : coming,
               is_gone || is_today ? 0.65F : 0.95F);
  }
  // It may be in the week of another date.
  const bool is_elsewhere = last_named_ && std::abs(*last_named_ - today_) > 7;
  return add(first, at, looks_back ? latest : coming,
             is_today || is_elsewhere                ? 0.6F
             : looks_back || tense == Tense::unclear ? 0.75F
                                                     : 0.9F,
             Form::weekday);
}

// A bare weekday takes its week from a date that it repeats, or from the other end of its range.
void DayReader::settle_weekdays() {
  const auto settle = [&](TimeExpression& day, const TimeExpression& other) {
    const bool follows = other.first < day.first;
    const std::size_t from = follows ? other.next : day.next,
                      to = follows ? day.first : other.first;
    if (day.form != Form::weekday || to < from || to - from > 8) return;
    const int weekday = weekday_of(day.value);
    if (is_moved_to(words_, to)) {
      // It may be brought forward in the same week, or put off to the next.
      if (follows) day.certainty = std::min(day.certainty, day.value > other.value ? 0.9F : 0.65F);
      return;
    }
    const bool is_range =
        words_.is(to - 1, kRangeLinks) ||
        (to == from + 1 && words_.is(from, "and|or") && other.form == Form::other);
    if (is_range && (follows || other.form != Form::weekday)) {
      // In "Monday to next Friday" only the end is in the next week.
      if (!follows && !words_.is(other.next - 1, "week") && other.form != Form::dated) return;
      day.value = follows ? weekday_on_or_after(other.value + 1, weekday)
                          : weekday_on_or_before(other.value - 1, weekday);
      day.certainty = std::min(other.certainty, 0.85F);
    } else if (other.form == Form::dated && weekday_of(other.value) == weekday) {
      day.value = other.value;
      day.certainty = other.certainty * 0.9F;
    }
  };
  for (std::size_t i = 1; i < found_.size(); ++i) {
    settle(found_[i - 1], found_[i]);
    settle(found_[i], found_[i - 1]);
  }
}

}  // namespace offhand::english
