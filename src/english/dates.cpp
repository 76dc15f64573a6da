#include "english/dates.h"

#include <algorithm>
#include <utility>

#include "english/date_words.h"
#include "english/time_expressions.h"

namespace offhand::english {
namespace {

constexpr const char* kFillers =
    "t|,|-|@|:|(|)|.|at|on|of|from|by|for|around|about|before|after|between|starting|in|the|early|"
    "late|morning|afternoon|evening|night";
// Of the whole's value, where only the day that it is counted from was pointed at.
constexpr float kByAnchor = 0.75F;

// Puts the days and the times of a text together.
class DateReader {
 public:
  DateReader(const Words& words, const Moment& now, TimeExpressions parts)
      : words_(words), now_(now), parts_(std::move(parts)) {}

  std::vector<When> read() {
    for (const TimeExpression& day : days_) add_day(day);
    share_zones();
    for (std::size_t i = 0; i < times_.size(); ++i) read_time(i);
    for (std::size_t i = 0; i < days_.size(); ++i) {
      if (days_[i].anchor.size() == 0) continue;
      When when = found_[i];
      when.certainty *= kByAnchor;
      when.whole_certainty *= kByAnchor;
      add(days_[i].anchor, when);
    }
    for (const TimeExpression& instant : parts_.instants) add_instant(instant);
    read_present();
    std::ranges::stable_sort(found_, {},
                             [](const When& when) { return std::pair(when.begin, when.end); });
    return std::move(found_);
  }

 private:
  using Form = TimeExpression::Form;

  void add(Range span, When when) {
    when.begin = words_.begin(span.begin);
    when.end = words_.end(span.end - 1);
    found_.push_back(when);
  }

  // In a date and time, its hour is only a guess: midnight, unless a part of the day is named.
  void add_day(const TimeExpression& day) {
    static constexpr int kHours[] = {0, 9, 15, 19, 21};
    constexpr const char* kParts = "morning afternoon evening night|tonight|tonite";
    const int part = std::max(words_.index(day.next - 1, kParts), words_.index(day.next, kParts));
    When when{0,
              0,
              {day.value, kHours[part + 1] * 3600, now_.offset_minutes},
              true,
              false,
              day.certainty,
              day.certainty / 2};
    when.order_is_guessed = day.order_is_guessed;
    add({day.first, day.next}, when);
  }

  void add_instant(const TimeExpression& instant) {
    add({instant.first, instant.next},
        {0, 0, now_.after(instant.value), true, true, instant.certainty, instant.certainty});
  }

  void read_present() {
    for (std::size_t at = 0; at < words_.size(); ++at) {
      std::size_t next = at;
      const int kind =
          take_phrase(words_, next, "now immediately|asap|rightaway|straightaway|atthemoment");
      const bool is_counted =
          words_.is(at - (words_.is(at - 1, "right") ? 2 : 1), "from|before|after") &&
          !words_.is(next, kRangeLinks) && !words_.is(next, "on");
      if (kind < 0 || is_counted) continue;
      add_instant({at, next, 0, words_.is(next, "+|plus|minus") ? kPartial : kind == 0 ? 1 : 0.7F});
    }
  }

  // The two are the ends of a range, or a choice.
  bool is_pair(std::size_t first) const {
    return first + 1 < times_.size() && times_[first].next + 1 == times_[first + 1].first &&
           (words_.is(times_[first].next, kRangeLinks) || words_.is(times_[first].next, "and|or"));
  }

  // A zone that is named once is of every time near it: "2pm to 4pm PDT".
  void share_zones() {
    const auto share = [&](std::size_t from, std::size_t to) {
      if (times_[to].zone || !times_[from].zone) return;
      const std::size_t left = std::min(from, to);
      const std::size_t gap = times_[left + 1].first - times_[left].next;
      if (gap > 24) return;
      times_[to].zone = times_[from].zone;
      bool is_range = is_pair(left);
      for (std::size_t at = times_[left].next; gap < 12 && at < times_[left + 1].first; ++at)
        is_range = is_range || words_.is(at, "to|until|till|through|ends|ending|end");
      if (!is_range) times_[to].zone->certainty *= 0.75F;
    };
    for (std::size_t i = times_.size(); i-- > 1;) {
      if (is_pair(i - 1)) share(i, i - 1);
    }
    for (std::size_t i = 1; i < times_.size(); ++i) share(i - 1, i);
    for (std::size_t i = times_.size(); i-- > 1;) share(i, i - 1);
  }

