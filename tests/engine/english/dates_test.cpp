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
  for (const When& when : read_dates(words, read_numbers(words).finish(), kNow).finish()) {
    const bool matches = sample.text.substr(when.begin, when.end - when.begin) == span;
    if (matches && when.certainty > best.certainty) best = when;
  }
  if (best.certainty == 0) return "none";
  return write_moment(best.moment, layout) + (best.certainty < 0.65F ? "?" : "");
}

// The likeliest reading of the whole text.
When whole(const std::string& text, DateOrder order = DateOrder::month_first) {
  const Words words(text);
  When best;
  best.certainty = 0;
  for (const When& when : read_dates(words, read_numbers(words).finish(), kNow, order).finish()) {
    if (when.begin == 0 && when.end == text.size() && when.certainty > best.certainty) best = when;
  }
  return best;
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
                            {"next Friday", "2026-03-13?"},
                            {"this coming Friday", "2026-03-06"},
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
                         {"half past six", "18:30"},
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

TEST_CASE("dates are read in mixed spellings") {
  check_cases("CY-M-D", {
                            {"2021/Oct/19", "2021-10-19"},
                            {"2021, 19 October", "2021-10-19"},
                            {"17-Aug-2024", "2024-08-17"},
                            {"17AUG24", "2024-08-17"},
                            {"Aug-17-24", "2024-08-17"},
                            {"Aug.17.2024", "2024-08-17"},
                            {"17 - Aug - 2024", "2024-08-17"},
                            {"17 / 08 / 2024", "2024-08-17"},
                            {"2024. 8. 17", "2024-08-17"},
                            {"2024 08 17", "2024-08-17"},
                            {"20240817", "2024-08-17"},
                            {"2026-W10-3", "2026-03-04"},
                            {"Aug 17, '24", "2024-08-17"},
                            {"June 5 next year", "2027-06-05"},
                            {"next year on June 5", "2027-06-05"},
                            {"the ninth of June, nineteen ninety-one", "1991-06-09"},
                            {"April sixth two thousand twenty seven", "2027-04-06"},
                            {"the 3rd day of April, 2027", "2027-04-03"},
                            {"DOB: 3/14/40", "1940-03-14", "3/14/40"},
                            {"26-03-04", "2004-03-26?"},
                            {"on 9 March 20 people came", "2026-03-09", "9 March"},
                            {"March 9\n2000 Elm Road", "2026-03-09", "March 9"},
                            {"move it from June 5 to March 20", "2026-03-20", "March 20"},
                            {"Dec 28 - Jan 3", "2027-01-03", "Jan 3"},
                            {"the 30th to the 2nd of June", "2026-05-30", "the 30th"},
                        });
}

TEST_CASE("a day is counted from another, which is then no reading of its own") {
  check_cases("CY-M-D",
              {
                  {"30 days after April 1", "2026-05-01"},
                  {"30 days after April 1", "2026-05-01", "April 1"},
                  {"a week from tomorrow", "2026-03-12"},
                  {"two days before June 10, 2026", "2026-06-08"},
                  {"ninety (90) days prior to 1 July 2026", "2026-04-02"},
                  {"a month after January 31, 2027", "2027-02-28"},
                  {"a week after the day after tomorrow", "2026-03-13"},
                  {"Monday week", "2026-03-16"},
                  {"a week on Friday", "2026-03-13"},
                  {"a year ago today", "2025-03-04"},
                  {"Friday in two weeks", "2026-03-20"},
                  {"in 3 weeks' time", "2026-03-25"},
                  {"in 1 year and 2 days", "2027-03-06"},
                  {"three Fridays from now", "2026-03-20"},
                  {"5 business days from today", "2026-03-11"},
                  {"2 working days before March 9", "2026-03-05"},
                  {"the next business day", "2026-03-05"},
                  {"the Monday after Easter", "2026-04-06"},
                  {"the Monday after Easter", "none", "Monday"},
                  {"May 3 + 10 days", "2026-05-13"},
                  {"arrive May 3 and leave two days later", "2026-05-05", "two days later"},
                  {"3 nights from May 3", "2026-05-03", "May 3"},
                  {"twice a week on Friday", "2026-03-06", "Friday"},
              });
}

TEST_CASE("a day is found by its place in a week, a month or a year") {
  check_cases("CY-M-D", {
                            {"the last Friday of April", "2026-04-24"},
                            {"the last Friday of April", "none", "Friday"},
                            {"the second Tuesday in May 2027", "2027-05-11"},
                            {"the second to last day of June", "2026-06-29"},
                            {"the first working day of August", "2026-08-03"},
                            {"the fifth Monday of April", "none"},
                            {"the end of next month", "2026-04-30"},
                            {"the end of Q2 2026", "2026-06-30"},
                            {"the start of May 2026", "2026-05-01"},
                            {"EOM", "2026-03-31"},
                            {"mid-May", "2026-05-16?"},
                            {"Tuesday of last week", "2026-02-24"},
                            {"next week on Thursday", "2026-03-12"},
                            {"Monday to Friday", "2026-03-13", "Friday"},
                            {"Friday at 3pm, March 20", "2026-03-20", "Friday"},
                            {"Friday was wet", "2026-02-27", "Friday"},
                            {"Christmas Eve", "2026-12-24"},
                            {"last New Year's Eve", "2025-12-31"},
                            {"Good Friday", "2026-04-03"},
                            {"Easter 2038", "2038-04-25"},
                            {"Easter 2049", "2049-04-18"},
                            {"Thanksgiving 2027", "2027-11-25"},
                            {"Memorial Day", "2026-05-25"},
                            {"Whit Monday", "2026-05-25"},
                        });
}

TEST_CASE("a weekday chooses among dates, or casts doubt on one") {
  check_cases("CY-M-D", {
                            {"Fri 13th", "2026-03-13"},
                            {"Mon 13th", "2026-04-13?"},
                            {"Friday 03/04/2026", "2026-04-03"},
                            {"03/04/2026 (Fri)", "2026-04-03"},
                            {"Thursday, March 4, 2026", "2026-03-04?"},
                            {"next Friday, March 6", "2026-03-06"},
                            {"Mon 4 - Fri 8 May", "2026-05-04", "Mon 4"},
                        });
}

TEST_CASE("a reading beside unread words of time is doubtful") {
  check_cases("CY-M-D", {
                            {"many days before May 3", "2026-05-03?", "May 3"},
                            {"the second payday after May 3", "2026-05-03?", "May 3"},
                            {"the week of May 4", "2026-05-04?", "May 4"},
                            {"the Friday before the wedding", "2026-03-06?", "Friday"},
                            {"every other Friday", "2026-03-06?", "Friday"},
                            {"the Monday nearest to May 3", "2026-05-03?", "May 3"},
                            {"Friday 31 April", "2026-03-06?", "Friday"},
                            {"May 3 of the same year", "2026-05-03?", "May 3"},
                            {"within 30 days of receipt", "2026-04-03?", "within 30 days"},
                            {"in 3 to 5 business days", "2026-03-09?"},
                            {"in 2-3 days", "2026-03-06?"},
                            {"Orthodox Easter", "2026-04-05?", "Easter"},
                        });
}

TEST_CASE("times are read as people say and type them") {
  check_cases("h:m", {
                         {"at 6", "18:00?", "6"},
                         {"at 6:30", "18:30", "6:30"},
                         {"at 06:30", "06:30", "06:30"},
                         {"out at 6:30, back at 14:00", "06:30", "6:30"},
                         {"7ish", "07:00"},
                         {"7p", "19:00"},
                         {"seat 12A", "none", "12A"},
                         {"0730 hrs", "07:30"},
                         {"oh nine hundred hours", "09:00"},
                         {"half seven", "07:30"},
                         {"quarter of nine", "08:45"},
                         {"25 to 8", "07:35"},
                         {"five oh five in the evening", "17:05"},
                         {"12 midnight", "00:00"},
                         {"two hours before 5pm", "15:00"},
                         {"lunch at 11:30", "11:30", "11:30"},
                     });
}

TEST_CASE("a time is in the zone that is named, on that date") {
  check_cases("CY-M-DTh:mZ",
              {
                  {"2026-05-06 at 14:30 AEST", "2026-05-06T14:30+10:00"},
                  {"March 7 at 9am Pacific Time", "2026-03-07T09:00-08:00"},
                  {"March 8 at 9am PT", "2026-03-08T09:00-07:00"},
                  {"March 28 at 9am London time", "2026-03-28T09:00Z"},
                  {"March 29 at 9am London time", "2026-03-29T09:00+01:00"},
                  {"April 4 at 9am Australia/Sydney", "2026-04-04T09:00+11:00"},
                  {"April 5 at 9am Sydney time", "2026-04-05T09:00+10:00"},
                  {"July 4 3pm (EDT)", "2026-07-04T15:00-04:00"},
                  {"today 3pm UTC+5:30", "2026-03-04T15:00+05:30"},
                  {"today 3pm GMT-3", "2026-03-04T15:00-03:00"},
                  {"today 3pm Central Park", "2026-03-04T15:00+01:00", "3pm"},
                  {"Thu, 5 Mar 2026 08:12:31 -0700", "2026-03-05T08:12-07:00"},
                  {"Thu Mar  5 10:00:00 PST 2020", "2020-03-05T10:00-08:00", "10:00:00 PST"},
                  {"05/Mar/2026:13:55:36 +0000", "2026-03-05T13:55Z"},
                  {"20260305T101500Z", "2026-03-05T10:15Z"},
              });
}

TEST_CASE("the ends of a range share their day and zone") {
  check_cases("CY-M-DTh:mZ",
              {
                  {"May 6 from 2pm to 4pm PDT", "2026-05-06T14:00-07:00", "2pm"},
                  {"tomorrow from 11pm to 7am", "2026-03-06T07:00+01:00", "7am"},
                  {"2026-04-04 23:00-01:30", "2026-04-05T01:30+01:00", "01:30"},
                  {"10pm to 2am on Friday", "2026-03-06T22:00+01:00", "10pm"},
                  {"10pm to 2am on Friday", "2026-03-07T02:00+01:00", "2am"},
                  {"10pm Friday to 2am", "2026-03-07T02:00+01:00", "2am"},
                  {"Friday 10pm to 2am Sunday", "2026-03-08T02:00+01:00", "2am"},
                  {"Mon 9am-5pm, Tue 10am-4pm", "2026-03-09T17:00+01:00", "5pm"},
                  {"move it from Friday 3pm to 11am", "2026-03-06T11:00+01:00", "11am"},
                  {"Friday at 5pm or 9am", "2026-03-06T09:00+01:00", "9am"},
              });
}

TEST_CASE("a zone that is ambiguous, out of season or unknown is doubtful") {
  CHECK(whole("May 6 at 3pm AEDT").zone_certainty == 1);
  CHECK(whole("May 6 at 3pm IST").zone_certainty < 0.8F);
  CHECK(whole("July 6 at 3pm EST").zone_certainty < 0.8F);
  for (const std::string text : {"3pm XYZT", "3pm Samoa time", "3pm your time"}) {
    const Words words(text);
    CHECK_MESSAGE(read_dates(words, {}, kNow).finish().at(0).zone_certainty < 0.4F, text);
  }
}

TEST_CASE("the locale orders only the figures that the text leaves open") {
  const auto day = [](const std::string& text, DateOrder order) {
    return write_moment(whole(text, order).moment, "CY-M-D");
  };
  CHECK(day("03/04/2026", DateOrder::day_first) == "2026-04-03");
  CHECK(day("03/04/2026", DateOrder::year_first) == "2026-03-04");
  CHECK(day("26/03/04", DateOrder::year_first) == "2026-03-04");
  CHECK(day("03/14/2026", DateOrder::day_first) == "2026-03-14");
  CHECK(day("Wed 03/04/2026", DateOrder::day_first) == "2026-03-04");
  CHECK(whole("03/04/2026").certainty == doctest::Approx(0.5));
}

TEST_CASE("the calendar agrees with itself, and a moment needs its offset") {
  for (int day = *day_of({1896, 1, 1}); day < *day_of({2104, 1, 1}); day += 3) {
    if (day_of(date_of(day)) != day) FAIL(day);
  }
  CHECK(day_of({1970, 1, 1}) == 0);
  CHECK(weekday_of(*day_of({2000, 2, 29})) == 1);
  CHECK_FALSE(day_of({1900, 2, 29}));
  for (int start = 0; start < 7; ++start) {
    for (const int step : {-1, 1}) {
      for (int day = start + step, count = step; count * step < 17; day += step) {
        if (weekday_of(day) > 4) continue;
        if (working_days_after(start, count) != day) FAIL(start, " ", count);
        count += step;
      }
    }
  }
  CHECK(write_moment(*parse_moment("2026-01-01T00:30:05.250+0530"), "CY-M-DTh:m:sU") ==
        "2025-12-31T19:00:05Z");
  for (const char* bad :
       {"", "2026-03-04", "2026-03-04T10:00:00", "2026-13-04T10:00Z", "2026-03-04T24:00Z"}) {
    CHECK_FALSE(parse_moment(bad));
  }
}

TEST_CASE("any jumble of words gives spans inside the text, in order") {
  const std::vector<std::string> pieces = {
      "1",        "12",       "007",    "2026",    "999",   ",",     ".",         "-",
      "/",        ":",        " ",      " ",       " ",     "$",     "°",         "\xFF",
      "[",        "^",        "e",      "h",       "a ",    "half ", "and ",      "to ",
      "at ",      "in ",      "the ",   "of ",     "May ",  "pm",    "th",        "twenty ",
      "second ",  "hundred ", "minus ", "hour ",   "past ", "next ", "Friday ",   "ago ",
      "quarter ", "million ", "after ", "before ", "from ", "last ", "week ",     "days ",
      "end ",     "Easter ",  "UTC",    "+",       "(",     "\n",    "tomorrow ", "noon ",
      "working "};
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
    const std::vector<Number> numbers = read_numbers(words).finish();
    check_spans(numbers);
    check_spans(read_dates(words, numbers, kNow).finish());
  }
}

}  // namespace offhand::english
