#include <cstdlib>

#include "english/day_reader.h"

namespace offhand::english {

// "2026-03-04", "04.03.2026", "3 / 4 / 26", "2026 03 04", "12/25" or "03/2026"
std::size_t DayReader::read_figures(std::size_t first, std::size_t at) {
  if (!words_.is_digits(at)) return 0;
  if (const std::size_t next = read_packed(first, at)) return next;
  const bool has_marks = words_.is(at + 1, "-|/|.|\\|:|_");
  const std::size_t step = has_marks ? 2 : 1;
  const std::size_t second = at + step, third = second + step;
  // The figures at this word go on from those before, as the second do from the first.
  const auto continues = [&](std::size_t figures) {
    return words_.is_digits(figures) && words_.is_digits(figures - step) &&
           !starts_line(words_, figures) &&
           (!has_marks || (words_[figures - 1] == words_[at + 1] &&
                           words_.joined(figures) == words_.joined(second)));
  };
  // A date may follow another, as in "2026-03-04-2026-03-09".
  const bool follows_date = !found_.empty() && found_.back().next + 1 == at;
  if (!continues(second) || (has_marks && continues(at) && !follows_date)) return 0;
  const int left = words_.digits(at, 1, 4);
  const int middle = words_.digits(second, 1, 2);
  const bool is_tight = words_.joined(second);
  const bool starts_with_year = words_[at].size() == 4;

  if (!continues(third)) {
    if (!has_marks || !words_.is(at + 1, "/|-")) return 0;
    const int year = starts_with_year ? left : words_.digits(second, 4, 4);
    if (year / 200 == 10 || year / 100 == 19)
      return is_tight
                 ? add_date(first, second + 1, {year, starts_with_year ? middle : left, 1}, 0.4F)
                 : 0;
    // Without a weekday or "on", "3-4" is a range.
    const bool is_cued = weekday_ >= 0 || words_.is(at - 1, "on");
    if (words_.is(at + 1, "-") && (!is_cued || !is_tight || (left <= 12) == (middle <= 12)))
      return 0;
    if (number_goes_on(words_, second + 1)) return 0;
    return add_either_order(first, second + 1, {-1, left, middle}, false);
  }

  const std::size_t next = third + 1;
  const int right = words_.digits(third, 1, 4);
  const bool ends_with_year = words_[third].size() == 4;
  if (starts_with_year) {
    if (words_[third].size() > 2 || (!is_tight && number_goes_on(words_, next))) return 0;
    if (middle > 12) return add_date(first, next, {left, right, middle}, 0.6F);
    if (!has_marks && left / 200 != 10 && left / 100 != 19) return 0;
    return add_date(first, next, {left, middle, right}, has_marks ? 1 : 0.8F);
  }
  if (words_.is(at + 1, ":") || left < 0 || left > 99) return 0;
  if (ends_with_year) {
    if (right < 1000 || (!has_marks && right / 200 != 10 && right / 100 != 19)) return 0;
    return add_either_order(first, next, {right, left, middle}, words_.is(at + 1, "."));
  }
  const bool is_spaced_slash = words_.is(at + 1, "/");
  if (words_[third].size() != 2 || !(is_tight || is_spaced_slash) || continues(third + step))
    return 0;
  if (left > 31 || (order_ == DateOrder::year_first && words_[at].size() == 2 && middle <= 12 &&
                    right <= 31 && !has_day_first_ && !has_month_first_)) {
    return add_date(first, next, {full_year(left, this_year_), middle, right}, 0.7F);
  }
  const std::size_t end = add_either_order(
      first, next, {full_year(right, this_year_), left, middle}, words_.is(at + 1, "."));
  // "26-03-04" may start with its year, if that is the nearer.
  const auto years_away = [&](int figures) {
    return std::abs(full_year(figures, this_year_) - this_year_);
  };
  if (end != 0 && left > 12 && right <= 31 && years_away(left) < years_away(right) && weekday_ < 0)
    found_.back().certainty *= years_away(right) > 2 ? 0.5F : 0.75F;
  return end;
}

// "20260304" or "2026-W10-3"
std::size_t DayReader::read_packed(std::size_t first, std::size_t at) {
  if (const int year = words_.digits(at, 4, 4); year > 0 && words_.is(at + 2, "w")) {
    const int week = words_.digits(at + 3, 2, 2);
    const int weekday = words_.links(at + 4, "-") ? words_.digits(at + 5, 1, 1) : -1;
    if (week < 1 || week > 53 || weekday == 0 || weekday > 7) return 0;
    const int monday = weekday_on_or_before(start_of_month(year, 1) + 3, 0) + (week - 1) * 7;
    return weekday < 0 ? add(first, at + 4, monday, 0.4F)
                       : add(first, at + 6, monday + weekday - 1, 1, Form::dated);
  }
  const int figures = words_.digits(at, 8, 8);
  if (figures < 0) return 0;
  if (const int year = figures / 10000; year >= 1900 && year < 2100) {
    if (const std::size_t next =
            add_date(first, at + 1, {year, figures / 100 % 100, figures % 100}, 0.9F))
      return next;
  }
  const int year = figures % 10000;
  if (year < 1900 || year >= 2100) return 0;
  return add_either_order(first, at + 1, {year, figures / 1000000, figures / 10000 % 100}, false);
}

std::size_t DayReader::add_either_order(std::size_t first, std::size_t next, Date month_first,
                                        bool dotted) {
  const Date day_first{month_first.year, month_first.day, month_first.month};
  const bool has_year = month_first.year >= 0;
  const float certainty = has_year ? 1 : 0.85F;  // Or else it may be a fraction.
  if (month_first.month == month_first.day) return add_date(first, next, month_first, certainty);
  if (month_first.month > 12 || month_first.day > 12) {
    const bool swap = month_first.month > 12;
    const std::size_t end = add_date(first, next, swap ? day_first : month_first, certainty);
    // "24/7" and "1/16" say nothing of the order.
    if (end != 0 && (has_year || weekday_ >= 0)) (swap ? has_day_first_ : has_month_first_) = true;
    return end;
  }

  std::size_t after = next;
  const int weekday = weekday_ >= 0 ? weekday_ : take_weekday_after(after);
  const auto fits = [&](Date date) {
    if (!has_year) date.year = guess_year(first, next, date).value;
    const std::optional<int> day = day_of(date);
    return day && weekday_of(*day) == weekday && (has_year || std::abs(*day - today_) < 183);
  };
  if (weekday >= 0 && fits(day_first) != fits(month_first)) {
    const bool swap = fits(day_first);
    if (learning_ && has_year) (swap ? has_day_first_ : has_month_first_) = true;
    return add_date(first, next, swap ? day_first : month_first, certainty * 0.95F);
  }
  if (has_day_first_ != has_month_first_)
    return add_date(first, next, has_day_first_ ? day_first : month_first, certainty * 0.92F);
  if (dotted) return add_date(first, next, day_first, order_ == DateOrder::day_first ? 1 : 0.75F);

  const bool swap = order_ == DateOrder::day_first;
  const std::size_t count = found_.size();
  add_date(first, next, swap ? month_first : day_first, certainty * 0.3F);
  const std::size_t end = add_date(first, next, swap ? day_first : month_first, certainty * 0.5F);
  for (std::size_t i = count; i < found_.size(); ++i) found_[i].order_is_guessed = true;
  return end;
}

}  // namespace offhand::english
