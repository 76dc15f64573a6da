#include <algorithm>
#include <cmath>
#include <utility>

#include "english/date_words.h"
#include "english/number_words.h"
#include "english/time_expressions.h"

namespace offhand::english {
namespace {

constexpr double kMaxDaysAway = 200 * 365;
constexpr int kSecondsPerWeek = 7 * kSecondsPerDay;
constexpr int kWorkingDays = 7;  // In the place of a weekday.
constexpr const char* kHedges =
    "about|around|approximately|approx|roughly|like|maybe|another|just|exactly|under|over|~";

// A length of time to count by: "2 years and 3 days", "five working days" or "the second Monday".
struct Interval {
  std::size_t first, next;
  double months = 0, seconds = 0;
  int weekday = -1, count = 0;  // How many of one weekday, or of `kWorkingDays`.
  float certainty = 1;
  bool is_fine = false;  // It has hours or less.
  bool is_bare = false;  // It has no number, as "the day" has none.

  [[nodiscard]] bool is_weeks() const {
    return months == 0 && seconds > 0 && !is_fine && std::fmod(seconds, kSecondsPerWeek) == 0;
  }

  [[nodiscard]] int from(int day, int sign) const {
    if (weekday == kWorkingDays) return working_days_after(day, sign * count);
    if (weekday >= 0)
      return weekday_on_or_after(sign > 0 ? day + 1 : day - 7, weekday) + sign * 7 * (count - 1);
    const double days = seconds / kSecondsPerDay + (months - std::floor(months)) * 30;
    return months_after(day, sign * static_cast<int>(months)) + sign * static_cast<int>(days);
  }
};

class Counter {
 public:
  Counter(const Words& words, int today, TimeExpressions& found)
      : words_(words), today_(today), found_(found) {}

  Task<> apply(const std::vector<Number>& numbers) {
    co_await find_intervals(numbers);
    const std::vector<TimeExpression> named = std::exchange(found_.days, {});
    std::size_t next_day = 0;
    for (const Interval& interval : intervals_) {
      for (; next_day < named.size() && named[next_day].first < interval.first; ++next_day)
        add_day(named[next_day]);
      count_from_present(interval);
    }
    for (; next_day < named.size(); ++next_day) add_day(named[next_day]);
    for (TimeExpression& time : found_.times) count_from_time(time);
  }

 private:
  using Form = TimeExpression::Form;

  Task<> find_intervals(const std::vector<Number>& numbers) {
    std::vector<const Number*> best(words_.size());  // By its first word.
    const auto rank = [](const Number& number) {
      const Dimension dimension = number.unit.dimension;
      return (dimension == Dimension::time || dimension == Dimension::months ? 1e9 : 0) +
             number.next_word + number.certainty / 2;
    };
    for (const Number& number : numbers) {
      const Number*& rival = best[number.first_word];
      if (rival == nullptr || rank(number) > rank(*rival)) rival = &number;
    }
    for (std::size_t at = 0; at < words_.size();) {
      co_await Pause{};
      const std::size_t lead = words_.is(at, "the") && at + 1 < words_.size() ? at + 1 : at;
      const std::optional<Interval> interval = read_interval(at, best[lead]);
      at = interval ? interval->next : at + 1;
      if (!interval) continue;
      Interval* last = intervals_.empty() ? nullptr : &intervals_.back();
      std::size_t link = last != nullptr ? last->next : 0;
      words_.take(link, ",");
      words_.take(link, "and");
      if (last == nullptr || link != interval->first || last->months == 0 || last->is_bare ||
          interval->is_bare || interval->weekday >= 0 || interval->months >= last->months) {
        intervals_.push_back(*interval);
        continue;
      }
      last->next = interval->next;
      last->months += interval->months;
      last->seconds += interval->seconds;
      if (interval->is_fine) last->certainty *= 0.5F;
    }
  }

