#include <algorithm>

#include "english/number_words.h"
#include "english/time_expressions.h"
#include "english/units.h"

namespace offhand::english {
namespace {

constexpr const char* kDayParts =
    "morning|breakfast afternoon|lunch|evening|dinner|supper night|tonight";
constexpr const char* kClockLinks = "-|to|until|till|and|or";
constexpr int kHour = 3600;

enum class Half : std::int8_t { unknown = -1, am, pm, night };

// A time as it is written.
struct Clock {
  std::size_t next = 0;
  int hour = -1;
  int seconds = 0;  // Past the hour, or before it.
  Half half = Half::unknown;
  bool full_day = false;  // On a 24-hour clock.
  bool evident = false;   // It can be nothing but a time.
};

class TimeReader {
 public:
  explicit TimeReader(const Words& words) : words_(words), wakes_(words.has("wake|alarm")) {}

  std::vector<TimeExpression> read() {
    for (std::size_t at = 0; at < words_.size();) at = std::max(read_at(at), at + 1);
    return std::move(found_);
  }

 private:
  int take_count(std::size_t& at) const {
    if (words_.is_digits(at)) return words_.digits(at++, 1, 2);
    const int count = read_small_number(words_, at);
    return is_ordinal_word(words_, at - 1) ? -1 : count;
  }

  // "half past", "quarter to" or "ten minutes after". Zero if there is none.
  int take_lead(std::size_t& at) const {
    std::size_t next = at;
    words_.take(next, "a");
    const int part = words_.index(next, "quarter half") + 1;
    const int minutes = part > 0 ? (++next, part * 15) : take_count(next);
    const bool named = words_.take(next, "minutes|mins") || part > 0;
    const int side = words_.index(next, "past|after to|till|before");
    if (minutes < 1 || minutes > 30 || side < 0) return 0;
    // "5 to 6" is a range, and so is "from five to six".
    const bool is_range = words_.is_digits(at) || minutes % 5 != 0 || words_.is(at - 1, "from");
    if (side == 1 && !named && is_range) return 0;
    at = next + 1;
    return (side == 0 ? 60 : -60) * minutes;
  }

  void take_minutes(Clock& clock) const {
    std::size_t& at = clock.next;
    int minutes = words_.digits(at + 1, 2, 2);
    if (words_.links(at, ":|h|.") && minutes >= 0) {
      clock.evident = !words_.is(at, ".");
      clock.full_day = clock.full_day || words_.is(at, "h");
      at += 2;
      if (const int seconds = words_.digits(at + 1, 2, 2); words_.links(at, ":") && seconds >= 0) {
        if (seconds > 59) clock.hour = -1;
        clock.seconds = seconds;
        clock.full_day = true;
        at += words_.links(at + 2, ".") && words_.is_digits(at + 3) ? 4 : 2;
      }
    } else if (clock.hour > 12 && words_.joined(at) && words_.take(at, "h")) {
      return;
    } else {
      std::size_t next = at;
      if (words_.links(next, "-") && words_.is_letters(next + 1)) ++next;
      const bool oh = words_.take(next, "oh|o");
      const bool in_figures = words_.is_digits(next);
      minutes = take_count(next);
      const bool fits = in_figures ? words_[next - 1].size() == 2 && words_.is(next, "am|pm")
                                   : minutes >= (oh ? 1 : 10) && clock.hour <= 12;
      if (!fits) return;
      clock.evident = true;
      at = next;
    }
    if (minutes > 59) clock.hour = -1;
    clock.seconds += minutes * 60;
  }

  void take_half(Clock& clock) const {
    std::size_t at = clock.next;
    if (words_.is(at, "o") && words_.is(at + 1, "'")) ++at;
    if (words_.is(at + 1, "clock") || words_.is(at, "oclock")) {
      clock.next = at += words_.is(at, "oclock") ? 1 : 2;
      clock.evident = true;
    }
    int half = words_.index(at, "am pm|noon midnight");
    if (half < 0 && words_.is(at + 1, ".") && words_.is(at + 2, "m")) {
      half = words_.index(at, "a p");
      at += words_.is(at + 3, ".") ? 3 : 2;
    } else if (half < 0 && words_.take(at, "in|at")) {
      words_.take(at, "the");
      half = words_.index(at, "morning afternoon|evening night");
    }
    if (half < 0) return;
    clock.half = static_cast<Half>(half);
    clock.evident = true;
    clock.next = at + 1;
  }

  Clock read_clock(std::size_t first) const {
    Clock clock{first};
    std::size_t& at = clock.next;
    const int lead = take_lead(at);
    if (const int named = words_.index(at, "midnight noon|midday"); named >= 0) {
      return {at + 1, named * 12, lead, Half::unknown, true, true};
    }
    const bool padded = words_[at].starts_with('0');
    const int packed = words_.is(at + 1, "am|pm") ? words_.digits(at, 3, 4) : -1;  // "730pm"
    clock.hour = packed >= 0 && packed % 100 < 60 ? (++at, packed / 100) : take_count(at);
    if (clock.hour < 0 || clock.hour > 24) return {};
    clock.full_day = padded || clock.hour > 12;
    clock.seconds = packed >= 0 ? packed % 100 * 60 : lead;
    clock.evident = lead != 0;
    if (clock.seconds == 0) take_minutes(clock);
    take_half(clock);
    return clock;
  }

