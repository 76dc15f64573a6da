#include <algorithm>

#include "english/date_words.h"
#include "english/number_words.h"
#include "english/time_expressions.h"

namespace offhand::english {
namespace {

constexpr const char* kLongUnits =
    "days|week|weeks|weekend|weekends|fortnight|month|months|quarter|quarters|year|years|eve";
constexpr const char* kShortUnits = "hour|hours|hrs|minute|minutes|mins|half|quarter";

class FragmentFinder {
 public:
  FragmentFinder(const Words& words, const TimeExpressions& found)
      : words_(words), is_read_(words.size()) {
    for (const auto* list : {&found.days, &found.times, &found.instants}) {
      for (const TimeExpression& part : *list) {
        for (std::size_t at = part.first; at < part.next; ++at) is_read_[at] = true;
      }
    }
  }

  bool is_part_of_day(const TimeExpression& day) const {
    return has_loose_figures(day) || is_led(day) || is_followed(day);
  }

  bool is_part_of_time(const TimeExpression& time) const {
    const std::size_t before = time.first - 1;
    if (has_loose_figures(time)) return true;
    if (is_unread(before, "half|quarter")) return true;
    if (is_unread(before, "past|to|till|of|after|before") && is_unread(before - 1, kShortUnits))
      return true;
    std::size_t next = time.next;
    return is_unread(before, "past") ||
           (is_unread(next) && read_small_number(words_, next) >= 10 && !words_.is_letters(next));
  }

  // A month, a weekday or linked figures, as "February 30" and "3/45/2026" leave behind.
  bool is_near_unread_day(const TimeExpression& time) const {
    for (std::size_t at = time.first - std::min(time.first, 7U); at < time.next + 5; ++at) {
      if (!is_unread(at)) continue;
      if (words_.is_capital(at) && (month_at(words_, at) > 0 || weekday_at(words_, at) >= 0))
        return true;
      if (words_.links(at, "/|-") && words_.links(at + 2, "/|-") &&
          words_.digits(at + 1, 1, 2) >= 0)
        return true;
      if (words_.is(at, "holiday|eve|birthday|anniversary") ||
          (is_ordinal(at) && words_.is_digits(at - 1) && !words_.is_letters(at + 1)))
        return true;
    }
    return false;
  }

 private:
  bool is_unread(std::size_t at) const { return at < words_.size() && is_read_[at] == 0; }
  bool is_unread(std::size_t at, const char* list) const {
    return is_unread(at) && words_.is(at, list);
  }
  bool is_ordinal(std::size_t at) const {
    return is_ordinal_word(words_, at) || (words_.is(at, "st|nd|rd|th") && words_.joined(at));
  }

  // As in "7-2026-03-04" or "3/4/202".
  bool has_loose_figures(const TimeExpression& part) const {
    const auto is_loose = [&](std::size_t mark, std::size_t figures) {
      return words_.links(mark, "-|/|.|:") && is_unread(figures) && words_.is_digits(figures);
    };
    return is_loose(part.first - 1, part.first - 2) || is_loose(part.next, part.next + 1);
  }

  // "some weeks after", "the second", "every other" or "the week of"
  bool is_led(const TimeExpression& day) const {
    std::size_t at = day.first - 1;
    if (starts_line(words_, day.first)) return false;
    if (day.form != TimeExpression::Form::dated && is_unread(at) &&
        (is_ordinal(at) ||
         words_.is(at, "every|each|other|alternate|final|that|same|closest|nearest"))) {
      return true;
    }
    if (is_unread(at, "last|previous|following")) return true;
    if (words_.is(at, "to") && words_.has("closest|nearest", at - std::min<std::size_t>(at, 2), at))
      return true;
    if (is_unread(at, "the")) --at;
    if (is_unread(at, "to|of|than") && words_.is(at - 1, "prior|ahead|later|earlier")) {
      --at;
    } else if (!is_unread(at, "after|before|from|following|preceding|of|in|ending")) {
      return false;
    }
    if (words_.is(at, "of|in") && is_unread(at - 1) &&
        (is_ordinal(at - 1) || words_.is_digits(at - 1) || weekday_at(words_, at - 1) >= 0)) {
      return words_.is(at, "of") || month_at(words_, day.first) > 0;
    }
    // "the second payday after"
    if (words_.is(at, "after|before|following") && is_unread(at - 1) &&
        (is_ordinal(at - 2) || words_.is(at - 2, "next|last"))) {
      return true;
    }
    // A length with its number before "from" was weighed when it was counted.
    const bool is_weighed =
        words_.is(at, "from") &&
        (words_.is_digits(at - 2) || words_.is(at - 2, "a|an") || is_number_word(at - 2));
    return is_unread(at - 1, kLongUnits) && !is_weighed && !words_.is(at, "in");
  }

  bool is_number_word(std::size_t at) const { return read_small_number(words_, at) >= 0; }

  // "of the second week", "eve", "next month" or a year that was not taken.
  bool is_followed(const TimeExpression& day) const {
    std::size_t at = day.next;
    if (starts_line(words_, at)) return false;
    const bool is_dated = day.form == TimeExpression::Form::dated;
    if (is_unread(at, "eve|week|fortnight|weekend|bc|bce")) return true;
    if (is_unread(at, "+|plus|minus") && is_unread(at + 1) && words_.is_digits(at + 1)) return true;
    if (!is_dated && words_.is(at, "after|before|following|prior|of") &&
        (words_.is(day.first - 1, "the") || words_.is(day.first, "the")) &&
        !words_.is_digits(at + 1) && !words_.is(at + 1, "lunch|work|noon|school|dinner")) {
      return true;
    }
    const bool has_year =
        words_.digits(day.next - 1, 4, 4) > 0 || words_.digits(day.first, 4, 4) > 0;
    if (has_year) return false;
    const bool is_linked = words_.take(at, "of|in");
    if (!is_linked) words_.take(at, ",");
    if (starts_line(words_, at)) return false;
    if (is_unread(at) && words_.is_digits(at) && !number_goes_on(words_, at + 1)) {
      const std::size_t length = words_[at].size();
      // The figures of a date that does not exist, as in "Friday 31 April", or a year.
      if (length == 4 || (day.form == TimeExpression::Form::weekday && length <= 2)) return true;
      const bool counts = words_.is_letters(at + 1) && !words_.is(at + 1, "ad|ce|bc");
      if (is_dated && length == 2 && at == day.next && !counts) return true;
    }
    // A month or a year beside a day changes it, whether or not it was read as one of its own.
    if (month_at(words_, at) > 0)
      return !is_dated && (is_unread(at) || is_linked) && !words_.is(at, "may");
    for (const std::size_t end = at + (is_linked ? 3 : 2); at < end; ++at) {
      if (words_.is(at, "week|weeks|month|months|year|years"))
        return is_linked || words_.is(at - 1, kShifts) || words_.is(at + 1, "ago|from|later|hence");
      if (!words_.is(at, "the|a|that|same") && !words_.is(at, kShifts) && !words_.is_digits(at) &&
          !is_number_word(at))
        break;
    }
    return false;
  }

  const Words& words_;
  std::vector<std::uint8_t> is_read_;  // By word.
};

}  // namespace

void doubt_fragments(const Words& words, TimeExpressions& found) {
  const FragmentFinder finder(words, found);
  for (TimeExpression& day : found.days) {
    if (finder.is_part_of_day(day)) day.certainty *= kPartial;
  }
  for (TimeExpression& time : found.times) {
    if (finder.is_part_of_time(time)) time.certainty *= kPartial;
    time.day_is_unread = finder.is_near_unread_day(time);
  }
}

}  // namespace offhand::english
