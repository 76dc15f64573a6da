#pragma once

#include <bitset>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "text/character.h"
#include "text/json_view.h"
#include "text/lexicon.h"
#include "text/normalizer.h"
#include "text/tokenizer.h"

namespace offhand::text {

// Finds added tokens in a text, leftmost and longest first.
class AddedTokenFinder {
 public:
  struct Entry {
    TokenId id;
    bool control;
    bool takes_space_before, takes_space_after;
  };

  void add(CharacterSpan content, Entry entry);

  // Appends each token found to `tokens`, after giving the text before it to `on_text`.
  // `trusted` has a flag for each byte of the input.
  void split(CharacterSpan text, const std::vector<bool>& trusted, std::vector<Token>& tokens,
             const std::function<void(CharacterSpan)>& on_text) const;

 private:
  struct Match {
    const Entry* entry = nullptr;
    std::size_t length = 0;
  };

  [[nodiscard]] Match match_at_start(CharacterSpan text, const std::vector<bool>& trusted) const;

  std::map<std::u32string, Entry> entries_;
  std::bitset<256> starts_;  // The low byte of the first character of each.
};

// tokenizer.json's `added_tokens`, by whether they are sought before or after normalization.
struct AddedTokens {
  // Adds them to `lexicon`, or marks the control tokens that it already has.
  AddedTokens(JsonView list, const Normalizer& normalizer, Lexicon& lexicon);

  AddedTokenFinder raw, normalized;
};

}  // namespace offhand::text