  // The half of the day that the words around a time suggest.
  Half half_nearby(std::size_t first, std::size_t next) const {
    for (std::size_t distance = 1; distance <= 8; ++distance) {
      int part = words_.index(first - distance, kDayParts);
      if (part < 0 && distance <= 4) part = words_.index(next + distance - 1, kDayParts);
      if (part >= 0) return static_cast<Half>(part);
    }
    return wakes_ ? Half::am : Half::unknown;
  }

  static int second_of(const Clock& clock, Half half) {
    int hour = clock.hour;
    if (hour <= 12 && half != Half::unknown) {
      hour %= 12;
      if (half == Half::pm || (half == Half::night && hour > 4)) hour += 12;
    }
    return (hour * kHour + clock.seconds + kSecondsPerDay) % kSecondsPerDay;
  }

  std::optional<int> take_zone(std::size_t& at, bool is_iso) const {
    static constexpr std::int16_t kOffsets[] = {0, 60, 120, -240, -300, -360, -420, -480, 540};
    const int zone = words_.index(at, "z|utc|gmt cet|bst cest edt est|cdt cst|mdt mst|pdt pst jst");
    std::optional<int> offset;
    if (zone >= 0) offset = kOffsets[zone];
    if (zone >= 0) ++at;
    // Without seconds or a zone's name, "10:00-11:00" is a range.
    if (!words_.links(at, zone == 0 || is_iso ? "+|-" : "+")) return offset;
    int figures = words_.digits(at + 1, 1, 4);
    const bool has_colon = words_.links(at + 2, ":") && words_.digits(at + 3, 2, 2) >= 0;
    if (words_[at + 1].size() <= 2) {
      figures = figures * 100 + (has_colon ? words_.digits(at + 3, 2, 2) : 0);
    }
    if (figures < 0 || figures > 1400 || (has_colon && words_.links(at + 4, ":"))) return offset;
    offset = (words_.is(at, "-") ? -1 : 1) * (figures / 100 * 60 + figures % 100);
    at += has_colon ? 4 : 2;
    return offset;
  }

  // Returns the word after the time, or zero.
  std::size_t read_at(std::size_t first) {
    if (words_.links(first - 1, ":|.|,|/") && words_.is_digits(first - 2)) return 0;
    Clock clock = read_clock(first);
    if (clock.hour < 0) return 0;
    std::size_t next = clock.next;
    const Clock closing = words_.is(next, kClockLinks) ? read_clock(next + 1) : Clock{};
    const bool opens = closing.hour >= 0 && closing.evident;
    const bool closes = !found_.empty() && found_.back().next + 1 == first &&
                        found_.back().certainty > 0.5F && words_.is(first - 1, kClockLinks);
    const bool is_iso = words_.links(first - 1, "t");

    float certainty = 1;
    if (!clock.evident) {
      const bool is_longer =
          words_.joined(next) &&
          (words_.is_letters(next) || (words_.links(next, ".|,|/") && words_.is_digits(next + 1)));
      if (std::size_t unit = next;
          is_longer || read_unit(words_, unit).dimension != Dimension::none) {
        return 0;
      }
      if (!opens && !closes && !words_.is(first - 1, "at|@")) {
        const bool cued = words_.is(
            first - 1,
            "by|for|from|to|until|till|around|about|before|after|between|tomorrow|today|tonight");
        if (!cued && !words_.is(next, "tonight|tomorrow|today|this")) return 0;
        certainty = 0.7F;
      }
      if (clock.full_day) certainty *= 0.7F;
    }

    int second = second_of(clock, clock.half);
    if (clock.half == Half::unknown && !clock.full_day && !is_iso) {
      const Half nearby = half_nearby(first, next);
      const int morning = second_of(clock, Half::am);
      const int evening = second_of(clock, Half::pm);
      if (opens && closing.half != Half::unknown) {  // "2-4pm" or "11-1pm"
        const int end = second_of(closing, closing.half);
        second = evening < end || morning >= end ? evening : morning;
      } else if (closes) {
        second = morning > found_.back().value ? morning : evening;
        certainty *= 0.85F;
      } else if (nearby != Half::unknown) {
        second = second_of(clock, nearby);
        certainty *= 0.9F;
      } else {
        second = clock.hour % 12 < (clock.evident ? 6 : 7) ? evening : morning;
        certainty *= clock.evident ? 0.7F : 0.6F;
      }
    }
    const std::optional<int> offset = take_zone(next, is_iso);
    found_.push_back({first, next, second, certainty});
    found_.back().offset_minutes = offset;
    return next;
  }

  const Words& words_;
  const bool wakes_;
  std::vector<TimeExpression> found_;
};

}  // namespace

std::vector<TimeExpression> read_times(const Words& words) {
  return TimeReader(words).read();
}

}  // namespace offhand::english
