#include "english/holidays.h"

#include <cstdint>

#include "base/calendar.h"
#include "english/date_words.h"

namespace offhand::english {
namespace {

constexpr const char* kHolidayNames =
    "newyearsday|newyearday|newyears newyearseve|newyeareve|nye|hogmanay australiaday "
    "groundhogday valentines|valentineday stpatricks|saintpatricks|stpaddys aprilfools earthday "
    "anzacday mayday cincodemayo juneteenth canadaday independenceday bastilleday halloween "
    "allsaintsday bonfirenight|guyfawkesnight veteransday|remembranceday|armisticeday "
    "christmaseve|xmaseve christmas|xmas boxingday "
    "mlkday|mlkjrday|martinlutherkingday|martinlutherkingjrday presidentsday mothersday "
    "memorialday fathersday laborday labourday columbusday|indigenouspeoplesday "
    "canadianthanksgiving thanksgiving blackfriday cybermonday "
    "mardigras|shrovetuesday|pancakeday|fattuesday ashwednesday motheringsunday palmsunday "
    "maundythursday goodfriday holysaturday|eastersaturday easter|eastersunday eastermonday "
    "ascensionday pentecost|whitsunday|whitsun whitmonday";

// In the order of the names: the month, day, weekday, days after, and tenths of doubt.
constexpr std::int8_t kHolidayRules[][5] = {
    {1, 1, -1},      {12, 31, -1},      {1, 26, -1},    {2, 2, -1},       {2, 14, -1},
    {3, 17, -1},     {4, 1, -1},        {4, 22, -1},    {4, 25, -1},      {5, 1, -1},
    {5, 5, -1},      {6, 19, -1},       {7, 1, -1},     {7, 4, -1, 0, 2}, {7, 14, -1},
    {10, 31, -1},    {11, 1, -1},       {11, 5, -1},    {11, 11, -1},     {12, 24, -1},
    {12, 25, -1},    {12, 26, -1},      {1, 15, 0},     {2, 15, 0},       {5, 8, 6, 0, 3},
    {5, 25, 0},      {6, 15, 6, 0, 2},  {9, 1, 0},      {9, 1, 0, 0, 5},  {10, 8, 0},
    {10, 8, 0},      {11, 22, 3, 0, 1}, {11, 22, 3, 1}, {11, 22, 3, 4},   {0, 0, -1, -47},
    {0, 0, -1, -46}, {0, 0, -1, -21},   {0, 0, -1, -7}, {0, 0, -1, -3},   {0, 0, -1, -2},
    {0, 0, -1, -1},  {0, 0, -1},        {0, 0, -1, 1},  {0, 0, -1, 39},   {0, 0, -1, 49},
    {0, 0, -1, 50}};

// The Western churches' date: the Sunday after the full moon of the Gregorian tables.
int easter_in(int year) {
  const int golden = year % 19, century = year / 100;
  int moon = (century - century / 4 - (8 * century + 13) / 25 + 19 * golden + 15) % 30;
  if (moon == 29 || (moon == 28 && golden > 10)) --moon;
  return weekday_on_or_after(start_of_month(year, 3) + 21 + moon, 6);
}

}  // namespace

int Holiday::day_in(int year) const {
  const int start = month == 0 ? easter_in(year) : start_of_month(year, month) + day - 1;
  return (weekday < 0 ? start : weekday_on_or_after(start, weekday)) + days_after;
}

std::optional<Holiday> take_holiday(const Words& words, std::size_t& at) {
  const int index = take_phrase(words, at, kHolidayNames);
  if (index < 0) return std::nullopt;
  words.take(at, "day");
  const std::int8_t* rule = kHolidayRules[index];
  return Holiday{rule[0], rule[1], rule[2], rule[3], 1 - static_cast<float>(rule[4]) / 10};
}

}  // namespace offhand::english
