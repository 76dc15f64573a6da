#include "model/passages.h"

#include <algorithm>

#include "english/sentences.h"
#include "text/graphemes.h"

namespace offhand::model {
namespace {

// What is tokenized between two pauses.
constexpr std::size_t kBlockBytes = 8 << 10;
// A passage has a third or more of the tokens that it may, so that none is a scrap.
constexpr std::size_t kMostShortening = 3;
// A paragraph of no more is taken for a heading, which belongs with what follows.
constexpr std::size_t kHeadingTokens = 12;

// The start of `rest`, up to a space if there is one, and else to a grapheme's end.
std::string_view first_block(std::string_view rest) {
  if (rest.size() <= kBlockBytes) return rest;
  rest = rest.substr(0, text::whole_characters_length(rest.substr(0, kBlockBytes)));
  const std::size_t space = rest.find_last_of(" \n");
  if (space != std::string_view::npos && space > 0) return rest.substr(0, space);
  const text::Characters all = text::to_characters(rest);
  std::size_t last = 0;
  for (std::size_t at = 0; at < all.size(); at += text::grapheme_length(std::span(all).subspan(at)))
    last = at;
  return last == 0 ? rest : rest.substr(0, all[last].begin);
}

std::string_view without_trailing_space(std::string_view text) {
  std::size_t end = 0;
  for (std::size_t at = 0; at < text.size();) {
    const auto [code, length] = text::decode_utf8(text, at);
    at += length;
    if (!text::is_whitespace(code)) end = at;
  }
  return text.substr(0, end);
}

}  // namespace

// Tells what lies before each character, as they arrive.
class PassageCutter::BreakReader {
 public:
  // Absent for white space. `tokens` are those before the character.
  std::optional<Break> add(char32_t code, bool starts_grapheme, std::size_t tokens) {
    const std::size_t sentences = sentences_.count();
    sentences_.add(code);
    if (text::is_whitespace(code)) {
      is_spaced_ = true;
      lines_ += code == '\n' ? 1 : 0;
      return std::nullopt;
    }
    const bool is_after_comma = std::u32string_view(U",;،，；、").find(last_) != std::string::npos;
    Break found = is_spaced_ ? Break::word : Break::in_word;
    if (lines_ > 0 || (is_after_comma && (is_spaced_ || last_ > 0x7F))) found = Break::clause;
    if (sentences_.count() > sentences) found = Break::sentence;
    if (lines_ > 1) {
      found = tokens - paragraph_ > kHeadingTokens ? Break::paragraph : Break::sentence;
      paragraph_ = tokens;
    }
    if (!starts_grapheme && !is_spaced_) found = Break::in_grapheme;
    last_ = code;
    is_spaced_ = false;
    lines_ = 0;
    return found;
  }

 private:
  english::SentenceCounter sentences_;
  char32_t last_ = 0;  // That is not white space.
  bool is_spaced_ = false;
  std::size_t lines_ = 0;      // The line breaks since `last_`.
  std::size_t paragraph_ = 0;  // The tokens before this one.
};

Task<PassageCutter> PassageCutter::read(const text::Tokenizer& tokenizer, std::string_view text) {
  PassageCutter cutter(text);
  std::vector<Place>& places = cutter.places_;
  BreakReader breaks;
  for (std::size_t start = 0; start < text.size();) {
    const std::string_view block = first_block(text.substr(start));
    const std::vector<text::Token> tokens = tokenizer.encode(block);
    const text::Characters characters = text::to_characters(block);
    auto token = tokens.begin();
    for (std::size_t i = 0, grapheme = 0; i < characters.size(); ++i) {
      const bool starts_grapheme = i == grapheme;
      if (starts_grapheme) grapheme += text::grapheme_length(std::span(characters).subspan(i));
      const std::optional<Break> found =
          breaks.add(characters[i].code, starts_grapheme, places.size());
      if (!found) continue;
      const Place place{static_cast<std::uint32_t>(start + characters[i].begin), *found};
      const std::size_t before = places.size();
      for (; token != tokens.end() && token->begin < characters[i].end; ++token) {
        places.push_back(place);
      }
      // A tokenizer may drop a character, such as a control, that starts a word.
      const bool is_a_start = before == 0 || *found >= Break::word;
      if (places.size() == before && is_a_start) places.push_back(place);
    }
    start += block.size();
    co_await Pause{};
  }
  co_return cutter;
}

std::optional<std::string_view> PassageCutter::peek(std::size_t tokens) const {
  if (next_ == places_.size()) return std::nullopt;
  const std::size_t begin = places_[next_].at;
  std::size_t cut = places_.size();
  if (cut - next_ > tokens) {
    const std::size_t least = std::max<std::size_t>(tokens / kMostShortening, 1);
    cut = next_ + least;
    for (std::size_t i = cut; i <= next_ + tokens && i + least <= places_.size(); ++i) {
      if (places_[i].before >= places_[cut].before) cut = i;
    }
    while (cut < places_.size() && places_[cut].at == begin) ++cut;
  }
  const std::size_t end = cut < places_.size() ? places_[cut].at : text_.size();
  return without_trailing_space(text_.substr(begin, end - begin));
}

void PassageCutter::take(std::string_view passage) {
  const std::size_t end = passage.data() + passage.size() - text_.data();
  while (next_ < places_.size() && places_[next_].at < end) ++next_;
}

}  // namespace offhand::model
