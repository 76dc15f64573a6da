#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "english/date_words.h"
#include "english/time_expressions.h"

namespace offhand::english {

// Reads the days of a text from left to right. Each `read_` takes a first word, and returns the
// word after what it read, or zero. Where it takes `at` too, that is the word after a leading
// weekday.
class DayReader {
 public:
  DayReader(const Words& words, int today, DateOrder order)
      : words_(words), today_(today), this_year_(date_of(today).year), order_(order) {}

  Task<std::vector<TimeExpression>> read();

 private:
  using Form = TimeExpression::Form;

  struct Guess {
    int value;
    float certainty;
  };

  struct Period {
    enum class Length : std::uint8_t { week, month, longer };
    int first, next;  // In days.
    Length length;
    float certainty = 1;
    bool recurs = false;  // "of the month" may be of the next one.
  };

  // days.cpp: dates with the name of a month, and what any date leaves out.
  std::size_t read_at(std::size_t first);
  std::size_t add(std::size_t first, std::size_t next, int day, float certainty,
                  Form form = Form::other);
  // A year of -1 is to be guessed.
  std::size_t add_date(std::size_t first, std::size_t next, Date date, float certainty = 1);
  Guess guess_year(std::size_t first, std::size_t next, Date date);
  Guess year_from_text(std::size_t first, std::size_t next, Date date);
  int take_weekday_after(std::size_t& at) const;
  int year_after_clock(std::size_t at) const;
  std::size_t read_year_first(std::size_t first, std::size_t at);
  std::size_t read_month_first(std::size_t first, std::size_t at);
  std::size_t read_day_first(std::size_t first, std::size_t at);
  std::size_t read_day_alone(std::size_t first, std::size_t next, int day);

  // day_figures.cpp: dates in figures alone.
  std::size_t read_figures(std::size_t first, std::size_t at);
  std::size_t read_packed(std::size_t first, std::size_t at);
  std::size_t add_either_order(std::size_t first, std::size_t next, Date month_first, bool dotted);

  // relative_days.cpp: days that are named by their place in a week, a month or a year.
  std::optional<Period> take_period(std::size_t& at);
  std::optional<Period> take_named_period(std::size_t& at, int shift);
  std::size_t read_nth(std::size_t first);
  std::size_t read_edge(std::size_t first);
  std::size_t read_holiday(std::size_t first);
  std::size_t read_near_day(std::size_t first);
  std::size_t read_period(std::size_t first);
  std::size_t read_weekday(std::size_t first);
  void settle_weekdays();

  const Words& words_;
  const int today_, this_year_;
  const DateOrder order_;

  // The first pass learns the years, and the order of day and month, that the text uses.
  bool learning_ = true;
  bool has_day_first_ = false, has_month_first_ = false;
  std::vector<TimeExpression> years_;  // The dates that have a year.
  std::size_t year_ = 0;               // The one of them that was last used.
  std::optional<int> last_named_;
  int weekday_ = -1;  // That stands before the date being read.
  std::vector<TimeExpression> found_;
};

}  // namespace offhand::english
