#pragma once

#include <cstdint>
#include <string>

namespace offhand {

constexpr std::uint32_t utf8_length(char32_t code) {
  return code < 0x80 ? 1 : code < 0x800 ? 2 : code < 0x10000 ? 3 : 4;
}

// Returns the end of what it wrote, which is at most four bytes.
inline char* write_utf8(char* out, char32_t code) {
  const std::uint32_t length = utf8_length(code);
  const std::uint32_t marker = length == 1 ? 0 : 0xFF00 >> length;
  *out++ = static_cast<char>(marker | code >> (6 * (length - 1)));
  for (std::uint32_t left = length - 1; left > 0; --left) {
    *out++ = static_cast<char>(0x80 | (code >> (6 * (left - 1)) & 0x3F));
  }
  return out;
}

}  // namespace offhand
