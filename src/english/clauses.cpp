#include "english/clauses.h"

#include <algorithm>

#include "text/unicode.h"

namespace offhand::pointer {
namespace {

// In words. A shorter stretch joins the next, and a longer one is parted so that it can be
// embedded.
constexpr std::size_t kShortestClause = 2;
constexpr std::size_t kLongestClause = 64;

bool is_upper(char c) {
  return c >= 'A' && c <= 'Z';
}
bool is_lower(char c) {
  return c >= 'a' && c <= 'z';
}
bool is_digit(char32_t c) {
  return c >= '0' && c <= '9';
}
char lowered(char c) {
  return is_upper(c) ? static_cast<char>(c - 'A' + 'a') : c;
}

}  // namespace

Words::Words(std::string_view text) : text_(text) {
  enum class Kind : std::uint8_t { other, letter, digit } previous = Kind::other;
  for (std::size_t at = 0; at < text.size();) {
    const auto [code, length] = text::decode_utf8(text, at);
    const Kind kind = is_digit(code)          ? Kind::digit
                      : text::is_letter(code) ? Kind::letter
                                              : Kind::other;
    // Accents, joiners and the like stay with the character that they modify.
    const bool modifies = code > 0x7F && !bytes_.empty() && bytes_.back().end == at &&
                          (text::category_of(code)[0] == 'M' || text::category_of(code) == "Cf");
    if (modifies || (kind != Kind::other && kind == previous)) {
      bytes_.back().end = at + length;
    } else if (!text::is_whitespace(code)) {
      bytes_.push_back({at, at + length});
    }
    if (!modifies) previous = kind;
    at += length;
  }
}

Range Words::bytes_of(Range words) const {
  return {bytes_[words.begin].begin, bytes_[words.end - 1].end};
}

std::string_view Words::text_of(Range words) const {
  const Range bytes = bytes_of(words);
  return text_.substr(bytes.begin, bytes.size());
}

Range Words::covering(Range bytes) const {
  const auto first = std::ranges::upper_bound(bytes_, bytes.begin, {}, &Range::end);
  const auto last = std::ranges::lower_bound(bytes_, bytes.end, {}, &Range::begin);
  return {static_cast<std::size_t>(first - bytes_.begin()),
          static_cast<std::size_t>(std::max(first, last) - bytes_.begin())};
}

bool Words::spells(std::size_t word, std::string_view lower_case) const {
  return std::ranges::equal(at(word), lower_case, {}, lowered);
}

bool Words::is_among(std::size_t word, std::string_view list) const {
  std::string key = " ";
  for (const char c : at(word)) key += lowered(c);
  return list.find(key + " ") != std::string_view::npos;
}

bool Words::ends_sentence(std::size_t word) const {
  if (word + 1 == size()) return true;
  const std::string_view gap =
      text_.substr(bytes_[word].end, bytes_[word + 1].begin - bytes_[word].end);
  return gap.find('\n') != std::string_view::npos || (!gap.empty() && is_among(word, " . ? ! ; "));
}

std::vector<Range> Words::clauses() const {
  std::vector<Range> clauses;
  std::size_t begin = 0;
  for (std::size_t word = 0; word < size(); ++word) {
    const bool is_comma =
        at(word) == "," && word + 1 < size() && bytes_[word + 1].begin > bytes_[word].end;
    const bool is_joint = is_comma || is_among(word, " and then also but plus ");
    if (!is_joint && !ends_sentence(word) && word - begin < kLongestClause) continue;
    if (word - begin >= kShortestClause || (word + 1 == size() && clauses.empty())) {
      clauses.push_back({begin, word + 1});
      begin = word + 1;
    } else if (word + 1 == size()) {
      clauses.push_back({begin, word + 1});
    }
  }
  return clauses;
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

}  // namespace offhand::pointer