  std::optional<Interval> read_interval(std::size_t first, const Number* number) const {
    Interval interval{first, first};
    std::size_t& at = interval.next;
    double count = 1;
    Unit unit;
    if (number != nullptr) {
      at = number->next_word;
      count = number->value;
      unit = number->unit;
      interval.certainty = number->certainty;
      // "in 2-3 days" names no one day.
      if (words_.is(at, "-|to|or") && unit.dimension != Dimension::none &&
          words_.end(at - 1) == number->end && !words_.is(first, "a|an|half")) {
        at += 2;
        read_unit(words_, at);
        interval.certainty *= 0.45F;
      }
      if (words_.is(at, "-|to|or") && words_.is(at + 2, "business|working")) {
        at += 2;
        interval.certainty *= 0.45F;
      }
      if (words_.is(at, "(") && words_.is(at + 2, ")")) at += 3;  // "thirty (30) days"
    } else {
      interval.is_bare = !words_.take(at, "a|an");
      words_.take(at, "the");
      words_.take(at, "next|following|previous|same");
      if (words_.take(at, "few|several")) {
        count = 3;
        interval.certainty = 0.4F;
        interval.is_bare = false;
      }
    }
    if (unit.dimension == Dimension::none) {
      const bool is_single =
          count == 1 || is_ordinal_word(words_, at - 1) || words_.is(at - 1, "st|nd|rd|th");
      words_.take(at, "more|full|whole|calendar|clear");
      const bool working = words_.take(at, "business|working|work|banking|trading");
      const std::string_view word = words_[at];
      const int plural = index_in(
          "mondays tuesdays wednesdays thursdays fridays saturdays|weekends sundays "
          "weekdays|workdays",
          word);
      interval.weekday = working && words_.is(at, "day|days") ? kWorkingDays
                         : plural >= 0 || !is_single          ? plural
                         : words_.is(at, "weekday|workday")   ? kWorkingDays
                         : word == "weekend"                  ? 5
                                                              : weekday_at(words_, at);
      if (interval.weekday == kWorkingDays) interval.certainty *= 0.85F;  // Holidays are not known.
      if (word.starts_with("weekend")) interval.certainty *= 0.6F;
      if (interval.weekday >= 0) {
        ++at;
      } else if (number != nullptr && words_.joined(at) && words_.is(at, "w|y")) {
        unit = words_.is(at++, "w") ? Unit{Dimension::time, kSecondsPerWeek}
                                    : Unit{Dimension::months, 12};
      } else if (words_.take(at, "eve") ||
                 (interval.is_bare && words_.take(at, "morning|evening"))) {
        unit = {Dimension::time, kSecondsPerDay};
      } else if (number != nullptr || at > first || words_.is(at, "day|night|week|month")) {
        unit = read_unit(words_, at);
      }
    }
    if (interval.weekday >= 0) {
      if (!(count >= 1 && count < 1000)) return std::nullopt;
      interval.count = static_cast<int>(count);
      return interval;
    }
    if (unit.dimension != Dimension::time && unit.dimension != Dimension::months)
      return std::nullopt;
    (unit.dimension == Dimension::time ? interval.seconds : interval.months) =
        std::abs(count) * unit.size;
    interval.is_fine = unit.dimension == Dimension::time && unit.size < kSecondsPerDay;
    const double days = interval.months * 30 + interval.seconds / kSecondsPerDay;
    if (!(days < (interval.is_fine ? 10000 : kMaxDaysAway))) return std::nullopt;
    // "the week before" is any of its days.
    if (interval.is_bare && days > 1) interval.certainty *= 0.5F;
    if (!interval.is_fine && days != std::floor(days)) interval.certainty *= 0.6F;
    return interval;
  }

  const Interval* interval_ending(std::size_t next) const {
    const auto found = std::ranges::lower_bound(intervals_, next, {}, &Interval::next);
    return found != intervals_.end() && found->next == next ? &*found : nullptr;
  }

  // Moves `at` back over "after" or "prior to". It is 1 for later, -1 for earlier, or else 0.
  int take_relation_before(std::size_t& at) const {
    for (std::size_t length = 1; length <= std::min<std::size_t>(at, 3); ++length) {
      std::size_t end = at - length;
      const int side = take_phrase(words_, end,
                                   "before|priorto|aheadof|preceding|earlierthan|inadvanceof "
                                   "after|from|following|past|laterthan");
      if (side < 0 || end != at) continue;
      at -= length;
      return side * 2 - 1;
    }
    return 0;
  }

