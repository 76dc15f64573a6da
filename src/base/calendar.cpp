#include "base/calendar.h"

#include <algorithm>
#include <cstdlib>

namespace offhand {
namespace {

constexpr int kDaysBefore1970 = 719162;

int start_of_year(int year) {
  const int past = year - 1;
  return past * 365 + past / 4 - past / 100 + past / 400 - kDaysBefore1970;
}

int days_in(int year, int month) {
  if (month == 2) return start_of_year(year + 1) - start_of_year(year) - 337;
  return 30 + (month + month / 8) % 2;
}

// Takes two digits below `limit` from the front of `text`, after one of `marks` if there are any.
int take_pair(std::string_view& text, std::string_view marks, int limit = 100) {
  const std::size_t at = marks.empty() ? 0 : 1;
  if (text.size() < at + 2 || (at == 1 && marks.find(text[0]) == marks.npos)) return -1;
  const unsigned tens = text[at] - '0', ones = text[at + 1] - '0';
  const int value = static_cast<int>(tens * 10 + ones);
  if (tens > 9 || ones > 9 || value >= limit) return -1;
  text.remove_prefix(at + 2);
  return value;
}

void append_pair(std::string& text, int value) {
  text += static_cast<char>('0' + value / 10 % 10);
  text += static_cast<char>('0' + value % 10);
}

}  // namespace

std::optional<int> day_of(Date date) {
  if (date.year < 1 || date.year > 9999 || date.month < 1 || date.month > 12 || date.day < 1 ||
      date.day > days_in(date.year, date.month)) {
    return std::nullopt;
  }
  int day = start_of_year(date.year) + date.day - 1;
  for (int month = 1; month < date.month; ++month) day += days_in(date.year, month);
  return day;
}

Date date_of(int day) {
  Date date{(day + kDaysBefore1970) / 366 + 1, 1, 0};
  while (start_of_year(date.year + 1) <= day) ++date.year;
  date.day = day - start_of_year(date.year) + 1;
  while (date.day > days_in(date.year, date.month)) date.day -= days_in(date.year, date.month++);
  return date;
}

int weekday_of(int day) {
  return (day % 7 + 10) % 7;
}

int weekday_on_or_after(int day, int weekday) {
  return day + (weekday - weekday_of(day) + 7) % 7;
}

int weekday_on_or_before(int day, int weekday) {
  return weekday_on_or_after(day - 6, weekday);
}

int start_of_month(int year, int month) {
  const int months = std::clamp(year * 12 + month - 1, 12, 9999 * 12 + 11);
  return day_of({months / 12, months % 12 + 1, 1}).value_or(0);
}

int months_after(int day, int months) {
  const Date date = date_of(day);
  return std::min(start_of_month(date.year, date.month + months) + date.day,
                  start_of_month(date.year, date.month + months + 1)) -
         1;
}

int working_days_after(int day, int count) {
  const int step = count < 0 ? -1 : 1;
  const int weeks = (count - step) / 5;
  day += weeks * 7;
  for (count -= weeks * 5; count != 0;) {
    day += step;
    if (weekday_of(day) < 5) count -= step;
  }
  return day;
}

Moment Moment::after(std::int64_t seconds) const {
  const std::int64_t total = second + seconds;
  const int rest = static_cast<int>((total % kSecondsPerDay + kSecondsPerDay) % kSecondsPerDay);
  return {day + static_cast<int>((total - rest) / kSecondsPerDay), rest, offset_minutes};
}

std::optional<Moment> parse_moment(std::string_view text) {
  const int century = take_pair(text, "");
  const int year = take_pair(text, "");
  const int month = take_pair(text, "-");
  const std::optional<int> day = day_of({century * 100 + year, month, take_pair(text, "-")});
  const int hour = take_pair(text, "Tt ", 24);
  const int minute = take_pair(text, ":", 60);
  if (!day || year < 0 || hour < 0 || minute < 0) return std::nullopt;
  Moment moment{*day, hour * 3600 + minute * 60 + std::max(take_pair(text, ":", 60), 0)};
  if (text.starts_with('.')) {
    text.remove_prefix(std::min(text.find_first_not_of("0123456789", 1), text.size()));
  }
  if (text == "Z" || text == "z") return moment;
  const int sign = text.starts_with('-') ? -1 : 1;
  const int hours = take_pair(text, "+-", 24);
  const int minutes = text.empty() ? 0 : take_pair(text, text[0] == ':' ? ":" : "", 60);
  if (hours < 0 || minutes < 0 || !text.empty()) return std::nullopt;
  moment.offset_minutes = sign * (hours * 60 + minutes);
  return moment;
}

std::string write_moment(Moment moment, std::string_view layout) {
  if (layout.ends_with('U')) {
    moment = moment.after(std::int64_t{-60} * moment.offset_minutes);
    moment.offset_minutes = 0;
  }
  const Date date = date_of(moment.day);
  const int hour = moment.second / 3600;
  const int pairs[] = {
      date.year / 100,         date.year,         date.month, date.day, hour, (hour + 11) % 12 + 1,
      moment.second / 60 % 60, moment.second % 60};
  std::string text;
  for (const char letter : layout) {
    if (const std::size_t pair = std::string_view("CYMDhIms").find(letter); pair != layout.npos) {
      append_pair(text, pairs[pair]);
    } else if (letter == 'P') {
      text += hour < 12 ? "AM" : "PM";
    } else if (letter == 'Z' && moment.offset_minutes != 0) {
      text += moment.offset_minutes < 0 ? '-' : '+';
      append_pair(text, std::abs(moment.offset_minutes) / 60);
      text += ':';
      append_pair(text, std::abs(moment.offset_minutes) % 60);
    } else {
      text += letter == 'U' ? 'Z' : letter;
    }
  }
  return text;
}

}  // namespace offhand
