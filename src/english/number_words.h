#pragma once

#include <cstddef>

#include "english/words.h"

// Numbers that are spelled out. Each reader moves `at` past what it reads, and gives -1 without
// moving it if there is no such thing.
namespace offhand::english {

// From "zero" to "ninety-nine", or their ordinals.
int read_small_number(const Words& words, std::size_t& at);
bool is_ordinal_word(const Words& words, std::size_t at);

// "hundred", "dozen", "million" and the like.
double read_scale(const Words& words, std::size_t& at);

// "½", "⅛" or "⁵⁄₁₆".
double read_fraction_mark(const Words& words, std::size_t& at);

// "half", "a third", "three quarters" or "½".
double read_fraction(const Words& words, std::size_t& at);

// "a hundred and five", "three point five", "nineteen eighty-four" or "twice".
double read_spelled_number(const Words& words, std::size_t& at);

}  // namespace offhand::english
