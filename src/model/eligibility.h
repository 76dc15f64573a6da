#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "model/component.h"

// Input is never cut and never guessed at: what a model cannot take whole, it refuses.
namespace offhand::model {

// A lower bound on a text's tokens, which takes no tokenizer.
std::size_t least_tokens(std::string_view text);

// Throws `ineligible` for a text so far past any limit, or past `limit` tokens, that just to count
// them would take much time and memory.
void require_countable(std::string_view text, const std::string& pointer,
                       std::size_t limit = SIZE_MAX);
// The same for a prompt, which may be of any size if its pieces are not.
void require_countable(std::span<const text::Piece> pieces, const std::string& pointer,
                       std::size_t limit);

// Whether a text is quick to tokenize at once, or else may have no more than `limit` tokens.
bool is_countable(std::string_view text, std::size_t limit);

// `require_countable`, and then it throws `ineligible` if most of the letters of `text` are unknown
// tokens or in a script that the recipe does not list, or if it has nothing readable at all.
void require_readable(const Component& component, std::string_view text,
                      const std::string& pointer);

// The same for a text that comes in parts, which must outlive it.
class Census {
 public:
  explicit Census(const Component& component) : component_(component) {}

  void add(std::string_view text);
  void require_readable(const std::string& pointer) const;

 private:
  // Why most letters are unreadable, and what to do about it.
  [[nodiscard]] std::string cause(const std::string& script) const;

  const Component& component_;
  std::size_t letters_ = 0;
  std::size_t unreadable_letters_ = 0;
  std::size_t unreadable_symbols_ = 0;
  bool has_digits_ = false;
  std::string_view longest_unknown_;
  std::map<std::string_view, std::size_t> unreadable_by_script_;
};

// Whether a text with these tokens is sure to be readable, as most are.
bool is_plainly_readable(const Component& component, std::string_view text,
                         std::span<const TokenId> tokens);

// For each byte of `text`, whether it is in an unknown token.
std::vector<bool> unknown_bytes(const text::Tokenizer& tokenizer, std::string_view text);

bool lists_script(const Settings& settings, std::string_view script);

bool has_unknown_token(const Component& component, std::span<const TokenId> tokens);

inline constexpr std::string_view kShortenOrEnlarge =
    "Shorten it, or load with a larger contextLength.";

inline constexpr std::string_view kShortenOrSplit =
    "Shorten it, split it into parts, or use a backend that reads more.";

enum class Count : std::uint8_t { exact, least };

// `subject` starts the message, as in "The text"; `way_out` ends it.
Error too_long(std::string_view subject, std::size_t tokens, std::size_t limit,
               std::string_view way_out, const std::string& pointer, Count count = Count::exact);

// An `ineligible` error about one field.
Error refusal(const char* reason, const std::string& message, const std::string& pointer);

}  // namespace offhand::model