  // "in three days", "20 minutes from now", "a week ago" or "the next day"
  void count_from_present(const Interval& interval) {
    if (!found_.days.empty() && found_.days.back().next > interval.first) return;
    TimeExpression whole{interval.first, interval.next, 0, interval.certainty};
    std::size_t after = interval.next;
    if (words_.links(after, "'") && words_.is(after + 1, "s")) ++after;
    words_.take(after, "'|s");
    if (words_.take(after, "time")) whole.next = after;
    after = whole.next;
    std::size_t lead = interval.first - 1;
    if (words_.is(lead, "next") && words_.is(lead - 1, "the")) lead -= 2;
    for (int hedges = 0; hedges < 2 && words_.is(lead, kHedges); ++hedges) --lead;

    // What is "later" or "the next day" is counted from the day before it in the text.
    bool is_onward = false;
    int sign = 1;
    if (interval.is_bare) {
      const std::size_t word =
          words_.is(interval.first, "the") ? interval.first + 1 : interval.first;
      int side = words_.index(word, "previous same next|following");
      if (side < 0 && word > interval.first && !words_.is_letters(after + 1) &&
          !words_.is_digits(after + 1)) {
        side = words_.index(after, "before - after");
        ++whole.next;
      }
      if (side < 0 || words_.is(after, "-|of") ||
          (interval.seconds != kSecondsPerDay && interval.weekday != kWorkingDays))
        return;
      sign = side - 1;
      is_onward = true;
    } else if (const int side = take_phrase(
                   words_, after,
                   "ago|back|beforenow fromnow|fromrightnow|afternow|hence|away|out earlier later");
               side >= 0) {
      whole.next = after;
      sign = side % 2 * 2 - 1;
      is_onward = side >= 2;
      if (words_.is(after - 1, "back|away|out")) whole.certainty *= 0.7F;
      if (words_.is(lead, "in")) whole.first = lead;
    } else if (words_.is(lead, "in|within|after") &&
               (interval.weekday < 0 || interval.weekday == kWorkingDays) &&
               !words_.is(interval.first, "the")) {
      whole.first = lead;
      if (!words_.is(lead, "in")) whole.certainty *= 0.75F;
      // "within 30 days of delivery" is not counted from now.
      if (words_.is(after, "or") && !words_.is(after + 1, "so")) whole.certainty *= 0.6F;
      if (words_.is(after, "of|from|after|before|following|prior")) whole.certainty *= kPartial;
    } else {
      return;
    }
    if (interval.is_fine) {
      whole.value = sign * static_cast<int>(std::lround(interval.seconds));
      const bool has_time = !found_.times.empty() && found_.times[0].next <= interval.first;
      if (is_onward) whole.certainty *= has_time ? kPartial : 0.75F;
      return found_.instants.push_back(whole);
    }
    int from = today_;
    if (is_onward && !found_.days.empty()) {
      from = found_.days.back().value;
      whole.certainty *= found_.days.back().certainty;
    }
    if (is_onward) whole.certainty *= interval.weekday == kWorkingDays ? 0.9F : 0.75F;
    whole.value = sign == 0 ? from : interval.from(from, sign);
    if (interval.is_weeks()) whole.form = Form::counted;
    add_day(whole);
  }

  // Takes "30 days after" or "a week on" into the day that follows it. False if there is none.
  bool count_from_day(TimeExpression& day) {
    std::size_t at = day.first;
    if (words_.is(at - 1, "the|on") && words_.is(at - 2, "after|before|from|following|to")) --at;
    int sign = take_relation_before(at);
    const bool is_related = sign != 0;
    if (!is_related && words_.is(at - 1, "on|of|ago")) --at;
    const Interval* interval = interval_ending(at);
    if (interval == nullptr || starts_line(words_, at)) return false;
    const std::size_t lead = interval->first - 1;
    const bool is_near = day.form == Form::weekday ||
                         words_.is(day.first, "today|tomorrow|yesterday|this|next|last");
    float certainty = interval->certainty;
    if (words_.is(at, "from")) {
      // "3 nights from May 3", "a week from May 3 to May 9" and "every day from" start on that day.
      if (interval->is_bare || words_.is(at - 1, "night|nights") ||
          words_.is(day.next, kRangeLinks) ||
          (interval->is_fine && interval->seconds < kSecondsPerDay)) {
        return false;
      }
    } else if (words_.is(at, "of")) {
      sign = words_.is(at - 1, "eve") ? -1 : words_.is(lead, "within") ? 1 : 0;
      certainty *= 0.75F;
    } else if (words_.is(at, "ago")) {
      sign = is_near ? -1 : 0;
      if (day.form == Form::weekday) {
        day.value = weekday_on_or_before(today_, weekday_of(day.value));
        certainty *= 0.7F;
      }
    } else if (!is_related && is_near && interval->is_weeks() && !interval->is_bare &&
               !words_.is(lead, "for|once|twice|times|days|hours|nights") &&
               !words_.is_digits(lead) && (!words_.is(lead, "in") || day.form != Form::weekday)) {
      sign = 1;
      certainty *= 0.85F;
    }
    if (sign == 0 || (interval->is_bare && words_.is(lead, "every|each|any|all|a|per|one")))
      return false;
    if (interval->is_fine && std::fmod(interval->seconds, kSecondsPerDay) != 0) {
      day.certainty *= 0.5F;
      return false;
    }
    if (words_.is(lead, "for") && !interval->is_bare) {
      // "for 10 days from May 3" starts then, but "book it for a week from today" does not.
      if (!is_near && words_.is(at, "from")) {
        day.certainty *= 0.75F;
        return false;
      }
      certainty *= 0.7F;
    }
    if (day.anchor.size() == 0) day.anchor = {day.first, day.next};
    day.first = words_.is(lead, "in|within") ? lead : interval->first;
    day.value = interval->from(day.value, sign);
    day.certainty *= certainty;
    day.form = Form::other;
    return true;
  }

