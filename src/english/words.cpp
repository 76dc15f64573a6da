#include "english/words.h"

#include <algorithm>

#include "text/unicode.h"

namespace offhand::english {
namespace {

enum class Sort : std::uint8_t { space, digit, letter, mark };

bool is_upper(char32_t code) {
  return code >= 'A' && code <= 'Z';
}
bool is_lower(char32_t code) {
  return code >= 'a' && code <= 'z';
}
bool is_digit(char32_t code) {
  return code >= '0' && code <= '9';
}

char lowered(char letter) {
  return is_upper(letter) ? static_cast<char>(letter - 'A' + 'a') : letter;
}

Sort sort_of(char32_t code, Words::Split split) {
  if (is_digit(code)) return Sort::digit;
  const bool may_run = split == Words::Split::spans || (code < 0x530 && code != U'º');
  if (may_run && text::is_letter(code)) return Sort::letter;
  return text::is_whitespace(code) ? Sort::space : Sort::mark;
}

// An accent, a joiner or the like.
bool is_modifier(char32_t code) {
  return code > 0x7F && (text::category_of(code)[0] == 'M' || text::category_of(code) == "Cf");
}

// Zero if it has none.
char ascii_form(char32_t code) {
  if ((code >= U'‐' && code <= U'—') || code == U'−') return '-';
  if (code == U'⁄' || code == U'∕') return '/';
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

Words::Words(std::string_view text, Split split) : text_(text), lower_(text) {
  Sort last = Sort::space;
  for (std::uint32_t at = 0; at < text.size();) {
    const auto [code, length] = text::decode_utf8(text, at);
    const bool modifies = split == Split::spans && last != Sort::space && is_modifier(code);
    const Sort sort = modifies ? last : sort_of(code, split);
    const char plain = split == Split::quantities ? ascii_form(code) : 0;
    lower_[at] = plain != 0 ? plain : lowered(text[at]);
    if (sort != Sort::space) {
      if (sort != last || (sort == Sort::mark && !modifies))
        words_.push_back({at, at, 0, is_upper(code)});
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

std::string_view Words::text_of(Range words) const {
  const Range bytes = bytes_of(words);
  return text().substr(bytes.begin, bytes.size());
}

Range Words::covering(Range bytes) const {
  const auto first = std::ranges::upper_bound(words_, bytes.begin, {}, &Word::end);
  const auto last = std::ranges::lower_bound(words_, bytes.end, {}, &Word::begin);
  return {static_cast<std::size_t>(first - words_.begin()),
          static_cast<std::size_t>(std::max(first, last) - words_.begin())};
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
  return at < size() && is_digit(lower_[begin(at)]);
}

bool Words::is_letters(std::size_t at) const {
  return at < size() && is_lower(lower_[begin(at)]);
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

std::string_view Words::gap_before(std::size_t at) const {
  if (at == 0 || at >= size()) return {};
  return text().substr(end(at - 1), begin(at) - end(at - 1));
}

bool Words::starts_line(std::size_t at) const {
  return at == 0 || at >= size() || gap_before(at).find_first_of("\n\r") != std::string_view::npos;
}

bool Words::links(std::size_t at, const char* marks) const {
  return joined(at) && joined(at + 1) && is(at, marks);
}

std::string words_of(std::string_view name) {
  std::string words;
  bool needs_space = false;
  for (std::size_t i = 0; i < name.size(); ++i) {
    const char c = name[i];
    if (c == '_' || c == '.' || c == ' ') {
      needs_space = true;
      continue;
    }
    if (i > 0 && is_upper(c)) {
      const char before = name[i - 1];
      const bool starts_word = i + 1 < name.size() && is_lower(name[i + 1]);
      needs_space |= is_lower(before) || is_digit(before) || (is_upper(before) && starts_word);
    }
    if (needs_space && !words.empty()) words += ' ';
    needs_space = false;
    words += lowered(c);
  }
  return words;
}

}  // namespace offhand::english
