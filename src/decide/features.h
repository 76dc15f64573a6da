#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include "decide/question_reader.h"

namespace offhand::decide {

// The groups of features. Each is a vector of unit length, or empty if the model cannot give it.
enum Block : std::uint8_t {
  kMeaning,    // The sentence embedding.
  kJudgement,  // The states of the reader's leaves, or the prompted model's as it starts to answer.
  kWords,      // The mean of the text's rows of the word table, which shows its language.
  kGrams,      // Hashed runs of three and four characters.
  kLetters,    // Hashed runs of one and two characters, and the scripts of the letters.
  kBlocks,
};

using Blocks = std::array<arch::Floats, kBlocks>;

struct Features {
  arch::Floats untaught;  // Logits.
  Blocks blocks;
  bool is_excerpt = false;    // Of an example: they come from passages of it.
  bool is_filled_in = false;  // Of an example: no model could read it.
};

Features features_of(const Reading& reading, Scorers scorers);

// The reading of a text that no model has seen, which leaves only its spelling.
Reading unread(std::string text, std::size_t options);
inline constexpr std::size_t kMaxSpelledBytes = 100'000;
// Throws `ineligible` for a text that is longer.
void require_spellable(std::string_view text, const std::string& pointer);

// FNV-1a. Heads depend on it, so it must never change.
std::uint64_t hash_bytes(std::string_view bytes);

}  // namespace offhand::decide
