#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

// The Gregorian calendar. A day is a count from 1970-01-01.
namespace offhand {

inline constexpr int kSecondsPerDay = 86400;

struct Date {
  int year, month, day;
};

// Nothing if there is no such date in the years 1 to 9999.
std::optional<int> day_of(Date date);
Date date_of(int day);
// Monday is 0.
int weekday_of(int day);
int weekday_on_or_after(int day, int weekday);
int weekday_on_or_before(int day, int weekday);
// A month outside 1 to 12 lies in an earlier or later year.
int start_of_month(int year, int month);
// The same day of a later or earlier month, or else that month's last.
int months_after(int day, int months);
// Counts Monday to Friday, forwards or backwards. It knows no holidays.
int working_days_after(int day, int count);

// What a clock on the wall shows, and how far that is ahead of UTC.
struct Moment {
  int day = 0;
  int second = 0;  // Of the day.
  int offset_minutes = 0;

  [[nodiscard]] Moment after(std::int64_t seconds) const;
};

// Reads ISO 8601 with an offset, such as "2026-03-04T09:30:00+01:00". Seconds are optional.
std::optional<Moment> parse_moment(std::string_view text);

// Each of these letters in `layout` becomes two digits: C (century), Y, M, D, h, m, s, and I for
// the hour of a twelve-hour clock. P is AM or PM, and Z the offset. A last U writes the moment in
// UTC.
std::string write_moment(Moment moment, std::string_view layout);

}  // namespace offhand
