#include "model/eligibility.h"

#include <algorithm>

#include "text/unicode.h"

namespace offhand::model {
namespace {

constexpr std::size_t kMaxTextBytes = std::size_t{1} << 20;
// A shorter text is counted, so that its refusal says by how much it is too long.
constexpr std::size_t kQuicklyCountedBytes = std::size_t{128} << 10;
// No text that a model can read has more, on average and without its spaces.
constexpr std::size_t kMostBytesAToken = 16;
// WordPiece gives a longer word its unknown token, whatever the letters.
constexpr std::size_t kLongestWord = 100;

}  // namespace

std::vector<bool> unknown_bytes(const text::Tokenizer& tokenizer, std::string_view text) {
  std::vector<bool> unknown(text.size());
  for (const text::Token& token : tokenizer.encode(text)) {
    if (token.id != tokenizer.unknown_id()) continue;
    for (std::size_t at = token.begin; at < token.end; ++at) unknown[at] = true;
  }
  return unknown;
}

bool lists_script(const Settings& settings, std::string_view script) {
  return settings.scripts.empty() || script == "Common" ||
         std::ranges::find(settings.scripts, script) != settings.scripts.end();
}

Error refusal(const char* reason, const std::string& message, const std::string& pointer) {
  return {ErrorCode::ineligible, reason, message, {{pointer, message}}};
}

std::size_t least_tokens(std::string_view text) {
  std::size_t words = 0, bytes = 0;
  bool is_in_word = false;
  for (const char byte : text) {
    const bool is_shown = (byte & 0xFF) > ' ';
    words += is_shown && !is_in_word ? 1 : 0;
    bytes += is_shown ? 1 : 0;
    is_in_word = is_shown;
  }
  return std::max(words, bytes / kMostBytesAToken);
}

void require_countable(std::span<const text::Piece> pieces, const std::string& pointer,
                       std::size_t limit) {
  std::size_t bytes = 0;
  for (const text::Piece& piece : pieces) {
    bytes += piece.text.size();
    if (piece.text.size() <= kMaxTextBytes) continue;
    throw refusal("too_long",
                  "The text has " + std::to_string(piece.text.size()) +
                      " bytes, far more than this model reads. Split it into parts, or use a "
                      "backend that reads more.",
                  pointer)
        .with("bytes", piece.text.size())
        .with("byte_limit", kMaxTextBytes);
  }
  if (bytes <= std::max(kQuicklyCountedBytes, limit)) return;
  std::size_t least = 0;
  for (const text::Piece& piece : pieces) least += piece.trusted ? 1 : least_tokens(piece.text);
  if (least > limit)
    throw too_long("The text", least, limit, kShortenOrSplit, pointer, Count::least);
}

void require_countable(std::string_view text, const std::string& pointer, std::size_t limit) {
  const text::Piece whole{text, false};
  require_countable({&whole, 1}, pointer, limit);
}

bool is_countable(std::string_view text, std::size_t limit) {
  return text.size() <= kQuicklyCountedBytes || least_tokens(text) <= limit;
}

void require_readable(const Component& component, std::string_view text,
                      const std::string& pointer) {
  require_countable(text, pointer);
  Census census(component);
  census.add(text);
  census.require_readable(pointer);
}

void Census::add(std::string_view text) {
  const std::vector<bool> unknown = unknown_bytes(component_.tokenizer(), text);
  for (std::size_t at = 0, run = 0; at < text.size();) {
    const auto [code, length] = text::decode_utf8(text, at);
    const bool is_unknown = unknown[at];
    at += length;
    run = is_unknown ? run + length : 0;
    if (run > longest_unknown_.size()) longest_unknown_ = text.substr(at - run, run);
    if (!text::is_letter(code)) {
      unreadable_symbols_ += is_unknown ? 1 : 0;
      has_digits_ |= code >= '0' && code <= '9';
      continue;
    }
    ++letters_;
    const std::string_view script = text::script_of(code);
    if (lists_script(component_.settings(), script) && !is_unknown) continue;
    ++unreadable_letters_;
    ++unreadable_by_script_[script];
  }
}

std::string Census::cause(const std::string& script) const {
  const Settings& settings = component_.settings();
  const bool is_listed =
      script == "Latin" || (!settings.scripts.empty() && lists_script(settings, script));
  if (!is_listed) {
    return "mostly in the " + script +
           " script. Translate it into English, or use a backend that reads it.";
  }
  const std::size_t length = text::decode_utf8(longest_unknown_).size();
  if (length > kLongestWord) {
    return "since it has a word of " + std::to_string(length) + " characters, and reads those of " +
           std::to_string(kLongestWord) +
           ". Put spaces in it, leave it out, or use another backend.";
  }
  return "since it has no token for parts such as \"" + std::string(longest_unknown_) +
         "\". Spell them with plain letters, or use another backend.";
}

void Census::require_readable(const std::string& pointer) const {
  if (letters_ == 0 && !has_digits_ && unreadable_symbols_ > 0) {
    throw refusal(
        "unreadable",
        "The text has no words, only " + std::to_string(unreadable_symbols_) +
            " symbols that this model cannot read. Put it in words, or use another backend.",
        pointer)
        .with("unreadable", unreadable_symbols_);
  }
  if (2 * unreadable_letters_ <= letters_) return;
  const std::string script(
      std::ranges::max_element(unreadable_by_script_, {}, [](const auto& entry) {
        return entry.second;
      })->first);
  throw refusal("unreadable",
                "This model cannot read " + std::to_string(unreadable_letters_) +
                    " of the text's " + std::to_string(letters_) + " letters, " + cause(script),
                pointer)
      .with("unreadable", unreadable_letters_)
      .with("letters", letters_)
      .with("script", script);
}

bool is_plainly_readable(const Component& component, std::string_view text,
                         std::span<const TokenId> tokens) {
  return lists_script(component.settings(), "Latin") && !has_unknown_token(component, tokens) &&
         std::ranges::none_of(text, text::is_continuation_byte);
}

bool has_unknown_token(const Component& component, std::span<const TokenId> tokens) {
  const std::optional<TokenId> unknown = component.tokenizer().unknown_id();
  return unknown && std::ranges::find(tokens, *unknown) != tokens.end();
}

Error too_long(std::string_view subject, std::size_t tokens, std::size_t limit,
               std::string_view way_out, const std::string& pointer, Count count) {
  return refusal("too_long",
                 std::string(subject) + (count == Count::least ? " takes at least " : " takes ") +
                     std::to_string(tokens) + " tokens, and this model reads " +
                     std::to_string(limit) + ". " + std::string(way_out),
                 pointer)
      .with("tokens", tokens)
      .with("limit", limit);
}

}  // namespace offhand::model
