#include <algorithm>

#include "english/clocks.h"
#include "english/date_words.h"
#include "english/time_expressions.h"
#include "english/units.h"

namespace offhand::english {
namespace {

constexpr const char* kDayParts =
    "morning|mornings|breakfast|sunrise afternoon|afternoons|lunch|evening|evenings|dinner|supper "
    "night|nights|tonight|tonite";
constexpr const char* kClockLinks = "-|~|to|until|till|til|through|thru|and|or";
constexpr const char* kClockCues =
    "by|for|from|to|until|till|til|around|about|before|after|between|tomorrow|today|tonight|"
    "morning|afternoon|evening|night";

class TimeReader {
 public:
  TimeReader(const Words& words, const Moment& now)
      : words_(words), now_(now), wakes_(words.has("wake|alarm")), full_day_(uses_full_day()) {}

  Task<std::vector<TimeExpression>> read() {
    for (std::size_t at = 0; at < words_.size(); at = std::max(read_at(at), at + 1))
      co_await Pause{};
    co_return std::move(found_);
  }

 private:
  // The text has a time such as 14:30, and no "am" or "pm".
  bool uses_full_day() const {
    bool found = false;
    for (std::size_t at = 0; at < words_.size(); ++at) {
      const int hour = words_.digits(at, 1, 2);
      if (hour < 0) continue;
      if (words_.is(at + 1, "am|pm|a|p")) return false;
      found =
          found || (hour > 12 && hour < 24 && words_.links(at + 1, ":") && !words_.is(at - 1, ":"));
    }
    return found;
  }

  // The half of the day that the words around a time suggest.
  Half half_nearby(std::size_t first, std::size_t next) const {
    const auto part_at = [&](std::size_t at) {
      return words_.is(at - 1, "good") ? -1 : words_.index(at, kDayParts);
    };
    for (std::size_t distance = 1; distance <= 8; ++distance) {
      int part = part_at(first - distance);
      if (part < 0 && distance <= 4) part = part_at(next + distance - 1);
      // "Tonight, wake me at 6" is of the morning.
      if (part >= 0)
        return wakes_ && part == 2 && distance > 2 ? Half::am : static_cast<Half>(part);
    }
    return wakes_ ? Half::am : Half::unknown;
  }

  // How likely it is that figures with no sign of being a time are one.
  float figure_certainty(std::size_t first, const Clock& clock, bool in_range) const {
    std::size_t next = clock.next;
    const bool is_longer =
        words_.joined(next) &&
        (words_.is_letters(next) || (words_.links(next, ".|,|/") && words_.is_digits(next + 1)));
    if (std::size_t unit = next; is_longer || read_unit(words_, unit).dimension != Dimension::none)
      return 0;
    const float certainty =
        clock.full_day && next == first + 1 && words_[first].size() < 4 ? 0.7F : 1;
    if (in_range || words_.is(first - 1, "at|@")) return certainty;
    const std::optional<Zone> zone = take_zone(words_, next, 0, false);
    if (zone && zone->certainty > 0.5F && words_.is_letters(clock.next)) return certainty;
    const bool cued = words_.is(first - 1, kClockCues) || weekday_at(words_, first - 1) >= 0 ||
                      words_.is(clock.next, "tonight|tomorrow|today|this|sharp") ||
                      words_[first].size() == 4;
    return cued ? certainty * 0.7F : 0;
  }