  // "Monday week" or "May 3 + 10 days"
  void count_after_day(TimeExpression& day) const {
    const bool is_near = day.form == Form::weekday || words_.is(day.first, "today|tomorrow");
    if (const int weeks = words_.index(day.next, "week fortnight") + 1;
        is_near && weeks > 0 && !words_.is_digits(day.next + 1) &&
        !words_.is(day.next + 1, "of|after|before") && !starts_line(words_, day.next)) {
      day.value += weeks * 7;
      day.certainty *= 0.85F;
      day.form = Form::other;
      ++day.next;
    }
    const int side = words_.index(day.next, "minus plus|+");
    const auto interval = std::ranges::lower_bound(intervals_, day.next + 1, {}, &Interval::first);
    if (side < 0 || interval == intervals_.end() || interval->first != day.next + 1 ||
        interval->is_fine)
      return;
    day.anchor = {day.first, day.next};
    day.value = interval->from(day.value, side * 2 - 1);
    day.certainty *= interval->certainty;
    day.next = interval->next;
  }

  void add_day(TimeExpression day) {
    std::vector<TimeExpression>& days = found_.days;
    count_after_day(day);
    bool is_counted = false;
    for (int hops = 0; hops < 3 && count_from_day(day); ++hops) is_counted = true;
    if (day.value < start_of_month(1, 1) || date_of(day.value).year > 9999) return;
    // The "Monday" of "the Monday after Easter" is no day of its own.
    const auto take_in = [&](std::vector<TimeExpression>& parts) {
      while (is_counted && !parts.empty() && parts.back().next > day.first &&
             parts.back().next < day.next)
        parts.pop_back();
    };
    take_in(days);
    take_in(found_.instants);
    // "Friday in two weeks" or "in two weeks on Friday"
    if (!days.empty()) {
      const TimeExpression& last = days.back();
      std::size_t at = last.next;
      words_.take(at, ",");
      words_.take(at, "on");
      const bool weekday_leads = last.form == Form::weekday && day.form == Form::counted;
      if (at == day.first &&
          (weekday_leads || (last.form == Form::counted && day.form == Form::weekday))) {
        const int monday = weekday_on_or_before((weekday_leads ? day : last).value, 0);
        day = {last.first, day.next, monday + weekday_of((weekday_leads ? last : day).value),
               0.75F};
        days.pop_back();
      }
    }
    days.push_back(day);
  }

  // "two hours before 5pm"
  void count_from_time(TimeExpression& time) const {
    const bool names_event = words_.is(time.first - 1, "my|our|the|your");
    std::size_t at = time.first - (names_event ? 1 : 0);
    const int sign = take_relation_before(at);
    const Interval* interval = sign == 0 ? nullptr : interval_ending(at);
    if (interval == nullptr || !interval->is_fine || interval->is_bare) return;
    // "2 hours from 3pm" more often starts then.
    if (words_.is(at, "from")) {
      if (!words_.is(interval->first - 1, "for") && !words_.is(time.next, kRangeLinks))
        time.certainty *= 0.7F;
      return;
    }
    time.first = interval->first;
    time.value += sign * static_cast<int>(std::lround(interval->seconds));
    // "for an hour after 3pm" may start at any time after it.
    time.certainty *= interval->certainty * (words_.is(interval->first - 1, "for") ? 0.4F
                                             : names_event                         ? 0.6F
                                                                                   : 0.9F);
  }

  const Words& words_;
  const int today_;
  TimeExpressions& found_;
  std::vector<Interval> intervals_;  // In the order of the text. None overlap.
};

}  // namespace

Task<> apply_counts(const Words& words, const std::vector<Number>& numbers, int today,
                    TimeExpressions& found) {
  Counter counter(words, today, found);
  co_await counter.apply(numbers);
}

}  // namespace offhand::english
