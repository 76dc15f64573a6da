#include "english/words.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "text/unicode.h"

namespace offhand::text {
namespace {

enum class Sort : std::uint8_t { space, digit, letter, mark };

Sort sort_of(char32_t code) {
  if (code >= '0' && code <= '9') return Sort::digit;
  // Scripts without spaces put their letters right beside a number, so those count as marks.
  if (code < 0x530 && code != U'º' && is_letter(code)) return Sort::letter;
  return is_whitespace(code) ? Sort::space : Sort::mark;
}

// Zero if it has none.
char ascii_form(char32_t code) {
  if ((code >= U'‐' && code <= U'—') || code == U'−') return '-';
  if (code == U'’') return '\'';
  return code == U'×' ? 'x' : 0;
}

}  // namespace

int index_in(const char* list, std::string_view word) {
  if (word.empty()) return -1;
  for (int index = 0;; ++list) {
    std::size_t same = 0;
    while (same < word.size() && list[same] == word[same] && list[same] != 0) ++same;
    const char* end = list + same;
    while (*end != ' ' && *end != '|' && *end != 0) ++end;
    if (same == word.size() && end == list + same) return index;
    if (*end == 0) return -1;
    if (*end == ' ') ++index;
    list = end;
  }
}

void sort_by_span(void* items, std::size_t count, std::size_t size) {
  if (count == 0) return;
  std::qsort(items, count, size, [](const void* left, const void* right) {
    std::uint32_t a[2], b[2];
    std::memcpy(a, left, sizeof a);
    std::memcpy(b, right, sizeof b);
    const int field = a[0] == b[0] ? 1 : 0;
    return static_cast<int>(a[field] > b[field]) - static_cast<int>(a[field] < b[field]);
  });
}

Words::Words(std::string_view text) : lower_(text) {
  Sort last = Sort::space;
  for (std::uint32_t at = 0; at < text.size();) {
    const auto [code, length] = decode_utf8(text, at);
    const Sort sort = sort_of(code);
    const bool capital = code >= 'A' && code <= 'Z';
    const char plain = capital ? static_cast<char>(code - 'A' + 'a') : ascii_form(code);
    if (plain != 0) lower_[at] = plain;
    if (sort != Sort::space) {
      if (sort != last || sort == Sort::mark) words_.push_back({at, at, 0, capital});
      words_.back().end += length;
      words_.back().length += plain != 0 ? 1 : length;
    }
    last = sort;
    at += length;
  }
}

std::string_view Words::operator[](std::size_t at) const {
  if (at >= size()) return {};
  return {lower_.data() + words_[at].begin, words_[at].length};
}

int Words::index(std::size_t at, const char* list) const {
  return index_in(list, (*this)[at]);
}

bool Words::take(std::size_t& at, const char* list) const {
  if (!is(at, list)) return false;
  ++at;
  return true;
}

bool Words::has(const char* list, std::size_t first, std::size_t last) const {
  for (std::size_t at = first; at < std::min(last, size()); ++at) {
    if (is(at, list)) return true;
  }
  return false;
}

bool Words::is_digits(std::size_t at) const {
  return at < size() && lower_[begin(at)] >= '0' && lower_[begin(at)] <= '9';
}

bool Words::is_letters(std::size_t at) const {
  return at < size() && lower_[begin(at)] >= 'a' && lower_[begin(at)] <= 'z';
}

bool Words::is_capital(std::size_t at) const {
  return at < size() && words_[at].capital;
}

int Words::digits(std::size_t at, std::size_t least, std::size_t most) const {
  const std::string_view word = (*this)[at];
  if (!is_digits(at) || word.size() < least || word.size() > most) return -1;
  int value = 0;
  for (const char digit : word) value = value * 10 + (digit - '0');
  return value;
}

bool Words::joined(std::size_t at) const {
  return at > 0 && at < size() && end(at - 1) == begin(at);
}

bool Words::links(std::size_t at, const char* marks) const {
  return joined(at) && joined(at + 1) && is(at, marks);
}

}  // namespace offhand::text
