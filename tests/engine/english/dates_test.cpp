#include "english/dates.h"

#include <doctest/doctest.h>

#include <random>
#include <string>
#include <vector>

namespace offhand::english {
namespace {

const Moment kNow = *parse_moment("2026-03-04T10:00:00+01:00");  // A Wednesday.

struct Case {
  std::string text, expected;
  std::string span{};  // If it is not the whole text.
};

// The likeliest reading of the span, with a "?" if it is doubtful.
std::string reading(const Case& sample, const char* layout) {
  const Words words(sample.text);
  const std::string& span = sample.span.empty() ? sample.text : sample.span;
  When best;
  best.certainty = 0;
  for (const When& when : read_dates(words, read_numbers(words), kNow)) {
    const bool matches = sample.text.substr(when.begin, when.end - when.begin) == span;
    if (matches && when.certainty > best.certainty) best = when;
  }
  if (best.certainty == 0) return "none";
  return write_moment(best.moment, layout) + (best.certainty < 0.65F ? "?" : "");
}

void check_cases(const char* layout, const std::vector<Case>& cases) {
  for (const Case& sample : cases)
    CHECK_MESSAGE(reading(sample, layout) == sample.expected, sample.text);
}

}  // namespace

TEST_CASE("dates are read in figures and in words") {
  check_cases("CY-M-D", {
                            {"2026-07-09", "2026-07-09"},
                            {"2026/7/9", "2026-07-09"},
                            {"March 4th, 2027", "2027-03-04"},
                            {"Sept. 30 2025", "2025-09-30"},
                            {"4 Mar 26", "2026-03-04"},
                            {"04-Mar-99", "1999-03-04"},
                            {"12 January 1980", "1980-01-12"},
                            {"the third of May", "2026-05-03"},
                            {"June twenty-first", "2026-06-21"},
                            {"Friday 5 June", "2026-06-05"},
                            {"13/04/2026", "2026-04-13"},
                            {"04/13/2026", "2026-04-13"},
                            {"04.03.2026", "2026-03-04"},
                            {"03/04/2026", "2026-03-04?"},
                            {"from 03/04/2026 to 13/04/2026", "2026-04-03", "03/04/2026"},
                            {"29 February 2028", "2028-02-29"},
                            {"2026-02-30", "none"},
                            {"April 31, 2026", "none"},
                            {"4 May 10 am", "2026-05-04", "4 May"},
                            {"you may 5 times", "none", "may"},
                        });
}

TEST_CASE("days are counted from the present") {
  check_cases("CY-M-D", {
                            {"today", "2026-03-04"},
                            {"tomorrow", "2026-03-05"},
                            {"the day after tomorrow", "2026-03-06"},
                            {"yesterday", "2026-03-03"},
                            {"Friday", "2026-03-06"},
                            {"next Friday", "2026-03-06?"},
                            {"next Monday", "2026-03-09"},
                            {"Friday next week", "2026-03-13"},
                            {"last Friday", "2026-02-27"},
                            {"the 13th", "2026-03-13"},
                            {"the 2nd", "2026-04-02"},
                            {"the 13th of next month", "2026-04-13"},
                            {"in three days", "2026-03-07"},
                            {"in a week", "2026-03-11"},
                            {"2 months from now", "2026-05-04"},
                            {"ten days ago", "2026-02-22"},
                        });
}

TEST_CASE("a date takes what it lacks from the text, or else the nearest") {
  check_cases("CY-M-D", {
                            {"3-7 May 2027", "2027-05-03", "3"},
                            {"3-7 May 2027", "2027-05-07", "7 May 2027"},
                            {"May 3 to 7, 2027", "2027-05-03", "May 3"},
                            {"May 3 to 7, 2027", "2027-05-07", "7, 2027"},
                            {"in on 1 May 2028 and out again by June 2", "2028-06-02", "June 2"},
                            {"Dec 28, 2026 to Jan 3", "2027-01-03", "Jan 3"},
                            {"Dec 28 to Jan 3, 2027", "2026-12-28", "Dec 28"},
                            {"born 4 May 1980, due June 3", "2026-06-03", "June 3"},
                            {"arrive May 3 and leave on the 7th", "2026-05-07", "the 7th"},
                            {"December 20", "2026-12-20"},
                            {"I paid on December 20", "2025-12-20", "December 20"},
                            {"January 2", "2027-01-02"},
                            {"I was hoping for Friday", "2026-03-06", "Friday"},
                            {"5 June 2027 $20", "2027-06-05", "5 June 2027"},
                        });
}

TEST_CASE("times are read on either clock") {
  check_cases("h:m", {
                         {"7:30 pm", "19:30"},
                         {"7.30pm", "19:30"},
                         {"7:30 p.m.", "19:30"},
                         {"730pm", "19:30"},
                         {"19h30", "19:30"},
                         {"19:30", "19:30"},
                         {"07:05", "07:05"},
                         {"7am", "07:00"},
                         {"12am", "00:00"},
                         {"12:15 PM", "12:15"},
                         {"noon", "12:00"},
                         {"midnight", "00:00"},
                         {"seven thirty", "07:30"},
                         {"seven oh five pm", "19:05"},
                         {"half past six", "06:30"},
                         {"quarter to eight", "07:45"},
                         {"ten to one pm", "12:50"},
                         {"9 o'clock at night", "21:00"},
                         {"6 in the morning", "06:00"},
                         {"tonight at 9", "21:00"},
                         {"2-4pm", "14:00", "2"},
                         {"11-1pm", "11:00", "11"},
                         {"9am to 5", "17:00", "5"},
                         {"at 7", "07:00?", "7"},
                         {"at 3", "15:00?", "3"},
                         {"dinner at 7", "19:00", "7"},
                         {"wake me at 5", "05:00", "5"},
                         {"at 7%", "none", "7"},
                         {"at 7.25 percent", "none", "7.25"},
                         {"25:61", "none"},
                         {"from 14 to 18 August", "none", "18"},
                     });
}

TEST_CASE("a day and a time are put together") {
  check_cases("CY-M-DTh:mZ",
              {
                  {"2026-07-09T08:15:00Z", "2026-07-09T08:15Z"},
                  {"2026-07-09T08:15:00-05:00", "2026-07-09T08:15-05:00"},
                  {"2026-07-09 10:00-11:00", "2026-07-09T11:00+01:00", "11:00"},
                  {"tomorrow at 3pm EST", "2026-03-05T15:00-05:00"},
                  {"4 Mar 27 at 5pm", "2027-03-04T17:00+01:00", "5pm"},
                  {"8am on Friday", "2026-03-06T08:00+01:00"},
                  {"in 20 minutes", "2026-03-04T10:20+01:00"},
                  {"in half an hour", "2026-03-04T10:30+01:00"},
                  {"in 15 hours", "2026-03-05T01:00+01:00"},
                  {"in two days at noon", "2026-03-06T12:00+01:00"},
                  {"tonight at midnight", "2026-03-05T00:00+01:00"},
                  {"9am", "2026-03-05T09:00+01:00"},
                  {"On Friday we meet from 2 to 4pm", "2026-03-06T16:00+01:00", "4pm"},
                  {"5pm on Monday, 6pm on Tuesday", "2026-03-10T18:00+01:00", "6pm"},
              });
}

TEST_CASE("the calendar agrees with itself, and a moment needs its offset") {
  for (int day = *day_of({1896, 1, 1}); day < *day_of({2104, 1, 1}); day += 3) {
    if (day_of(date_of(day)) != day) FAIL(day);
  }
  CHECK(day_of({1970, 1, 1}) == 0);
  CHECK(weekday_of(*day_of({2000, 2, 29})) == 1);
  CHECK_FALSE(day_of({1900, 2, 29}));
  CHECK(write_moment(*parse_moment("2026-01-01T00:30:05.250+0530"), "CY-M-DTh:m:sU") ==
        "2025-12-31T19:00:05Z");
  for (const char* bad :
       {"", "2026-03-04", "2026-03-04T10:00:00", "2026-13-04T10:00Z", "2026-03-04T24:00Z"}) {
    CHECK_FALSE(parse_moment(bad));
  }
}

TEST_CASE("any jumble of words gives spans inside the text, in order") {
  const std::vector<std::string> pieces = {
      "1",     "12",    "007",     "2026",  "999",      ",",       ".",        "-",      "/",
      ":",     " ",     " ",       " ",     "$",        "°",       "\xFF",     "[",      "^",
      "e",     "h",     "a ",      "half ", "and ",     "to ",     "at ",      "in ",    "the ",
      "of ",   "May ",  "pm",      "th",    "twenty ",  "second ", "hundred ", "minus ", "hour ",
      "past ", "next ", "Friday ", "ago ",  "quarter ", "million "};
  std::mt19937 random(7);
  for (int round = 0; round < 4000; ++round) {
    std::string text;
    for (int count = random() % 12; count >= 0; --count) text += pieces[random() % pieces.size()];
    const Words words(text);
    const auto check_spans = [&](const auto& readings) {
      std::uint32_t last = 0;
      for (const auto& found : readings) {
        if (found.begin < last || found.begin >= found.end || found.end > text.size()) FAIL(text);
        last = found.begin;
      }
    };
    const std::vector<Number> numbers = read_numbers(words);
    check_spans(numbers);
    check_spans(read_dates(words, numbers, kNow));
  }
}

}  // namespace offhand::english
