#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "base/calendar.h"
#include "english/dates.h"
#include "english/words.h"
#include "english/zones.h"

// The days and the times of day that a text names, before `read_dates` puts them together.
namespace offhand::english {

// What is left of the certainty of a reading that may be part of something longer.
inline constexpr float kPartial = 0.3F;

struct TimeExpression {
  enum class Form : std::uint8_t {
    other,
    dated,     // A day with its month.
    weekday,   // "Friday", with nothing to say which.
    counted,   // "in two weeks"
    figure,    // An hour that may be some other number.
    midnight,  // By name, which leaves open which end of the day it is.
  };

  std::uint32_t first, next;  // In words.
  int value;                  // A day, or seconds from the start of one.
  float certainty;
  Form form = Form::other;
  bool order_is_guessed = false;
  bool day_is_unread = false;  // It is a time, near what seems to be a date that could not be read.
  Range anchor{};              // The words of the day that it is counted from, if any.
  std::optional<Zone> zone{};

  TimeExpression(std::size_t first, std::size_t next, int value = 0, float certainty = 1)
      : first(first), next(next), value(value), certainty(certainty) {}
};

// Each list is in the order of the text.
struct TimeExpressions {
  std::vector<TimeExpression> days, times;
  std::vector<TimeExpression> instants{};  // In seconds from the present.
};

Task<std::vector<TimeExpression>> read_days(const Words& words, int today, DateOrder order);
Task<std::vector<TimeExpression>> read_times(const Words& words, const Moment& now);

// Adds what is counted from the present, as "in 5 minutes" is, and puts what is counted from a day
// or a time, as "30 days after April 1" is, in that one's place.
Task<> apply_counts(const Words& words, const std::vector<Number>& numbers, int today,
                    TimeExpressions& found);

// Lowers the certainty of each reading beside which a word of time was left unread.
void doubt_fragments(const Words& words, TimeExpressions& found);

}  // namespace offhand::english
