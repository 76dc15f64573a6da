#include "calls/pointer/document.h"

#include <algorithm>

#include "layout/blocks.h"
#include "text/unicode.h"

namespace offhand::pointer {
namespace {

using layout::kTicked;
using layout::kUnticked;

constexpr std::size_t kShortestShout = 4;  // Shorter words in capitals are mostly abbreviations.
constexpr std::string_view kAsEmoji = "\uFE0F";

std::string without_shouting(std::string_view text) {
  std::string calm(text);
  const auto is_in_word = [](char each) { return std::isalnum(each & 0xFF) != 0; };
  const auto is_capital = [](char each) { return each >= 'A' && each <= 'Z'; };
  for (auto at = calm.begin(); at != calm.end();) {
    const auto begin = std::find_if(at, calm.end(), is_in_word);
    at = std::find_if_not(begin, calm.end(), is_in_word);
    if (static_cast<std::size_t>(at - begin) < kShortestShout) continue;
    if (std::all_of(begin, at, is_capital))
      std::for_each(begin + 1, at, [](char& c) { c |= 0x20; });
  }
  return calm;
}

class DocumentTokenizer {
 public:
  DocumentTokenizer(std::string_view text, const text::Tokenizer& tokenizer)
      : text_(without_shouting(text)), tokenizer_(tokenizer) {}

  std::vector<text::Token> read() {
    for (std::size_t at = 0; at < text_.size(); at = layout::line_from(text_, at).end + 1) {
      const layout::Range line = layout::trimmed(text_, layout::line_from(text_, at));
      add_line(line);
      mark_ = tokens_.empty() ? "" : line.size() > 0 ? "|" : "¶";
    }
    return std::move(tokens_);
  }

 private:
  void add_line(layout::Range line) {
    std::size_t start = line.begin;
    for (std::size_t at = start; at < line.end;) {
      const auto [code, length] = text::decode_utf8(text_, at);
      const bool is_ticked = kTicked.find(code) != kTicked.npos;
      const std::size_t blanks = text_.find_first_not_of(" \t", at) - at;
      if (is_ticked || kUnticked.find(code) != kUnticked.npos) {
        add_words({start, at});
        const bool is_emoji = std::string_view(text_).substr(at + length).starts_with(kAsEmoji);
        start = at + length + (is_emoji ? kAsEmoji.size() : 0);
        add_fixed(std::exchange(mark_, ""), {at, at});
        add_fixed(is_ticked ? "[x]" : "[ ]", {at, start});
      } else if (blanks > 1 || code == '\t') {
        add_words({start, at});
        start = at + blanks;
        mark_ = "·";
      }
      at = std::max(start, at + length);
    }
    add_words({start, line.end});
  }

  void add_fixed(std::string_view words, layout::Range bytes) {
    for (const text::Token& token : tokenizer_.encode(words)) add(token.id, bytes.begin, bytes.end);
  }

  void add_words(layout::Range bytes) {
    if (bytes.size() == 0) return;
    add_fixed(std::exchange(mark_, ""), {bytes.begin, bytes.begin});
    for (const text::Token& token : tokenizer_.encode(layout::slice(text_, bytes))) {
      add(token.id, bytes.begin + token.begin, bytes.begin + token.end);
    }
  }

  void add(TokenId id, std::size_t begin, std::size_t end) {
    tokens_.push_back({id, static_cast<std::uint32_t>(begin), static_cast<std::uint32_t>(end)});
  }

  std::string text_;
  const text::Tokenizer& tokenizer_;
  std::vector<text::Token> tokens_;
  std::string_view mark_;  // It goes before the next words.
};

}  // namespace

std::vector<text::Token> document_tokens(std::string_view text, const text::Tokenizer& tokenizer) {
  return DocumentTokenizer(text, tokenizer).read();
}

nn::Tokens branch_of(std::span<const text::Token> tokens, const model::Component& base) {
  nn::Tokens ids = base.tokenizer().wrap(tokens);
  ids.erase(ids.begin());
  return ids;
}

}  // namespace offhand::pointer
