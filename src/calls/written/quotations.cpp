#include "calls/written/quotations.h"

#include <algorithm>

#include "text/normal_forms.h"

namespace offhand::written {
namespace {

// From here on come the scripts that put no space between words, or join particles to them.
constexpr char32_t kUnspacedScripts = 0xE00;
// More places than this are not told apart.
constexpr std::size_t kMaxPlaces = 256;

// In lower case and trimmed, with one space for each run of white space and underscores.
text::Characters fold(std::string_view text) {
  text::Characters folded;
  for (const text::Character& character : text::to_lowercase(text::to_characters(text))) {
    if (character.code != '_' && !text::is_whitespace(character.code)) {
      folded.push_back(character.code == U'’' ? character.as('\'') : character);
    } else if (!folded.empty() && folded.back().code != ' ') {
      folded.push_back(character.as(' '));
    }
  }
  if (!folded.empty() && folded.back().code == ' ') folded.pop_back();
  return folded;
}

bool is_digit(char32_t code) {
  return code >= '0' && code <= '9';
}

bool is_in_word(char32_t code) {
  return code < kUnspacedScripts && (text::is_letter(code) || text::category_of(code)[0] == 'M');
}

}  // namespace

Quotations::Quotations(std::string_view text) : text_(text), folded_(fold(text)) {}

bool Quotations::splits_word(std::size_t at) const {
  if (at == 0 || at == folded_.size()) return false;
  const char32_t before = folded_[at - 1].code;
  const char32_t after = folded_[at].code;
  return (is_digit(before) && is_digit(after)) || (is_in_word(before) && is_in_word(after));
}

std::vector<forms::Value> Quotations::find(std::string_view words) const {
  const text::Characters sought = fold(words);
  // What folding trimmed, such as the underscores of "__init__", is kept where the text has it.
  const std::size_t lead = sought.empty() ? 0 : sought.front().begin;
  std::vector<forms::Value> exact, loose;
  for (std::size_t at = 0; !sought.empty() && at + sought.size() <= folded_.size(); ++at) {
    const text::CharacterSpan place = std::span(folded_).subspan(at, sought.size());
    if (!std::ranges::equal(place, sought, {}, &text::Character::code, &text::Character::code) ||
        splits_word(at) || splits_word(at + sought.size())) {
      continue;
    }
    const std::size_t begin = place.front().begin;
    if (begin >= lead && text_.substr(begin - lead).starts_with(words)) {
      exact.push_back({begin - lead, begin - lead + words.size(), words});
      if (exact.size() == kMaxPlaces) break;
    } else if (loose.size() < kMaxPlaces) {
      loose.push_back({begin, place.back().end, text_.substr(begin, place.back().end - begin)});
    }
  }
  for (forms::Value& value : loose) exact.push_back(std::move(value));
  return exact;
}

}  // namespace offhand::written
