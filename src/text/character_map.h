#pragma once

#include <bitset>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "text/character.h"

namespace offhand::text {

// SentencePiece's Precompiled normalizer: a Darts double-array trie whose values are offsets into
// a list of NUL-terminated replacements.
class CharacterMap {
 public:
  explicit CharacterMap(std::string_view base64);

  Characters operator()(CharacterSpan text) const;

 private:
  // The replacement of the shortest prefix of `key` that has one.
  [[nodiscard]] std::optional<std::string_view> replacement(std::string_view key) const;
  // Appends the replacement for the whole of `characters`, or returns false.
  bool replace(CharacterSpan characters, Characters& out) const;

  std::vector<std::uint32_t> trie_;
  std::string replacements_;
  std::bitset<0x80> kept_;  // The ASCII characters that it leaves as they are.
};

}  // namespace offhand::text