  // Only words such as "at" lie between the two.
  bool adjoins(std::size_t left_next, std::size_t right_first) const {
    if (right_first < left_next || right_first - left_next > 4) return false;
    for (std::size_t at = left_next; at < right_first; ++at) {
      if (!words_.is(at, kFillers) || (words_.is(at, ".") && words_[at - 1].size() > 4))
        return false;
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

  struct Placing {
    const TimeExpression* day = nullptr;
    bool is_beside = false;
  };

  // The day that a time belongs to: the one beside it or its range, or else the last one named.
  // The end of a range has none unless it has one of its own.
  Placing day_for(std::size_t index, bool closes) const {
    const TimeExpression& time = times_[index];
    const TimeExpression* before = likelier(passed_ - 1, passed_ - 2);
    const TimeExpression* after = likelier(passed_, passed_ + 1);
    const std::size_t last = is_pair(index) ? index + 1 : index;
    const bool follows = before != nullptr && adjoins(before->next, time.first);
    const bool leads = after != nullptr && adjoins(times_[last].next, after->first);
    if (follows && before != taken_ && !closes) return {before, true};
    if (closes) {
      // In "Mon 9am-5pm, Tue 10am-4pm" the next day has times of its own.
      const bool is_claimed =
          leads && last + 1 < times_.size() && adjoins(after->next, times_[last + 1].first);
      const bool is_own = leads && after != taken_ && !is_claimed &&
                          !starts_line(words_, after->first) && !words_.is(time.next, ".|-");
      return {is_own ? after : nullptr, is_own};
    }
    if (leads) return {after, true};
    return {before != nullptr ? before : after, follows};
  }

  // Sets the day of a time that the text gives none for: the next such time.
  void place_after_now(const TimeExpression& time, When& when) const {
    Moment there = now_;
    if (time.zone) time.zone->place(there);
    there = there.after(std::int64_t{60} * (there.offset_minutes - now_.offset_minutes));
    const bool is_gone = time.value < there.second;
    const bool looks_back = tense_before(words_, time.first) == Tense::past;
    when.moment.day = there.day + (is_gone ? 1 : 0) - (looks_back ? 1 : 0);
    when.whole_certainty *= looks_back ? 0.6F : is_gone ? 0.75F : 0.9F;
  }

  void read_time(std::size_t index) {
    const TimeExpression& time = times_[index];
    while (passed_ < days_.size() && days_[passed_].first <= time.first) ++passed_;
    const bool closes = index > 0 && last_next_ + 1 == time.first &&
                        (words_.is(last_next_, kRangeLinks) || is_pair(index - 1));
    const auto [day, is_beside] = day_for(index, closes);
    When when{0, 0, {0, 0, now_.offset_minutes}, false, true, time.certainty, time.certainty};
    bool is_overnight = false;
    if (day != nullptr) {
      // A night's small hours are on the next day, and a day's midnight is most often its end.
      const bool at_night =
          words_.is(day->next - 1, "tonight|tonite|night") || words_.is(day->next, "night");
      const bool is_midnight = time.form == Form::midnight && !is_pair(index);
      is_overnight = is_midnight || (at_night && time.value < 5 * 3600);
      when.moment.day = day->value + (is_overnight ? 1 : 0);
      day_certainty_ = day->certainty * (!is_overnight ? 1 : at_night ? 0.85F : 0.6F);
      if (!is_beside) day_certainty_ *= days_.size() > 1 ? 0.8F : 0.95F;
      when.whole_certainty *= day_certainty_;
    } else if (closes) {
      const bool is_choice = words_.is(last_next_, "or") || is_moved_to(words_, time.first);
      when.moment.day = last_.day + (!is_choice && time.value <= last_.second ? 1 : 0);
      // An earlier hour may be on either day, unless the range is plainly of one night.
      const bool is_odd =
          time.value <= last_.second && (is_choice || last_.second - time.value < 6 * 3600);
      when.whole_certainty *= day_certainty_ * (is_odd ? 0.75F : 1);
    } else {
      place_after_now(time, when);
      day_certainty_ = when.whole_certainty / time.certainty;
    }
    if (time.day_is_unread && !is_beside && !closes) {
      when.whole_certainty *= kPartial;
      day_certainty_ *= kPartial;
    }
    when.moment = when.moment.after(time.value);
    if (time.zone) when.zone_certainty = time.zone->place(when.moment);
    add({time.first, time.next}, when);
    last_ = when.moment;
    last_next_ = time.next;
    if (day == nullptr || !is_beside) return;

    taken_ = day;
    When& day_alone = found_[day - days_.data()];
    if (day_alone.moment.day == when.moment.day) {
      day_alone.moment = when.moment;
      day_alone.whole_certainty = when.whole_certainty;
      day_alone.zone_certainty = when.zone_certainty;
    }
    if (day->first > time.first && is_pair(index)) return;  // The rest of its range lies between.
    last_next_ = std::max(day->next, time.next);
    when.has_day = day->value == when.moment.day;  // Or else a date alone is the day as named.
    when.certainty = when.whole_certainty;
    add({std::min(day->first, time.first), last_next_}, when);
  }

  const Words& words_;
  const Moment now_;
  TimeExpressions parts_;
  std::vector<TimeExpression>& days_ = parts_.days;
  std::vector<TimeExpression>& times_ = parts_.times;
  std::size_t passed_ = 0;                 // The days that start no later than the time being read.
  const TimeExpression* taken_ = nullptr;  // The last day that had a time beside it.
  Moment last_;                            // The last time,
  std::size_t last_next_ = 0;              // the word after it and its day,
  float day_certainty_ = 1;                // and how certain that day is.
  std::vector<When> found_;                // It starts with the days, in their order.
};

// In "from 14 to 18 August" the figures are days.
void drop_days_among_times(TimeExpressions& parts) {
  std::size_t day = 0;
  std::erase_if(parts.times, [&](const TimeExpression& time) {
    while (day < parts.days.size() && parts.days[day].next <= time.first) ++day;
    return day < parts.days.size() && parts.days[day].first <= time.first &&
           time.form == TimeExpression::Form::figure;
  });
}

}  // namespace

Task<std::vector<When>> read_dates(const Words& words, const std::vector<Number>& numbers,
                                   const Moment& now, DateOrder order) {
  TimeExpressions parts;
  parts.days = co_await read_days(words, now.day, order);
  parts.times = co_await read_times(words, now);
  co_await apply_counts(words, numbers, now.day, parts);
  co_await Pause{};
  drop_days_among_times(parts);
  doubt_fragments(words, parts);
  co_await Pause{};
  co_return DateReader(words, now, std::move(parts)).read();
}

}  // namespace offhand::english
