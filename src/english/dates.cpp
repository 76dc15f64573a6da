#include "english/dates.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "english/time_expressions.h"

namespace offhand::english {
namespace {

constexpr double kMaxSecondsAway = 200.0 * 365 * kSecondsPerDay;
constexpr double kSecondsPerMonth = 30.0 * kSecondsPerDay;
constexpr const char* kFillers =
    "t|,|-|@|at|on|from|by|around|between|in|the|morning|afternoon|evening|night";

// The same day of a later or earlier month, or else that month's last.
int months_after(int day, int months) {
  const Date date = date_of(day);
  months += date.year * 12 + date.month - 1;
  for (int back = 0; back <= 3; ++back) {
    if (const auto found = day_of({months / 12, months % 12 + 1, date.day - back})) return *found;
  }
  return day;
}

class DateReader {
 public:
  DateReader(const Words& words, const Moment& now)
      : words_(words), now_(now), days_(read_days(words, now.day)) {}

  std::vector<When> read(const std::vector<Number>& numbers) {
    for (const Number& number : numbers) read_distance(number);
    std::ranges::stable_sort(
        days_, {}, [](const TimeExpression& day) { return std::pair(day.first, day.next); });
    for (const TimeExpression& day : days_) {
      // In a date and time, midnight is only a guess.
      add(day, {0,
                0,
                {day.value, 0, now_.offset_minutes},
                true,
                false,
                day.certainty,
                day.certainty / 2});
    }
    for (const TimeExpression& time : read_times(words_)) read_time(time);
    for (std::uint32_t at = 0; at < words_.size(); ++at) {
      if (words_.is(at, "now") && !words_.is(at - 1, "from"))
        add({at, at + 1}, {0, 0, now_, true, true});
    }
    found_.insert(found_.end(), instants_.begin(), instants_.end());
    std::ranges::stable_sort(found_, {},
                             [](const When& when) { return std::pair(when.begin, when.end); });
    return std::move(found_);
  }

 private:
  When placed(const TimeExpression& expression, When when) const {
    when.begin = words_.begin(expression.first);
    when.end = words_.end(expression.next - 1);
    return when;
  }

  void add(const TimeExpression& expression, const When& when) {
    found_.push_back(placed(expression, when));
  }

  // "in three days", "20 minutes from now" or "a week ago"
  void read_distance(const Number& number) {
    const bool in_months = number.unit.dimension == Dimension::months;
    if (!in_months && number.unit.dimension != Dimension::time) return;
    TimeExpression expression{number.first_word, number.next_word, 0, number.certainty};
    double amount = number.value * number.unit.size;
    if (words_.is(expression.next, "ago|later")) {
      if (words_.is(expression.next++, "ago")) amount = -amount;
    } else if (words_.is(expression.next, "from") && words_.is(expression.next + 1, "now|today")) {
      expression.next += 2;
    } else if (words_.is(expression.first - 1, "in|within|after")) {
      --expression.first;
    } else {
      return;
    }
    const double seconds = in_months ? amount * kSecondsPerMonth : amount;
    if (std::abs(seconds) > kMaxSecondsAway) return;
    const Moment moment = now_.after(std::llround(seconds));
    if (!in_months && number.unit.size < kSecondsPerDay) {
      instants_.push_back(
          placed(expression, {0, 0, moment, true, true, number.certainty, number.certainty}));
      return;
    }
    const bool whole_months = in_months && amount == std::floor(amount);
    expression.value = whole_months ? months_after(now_.day, static_cast<int>(amount)) : moment.day;
    days_.push_back(expression);
  }

  // Only words such as "at" lie between the two.
  bool adjoins(const TimeExpression& left, const TimeExpression& right) const {
    if (right.first < left.next || right.first - left.next > 4) return false;
    for (std::size_t at = left.next; at < right.first; ++at) {
      if (!words_.is(at, kFillers)) return false;
    }
    return true;
  }

  // Null if there is no such day. Its `rival` may be a reading that overlaps it.
  const TimeExpression* likelier(std::size_t day, std::size_t rival) const {
    if (day >= days_.size()) return nullptr;
    const bool loses = rival < days_.size() && days_[rival].first < days_[day].next &&
                       days_[day].first < days_[rival].next &&
                       days_[rival].certainty > days_[day].certainty;
    return &days_[loses ? rival : day];
  }

  // The day that a time belongs to: the one beside it, or else the last one named.
  const TimeExpression* day_for(const TimeExpression& time) {
    const TimeExpression* before = likelier(passed_ - 1, passed_ - 2);
    const TimeExpression* after = likelier(passed_, passed_ + 1);
    if (before == nullptr || after == nullptr) return before != nullptr ? before : after;
    if (before != taken_ && adjoins(*before, time)) return before;
    return adjoins(time, *after) ? after : before;
  }

  void read_time(const TimeExpression& time) {
    while (passed_ < days_.size() && days_[passed_].first <= time.first) ++passed_;
    // In "from 14 to 18 August" the figures are days.
    if (passed_ > 0 && days_[passed_ - 1].next >= time.next) return;
    When when{0,
              0,
              {now_.day, time.value, time.offset_minutes.value_or(now_.offset_minutes)},
              false,
              true,
              time.certainty,
              time.certainty * 0.9F};
    const TimeExpression* day = day_for(time);
    if (day == nullptr) {
      if (time.value < now_.second) ++when.moment.day;
      return add(time, when);
    }
    // A night's small hours are on the next day.
    const bool at_night =
        words_.is(day->next - 1, "tonight|night") || words_.is(day->next, "night");
    when.moment.day = day->value + (at_night && time.value < 5 * 3600 ? 1 : 0);
    when.whole_certainty = time.certainty * day->certainty;
    add(time, when);
    if (!adjoins(*day, time) && !adjoins(time, *day)) return;
    taken_ = day;
    When& day_alone = found_[day - days_.data()];
    if (day_alone.moment.day == when.moment.day) {
      day_alone.moment = when.moment;
      day_alone.whole_certainty = when.whole_certainty;
    }
    when.has_day = true;
    when.certainty = when.whole_certainty;
    add({std::min(day->first, time.first), std::max(day->next, time.next)}, when);
  }

  const Words& words_;
  const Moment now_;
  std::vector<TimeExpression> days_;
  std::size_t passed_ = 0;                 // The days that start no later than the time being read.
  const TimeExpression* taken_ = nullptr;  // The last day that had a time beside it.
  std::vector<When> found_;                // It starts with the days, in their order.
  std::vector<When> instants_;
};

}  // namespace

std::vector<When> read_dates(const Words& words, const std::vector<Number>& numbers,
                             const Moment& now) {
  return DateReader(words, now).read(numbers);
}

}  // namespace offhand::english
