#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/utf8.h"

namespace offhand::text {

inline constexpr char32_t kMaxCodePoint = 0x10FFFF;
inline constexpr char32_t kReplacementCharacter = 0xFFFD;

struct Decoded {
  char32_t code;
  std::uint32_t length;  // In bytes.
};

// The character at `at`, which is inside `text`. A byte that starts no valid character reads as
// U+FFFD of length 1.
Decoded decode_utf8(std::string_view text, std::size_t at);
std::u32string decode_utf8(std::string_view text);
void append_utf8(std::string& text, char32_t code);

constexpr bool is_continuation_byte(char byte) {
  return (static_cast<unsigned char>(byte) & 0xC0) == 0x80;
}

// What a byte of UTF-8 adds to the length of a JavaScript string.
constexpr std::uint32_t utf16_units(char byte) {
  return static_cast<unsigned char>(byte) >= 0xF0 ? 2 : is_continuation_byte(byte) ? 0 : 1;
}

// The length of `text` without a last character that still lacks bytes.
std::size_t whole_characters_length(std::string_view text);

// The general category's two letters, such as "Lu".
std::string_view category_of(char32_t code);
bool is_letter(char32_t code);
bool is_whitespace(char32_t code);

struct CodePointRange {
  char32_t first, last;  // Both included.
};

// A general category by short or long name ("L", "Lu", "Letter"), ascending. Empty if unknown.
std::vector<CodePointRange> category_ranges(std::string_view name);

// The Script property, such as "Han" or "Old_Italic". Digits, punctuation and emoji are "Common",
// most combining marks "Inherited", and unassigned code points "Unknown".
std::string_view script_of(char32_t code);

// A script's characters, ascending. Case, spaces, hyphens and underscores in the name do not
// matter. Empty if there is no such script.
std::vector<CodePointRange> script_ranges(std::string_view name);

}  // namespace offhand::text
