#include "english/clocks.h"

#include "base/calendar.h"
#include "english/date_words.h"
#include "english/number_words.h"

namespace offhand::english {
namespace {

int take_clock_count(const Words& words, std::size_t& at) {
  if (words.is_digits(at)) return words.digits(at++, 1, 2);
  const int count = read_small_number(words, at);
  return is_ordinal_word(words, at - 1) ? -1 : count;
}

// "half past", "quarter to", "ten minutes after" or the "half" of "half six". Zero if there is
// none.
int take_lead(const Words& words, std::size_t& at) {
  std::size_t next = at;
  words.take(next, "a");
  const int part = words.index(next, "quarter half") + 1;
  const int minutes = part > 0 ? (++next, part * 15) : take_clock_count(words, next);
  if (minutes < 1 || minutes > 59) return 0;
  const bool named = words.take(next, "minute|minutes|min|mins") || part > 0;
  if (part > 0 && words.links(next, "-")) ++next;
  const int side = words.index(
      next, part == 1 ? "past|after to|till|til|before|of" : "past|after to|till|til|before");
  if (std::size_t hour = next; side < 0) {
    const int count = part == 2 ? take_clock_count(words, hour) : -1;
    if (count < 1 || count > 12 || words.is(at, "a") || words.is(at - 1, "first|second|the"))
      return 0;
    at = next;
    return 1800;
  }
  // "5 to 6" is a range, and so is "from five to six". No hour is 25, and few ranges end at noon.
  const bool is_range =
      words.is(at - 1, "from|between") || minutes % 5 != 0 ||
      (words.is_digits(at) && minutes < 25 && (minutes < 15 || words.digits(next + 1, 1, 2) > 12));
  if (!named && (minutes > 30 || (side == 1 && is_range))) return 0;
  at = words.links(next + 1, "-") ? next + 2 : next + 1;
  return (side == 0 ? 60 : -60) * minutes;
}

// "am", "p.m.", "a m" or the "p" of "7p"
int take_meridiem(const Words& words, std::size_t& at) {
  if (const int half = words.index(at, "am pm"); half >= 0) return ++at, half;
  const int half = words.index(at, "a p");
  const bool dotted = words.is(at + 1, ".") && words.is(at + 2, "m");
  if (half < 0) return -1;
  if (dotted || words.is(at + 1, "m")) {
    at += !dotted ? 2 : words.is(at + 3, ".") ? 4 : 3;
    return half;
  }
  // "12A" is a seat or a flat.
  if (!words.joined(at) || (words.joined(at + 1) && words.is_digits(at + 1)) ||
      (words.is_capital(at) && !words.is(at - 2, ":"))) {
    return -1;
  }
  return ++at, half;
}

void take_minutes(const Words& words, Clock& clock) {
  std::size_t& at = clock.next;
  int minutes = words.digits(at + 1, 2, 2);
  std::size_t after = at + 2;
  const bool is_spaced = words.is(at, ":|;") && take_meridiem(words, after) >= 0;
  if ((words.links(at, ":|h|.") || is_spaced) && minutes >= 0) {
    clock.evident = !words.is(at, ".");
    clock.full_day = clock.full_day || words.is(at, "h");
    at += 2;
    const int seconds = words.digits(at + 1, 2, 2);
    if (words.links(at, ":") && seconds >= 0) {
      if (seconds > 59) clock.hour = -1;
      clock.seconds = seconds;
      clock.full_day = clock.has_seconds = true;
      at += words.links(at + 2, ".|,") && words.is_digits(at + 3) ? 4 : 2;
    }
    if (words.take(at, "h|hrs|hours"))
      clock.full_day = clock.evident = !words.is(at - 3, ".") || clock.full_day;
  } else if (words.joined(at) && words.is(at, "h") && (clock.hour > 12 || words.is(at - 2, "at"))) {
    clock.full_day = true;
    clock.evident = !words.is(at++ - 2, "in|for|within|after");
    return;
  } else if (!words.is_digits(at - 1) && words.is(at, "hundred")) {  // "oh nine hundred hours"
    clock.evident = words.take(++at, "hours") || clock.full_day;
    clock.full_day = true;
    return;
  } else {
    std::size_t next = at;
    if (words.links(next, "-") && words.is_letters(next + 1)) ++next;
    const bool oh = words.take(next, "oh|o|zero");
    if (oh && words.links(next, "-")) ++next;
    const bool in_figures = words.is_digits(next);
    minutes = take_clock_count(words, next);
    after = next;
    const bool fits =
        in_figures
            ? words[next - 1].size() == 2 && clock.hour <= 12 && !starts_line(words, at) &&
                  month_at(words, at - 2) < 0 &&
                  (take_meridiem(words, after) >= 0 ||
                   (words.is(at - 2, "at") && minutes % 15 == 0 && !number_goes_on(words, next)))
            : minutes >= (oh ? 1 : 10) && (clock.hour <= 12 || words.is(at - 2, "at"));
    if (!fits) return;
    clock.evident = true;
    at = next;
  }
  if (minutes > 59) clock.hour = -1;
  clock.seconds += minutes * 60;
}

void take_half(const Words& words, Clock& clock) {
  std::size_t at = clock.next;
  if (starts_line(words, at)) return;
  if (take_phrase(words, at, "oclock") == 0) {
    clock.next = at;
    clock.evident = true;
  }
  int half = take_meridiem(words, at);
  if (half < 0 && clock.hour == 12) half = take_phrase(words, at, "midnight noon|midday");
  if (half < 0 && words.take(at, "in|at")) {
    words.take(at, "the");
    half = words.index(at++, "morning|am afternoon|evening|pm night");
    if (half == 1 && clock.hour == 12 && words.is(at - 1, "evening")) half = 2;
  }
  if (half >= 0) {
    clock.half = static_cast<Half>(half);
    clock.evident = true;
    clock.next = at;
    if (half == 0 && clock.hour > 12) clock.certainty = 0.3F;  // "15:00 am"
  }
  at = words.links(clock.next, "-") ? clock.next + 1 : clock.next;
  if (take_phrase(words, at, "ish|amish|pmish") == 0) {
    if (words[at - 1].size() > 3) clock.half = words[at - 1][0] == 'a' ? Half::am : Half::pm;
    clock.next = at;
    clock.evident = true;
  }
}

// "730pm", "0730 hrs", "at 1030" or the "101500" after a date's "T". False if it is none of them.
bool take_packed(const Words& words, Clock& clock) {
  const std::size_t at = clock.next;
  const bool is_stamp = words.links(at - 1, "t") && words.is_digits(at - 2);
  const bool has_seconds = is_stamp && words[at].size() == 6;
  int figures = words.digits(at, 3, has_seconds ? 6 : 4);
  if (figures < 0) return false;
  if (has_seconds) {
    clock.seconds = figures % 100;
    figures /= 100;
  }
  if (figures % 100 > 59 || figures > 2400 || clock.seconds > 59) return false;
  clock.hour = figures / 100;
  clock.seconds += figures % 100 * 60;
  clock.full_day = clock.hour > 12 || words[at][0] == '0' || is_stamp;
  ++clock.next;
  const bool is_military = words[at].size() == 4 && words.is(at + 1, "h|hrs|hours|z|zulu|utc|gmt");
  if (is_military) words.take(clock.next, "h|hrs|hours");
  clock.full_day = clock.full_day || is_military;
  clock.evident = is_stamp || is_military;
  if (!clock.evident) take_half(words, clock);
  // Or else it is more likely a year, a price or the number of a house.
  const bool is_round = figures % 5 == 0 && !words.is_capital(clock.next);
  const bool is_cued =
      words.is(at - 1, "at|@|around|tonight|tomorrow|today") || words[at][0] == '0' ||
      (words.is(at - 1, kRangeLinks) && words[at - 2].size() == 4 && words[at - 2][0] == '0');
  const bool follows_date = words[at].size() == 4 && !starts_line(words, at) &&
                            words.digits(at - 1, 4, 4) > 0 &&
                            (month_at(words, at - 2) > 0 || words.is(at - 2, "/"));
  if (!clock.evident && !(is_round && (is_cued || follows_date))) clock.hour = -1;
  return true;
}

}  // namespace

int Clock::second_in(Half part) const {
  int hours = hour;
  if (hours <= 12 && part != Half::unknown) {
    hours %= 12;
    if (part == Half::pm || (part == Half::night && hours > 4)) hours += 12;
  }
  const int second = hours * 3600 + seconds;
  return second < 0 ? second + kSecondsPerDay : second;
}

Clock read_clock(const Words& words, std::size_t first) {
  Clock clock{first};
  std::size_t& at = clock.next;
  if (take_packed(words, clock)) return clock;
  clock.seconds = take_lead(words, at);
  const int named = take_phrase(
      words, at,
      "midnight noon|midday|noonish eod|cob|endofday|endoftheday|closeofbusiness|endofbusiness");
  if (named >= 0) {
    clock.hour = named == 2 ? 17 : named * 12;
    clock.certainty = named == 2 ? 0.5F : 1;
    clock.full_day = clock.evident = true;
    return clock;
  }
  const bool padded =
      words[at].starts_with('0') || (words.is_letters(at + 1) && words.take(at, "oh|zero"));
  clock.hour = take_clock_count(words, at);
  if (clock.hour < 0 || clock.hour > 24) return {};
  clock.full_day = padded || clock.hour > 12;
  clock.evident = clock.seconds != 0;
  if (clock.seconds == 0) take_minutes(words, clock);
  if (clock.hour < 0 || (clock.hour == 24 && clock.seconds > 0)) return {};
  take_half(words, clock);
  return clock;
}

}  // namespace offhand::english
