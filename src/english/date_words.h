#pragma once

#include <cstddef>
#include <cstdint>

#include "english/words.h"

// The parts of a date. Each `take_` moves `at` past what it reads, and gives -1 without moving it
// if there is no such thing.
namespace offhand::english {

inline constexpr const char* kRangeLinks = "-|~|to|until|till|til|through|thru";
// A period before this one, this one, and the one after it.
inline constexpr const char* kShifts =
    "last|past|previous|prior this|current next|following|coming|upcoming";

// January is 1.
int month_at(const Words& words, std::size_t at);
// Monday is 0.
int weekday_at(const Words& words, std::size_t at);

bool starts_line(const Words& words, std::size_t at);
// The number before this word is a time, an amount, or part of a longer number.
bool number_goes_on(const Words& words, std::size_t at);

// The "to" before this word leads to a new date or time, as in "move it from 3pm to 11am", and not
// to the end of a range.
bool is_moved_to(const Words& words, std::size_t at);

// The entry of `list` that the most words spell, without their spaces and marks: "New Year's Eve"
// is "newyearseve".
int take_phrase(const Words& words, std::size_t& at, const char* list);
// "3rd" or "third"
int take_ordinal(const Words& words, std::size_t& at);
// Each of these takes the marks and small words that lead to it too.
int take_day(const Words& words, std::size_t& at);
int take_month(const Words& words, std::size_t& at);
// `may_be_short` if two figures are usual for a year in this place.
int take_year(const Words& words, std::size_t& at, int this_year, bool may_be_short = false);
int full_year(int two_digits, int this_year);

// What the words before a date say about its side of the present. It is unclear after a word
// such as "fixed", which may be a verb of the past or not.
enum class Tense : std::uint8_t { unknown, unclear, past, future };
Tense tense_before(const Words& words, std::size_t first);

}  // namespace offhand::english