  // Chooses between the morning and the evening.
  void place_in_day(TimeExpression& time, const Clock& clock, const Clock& closing,
                    bool closes) const {
    const int morning = clock.second_in(Half::am);
    const int evening = clock.second_in(Half::pm);
    const Half nearby = half_nearby(time.first, time.next);
    if (closing.hour >= 0 && (closing.half != Half::unknown || closing.full_day)) {
      // "2-4pm", "11-1pm" or "10-2am": whichever makes it shorter.
      const int end = closing.second_in(closing.half);
      const bool is_evening = closing.half == Half::unknown && closing.hour > 12
                                  ? false
                                  : evening < end || morning >= end;
      time.value = is_evening          ? evening
                   : closing.hour > 12 ? clock.second_in(Half::unknown)
                                       : morning;
    } else if (closes && !full_day_) {
      const int start = found_.back().value;
      time.value = morning > start || evening <= start ? morning : evening;
      time.certainty *= std::min(found_.back().certainty, 0.9F);
    } else if (nearby != Half::unknown) {
      // Lunch may be at 11:30, and an evening ends at 12.
      const bool is_forenoon =
          nearby == Half::pm && clock.hour == 11 &&
          words_.has("lunch", time.first - std::min(time.first, 8U), time.next + 4);
      const bool is_late =
          clock.hour == 12 &&
          words_.has("evening", time.first - std::min(time.first, 3U), time.next + 2);
      time.value = is_forenoon ? morning
                   : is_late   ? morning + kSecondsPerDay
                               : clock.second_in(nearby);
      time.certainty *= 0.9F;
    } else if (full_day_) {
      time.certainty *= clock.evident ? 0.9F : 0.6F;
    } else {
      time.value = clock.hour % 12 < 7 ? evening : morning;
      time.certainty *= clock.evident ? 0.7F : 0.6F;
    }
  }

  // Returns the word after the time, or zero.
  std::size_t read_at(std::size_t first) {
    if (words_.is(first, "this") && words_.is(first + 1, "time") &&
        (words_.is(first + 2, "tomorrow|yesterday|next|last") || words_.is(first - 1, "at"))) {
      found_.emplace_back(first, first + 2, now_.second, 0.85F);
      return first + 2;
    }
    // After a year, a colon or a slash may lead to the time.
    const bool follows_year = words_[first - 2].size() == 4 && words_.links(first + 1, ":");
    if (words_.links(first - 1, ":|.|,|/") && words_.is_digits(first - 2) && !follows_year)
      return 0;
    if (words_.is(first - 1, "$|€|£|#") && words_.joined(first)) return 0;
    const Clock clock = read_clock(words_, first);
    if (clock.hour < 0) return 0;
    TimeExpression time{first, clock.next, clock.second_in(clock.half), clock.certainty};
    const bool is_iso = words_.links(first - 1, "t");
    std::size_t next = clock.next;
    time.zone = take_zone(words_, next, now_.offset_minutes, is_iso || clock.has_seconds);
    Clock closing = words_.is(next, kClockLinks) ? read_clock(words_, next + 1) : Clock{};
    // The "04" of "2026-03-04 - 10:00" opens no range.
    const bool ends_date = (words_.links(first - 1, "-") && words_.is_digits(first - 2)) ||
                           month_at(words_, first - 1) > 0;
    const bool is_dated =
        words_.is(closing.next, "today|tomorrow|tonight") ||
        weekday_at(words_, closing.next + (words_.is(closing.next, "on") ? 1 : 0)) >= 0;
    const bool opens =
        closing.hour >= 0 && (closing.evident || is_dated) && (clock.evident || !ends_date);
    if (!opens) closing = {};
    const bool closes = !found_.empty() && found_.back().next + 1 == first &&
                        found_.back().certainty > 0.4F && words_.is(first - 1, kClockLinks);
    if (!clock.evident) {
      time.certainty *= figure_certainty(first, clock, opens || closes);
      time.form = TimeExpression::Form::figure;
      if (time.certainty == 0) return 0;
    }
    if (words_.is(clock.next - 1, "midnight") && clock.seconds == 0)
      time.form = TimeExpression::Form::midnight;
    const bool is_universal = clock.evident && words_.is(clock.next, "utc|z");
    if (clock.half == Half::unknown && !clock.full_day && !is_iso && !is_universal)
      place_in_day(time, clock, closing, closes);
    time.next = next;
    found_.push_back(time);
    return next;
  }

  const Words& words_;
  const Moment now_;
  const bool wakes_, full_day_;
  std::vector<TimeExpression> found_;
};

}  // namespace

Task<std::vector<TimeExpression>> read_times(const Words& words, const Moment& now) {
  TimeReader reader(words, now);
  co_return co_await reader.read();
}

}  // namespace offhand::english
