#include "english/sentences.h"

#include <algorithm>
#include <string_view>

#include "text/unicode.h"

namespace offhand::english {
namespace {

constexpr std::u32string_view kSpacedStops = U"!?‼⁇⁈⁉؟۔։";
constexpr std::u32string_view kUnspacedStops = U"。｡！？।॥።፧။។";
constexpr std::u32string_view kLeadIns = U",:;，：；、";
constexpr std::u32string_view kPlainClosers = U"\"'*_`";  // Quotes, and Markdown's emphasis.

// Each word has a space on both sides.
constexpr std::u32string_view kTitles =
    U" Dr Mr Mrs Ms Mx Prof St Mt Gen Gov Sen Rep Rev Capt Col Lt Sgt vs cf e.g i.e E.g I.e z.B ";
constexpr std::u32string_view kAbbreviations =
    U" etc al approx ca est dept min max ft lb lbs oz p pp vol Vol No Fig fig Eq Inc Ltd Co Corp Jr"
    U" Sr Ave Rd Blvd Jan Feb Mar Apr Jun Jul Aug Sep Sept Oct Nov Dec a.m p.m Ph.D ";
constexpr std::size_t kLongestKeptWord = 16;

bool is_among(char32_t character, std::u32string_view characters) {
  return characters.find(character) != std::u32string_view::npos;
}

bool is_listed(const std::u32string& word, std::u32string_view list) {
  return list.find(U" " + word + U" ") != std::u32string_view::npos;
}

bool is_decimal_digit(char32_t character) {
  return text::category_of(character) == "Nd";
}

bool is_capital(char32_t character) {
  return text::category_of(character) == "Lu";
}

bool is_in_word(char32_t character) {
  const char group = text::category_of(character).front();
  return group == 'L' || group == 'M' || group == 'N';
}

bool is_closer(char32_t character) {
  const std::string_view category = text::category_of(character);
  return category == "Pe" || category == "Pf" || is_among(character, kPlainClosers);
}

bool is_stop(char32_t character) {
  return is_among(character, U".…") || is_among(character, kSpacedStops) ||
         is_among(character, kUnspacedStops);
}

// "J" or "U.S", but not the pronoun.
bool is_initials(std::u32string_view word) {
  for (std::size_t at = 0; at < word.size(); ++at) {
    if (at % 2 == 0 ? !is_capital(word[at]) : word[at] != '.') return false;
  }
  return word != U"I";
}

}  // namespace

void SentenceCounter::add(char32_t character) {
  if (text::is_whitespace(character)) {
    after_space_ = true;
    if (character == '\n') {
      after_line_break_ = true;
      line_has_words_ = false;
    }
    return;
  }
  if (starts_sentence(character)) {
    ++count_;
    has_words_ = false;
    ending_ = Ending::none;
  }
  if (after_space_) word_.clear();
  closed_ = is_closer(character);
  if (!closed_) ending_ = ending_after(character);
  after_space_ = after_line_break_ = false;

  if (is_in_word(character)) {
    if (word_.empty()) word_starts_line_ = !line_has_words_;
    has_words_ = line_has_words_ = true;
  } else if (character != '.') {
    word_.clear();
    return;
  }
  if (word_.size() == kLongestKeptWord) word_.erase(0, 1);
  word_ += character;
}

bool SentenceCounter::starts_sentence(char32_t character) const {
  if (!has_words_ || ending_ == Ending::lead_in || is_stop(character)) return false;
  const bool lowercase = text::category_of(character) == "Ll";
  // Headings and list items end with their line, but wrapped prose does not.
  if (after_line_break_) return ending_ >= Ending::spaced || !lowercase;
  if (!after_space_ && is_closer(character)) return false;
  // "Why?" she asked, and 「なぜ？」と聞いた.
  if (closed_ && (lowercase || text::script_of(character) == "Hiragana")) return false;
  if (ending_ == Ending::uncertain) return after_space_ && is_capital(character);
  if (ending_ == Ending::spaced) return after_space_ || text::script_of(character) == "Han";
  return ending_ == Ending::unspaced;
}

SentenceCounter::Ending SentenceCounter::ending_after(char32_t character) const {
  if (character == '.') return ending_after_period();
  if (character == U'…') return Ending::uncertain;
  if (is_among(character, kSpacedStops)) return Ending::spaced;
  if (is_among(character, kUnspacedStops)) return Ending::unspaced;
  return is_among(character, kLeadIns) ? Ending::lead_in : Ending::none;
}

SentenceCounter::Ending SentenceCounter::ending_after_period() const {
  if (word_.empty()) return Ending::spaced;
  if (is_listed(word_, kTitles)) return Ending::lead_in;
  if (word_starts_line_ && word_.size() <= 2 && std::ranges::all_of(word_, is_decimal_digit)) {
    return Ending::lead_in;
  }
  if (is_initials(word_)) return Ending::none;
  return word_.ends_with('.') || is_listed(word_, kAbbreviations) ? Ending::uncertain
                                                                  : Ending::spaced;
}

}  // namespace offhand::english
