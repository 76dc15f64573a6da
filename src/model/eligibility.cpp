#include "model/eligibility.h"

#include <algorithm>
#include <map>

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

struct Census {
  std::size_t letters = 0;
  std::size_t unreadable_letters = 0;
  std::size_t unreadable_symbols = 0;
  bool has_digits = false;
  std::string_view longest_unknown;
  std::map<std::string_view, std::size_t> unreadable_by_script;
};

Census count_characters(const Component& component, std::string_view text) {
  const std::vector<bool> unknown = unknown_bytes(component.tokenizer(), text);
  Census census;
  for (std::size_t at = 0, run = 0; at < text.size();) {
    const auto [code, length] = text::decode_utf8(text, at);
    const bool is_unknown = unknown[at];
    at += length;
    run = is_unknown ? run + length : 0;
    if (run > census.longest_unknown.size()) census.longest_unknown = text.substr(at - run, run);
    if (!text::is_letter(code)) {
      census.unreadable_symbols += is_unknown ? 1 : 0;
      census.has_digits |= code >= '0' && code <= '9';
      continue;
    }
    ++census.letters;
    const std::string_view script = text::script_of(code);
    if (lists_script(component.settings(), script) && !is_unknown) continue;
    ++census.unreadable_letters;
    ++census.unreadable_by_script[script];
  }
  return census;
}

// Why most letters are unreadable, and what to do about it.
std::string cause_of(const Census& census, const std::string& script, const Settings& settings) {
  const bool is_listed =
      script == "Latin" || (!settings.scripts.empty() && lists_script(settings, script));
  if (!is_listed) {
    return "mostly in the " + script +
           " script. Translate it into English, or use a backend that reads it.";
  }
  const std::size_t length = text::decode_utf8(census.longest_unknown).size();
  if (length > kLongestWord) {
    return "since it has a word of " + std::to_string(length) + " characters, and reads those of " +
           std::to_string(kLongestWord) +
           ". Put spaces in it, leave it out, or use another backend.";
  }
  return "since it has no token for parts such as \"" + std::string(census.longest_unknown) +
         "\". Spell them with plain letters, or use another backend.";
}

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

void require_readable(const Component& component, std::string_view text,
                      const std::string& pointer) {
  require_countable(text, pointer);
  const Census census = count_characters(component, text);
  if (census.letters == 0 && !census.has_digits && census.unreadable_symbols > 0) {
    throw refusal(
        "unreadable",
        "The text has no words, only " + std::to_string(census.unreadable_symbols) +
            " symbols that this model cannot read. Put it in words, or use another backend.",
        pointer)
        .with("unreadable", census.unreadable_symbols);
  }
  if (2 * census.unreadable_letters <= census.letters) return;
  const std::string script(
      std::ranges::max_element(census.unreadable_by_script, {}, [](const auto& entry) {
        return entry.second;
      })->first);
  throw refusal("unreadable",
                "This model cannot read " + std::to_string(census.unreadable_letters) +
                    " of the text's " + std::to_string(census.letters) + " letters, " +
                    cause_of(census, script, component.settings()),
                pointer)
      .with("unreadable", census.unreadable_letters)
      .with("letters", census.letters)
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
