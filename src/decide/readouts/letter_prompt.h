#pragma once

#include <cstddef>
#include <string>

#include "contract/request.h"

// The JSON that Tev1 was trained to read, in two halves. They part before a space, where every
// byte-level tokenizer starts a new token, so the state is tokenized once for all questions.
namespace offhand::tasks {

inline constexpr std::size_t kMaxLetters = 24;

inline std::string letter(std::size_t place) {
  return {static_cast<char>('A' + place)};
}

std::string letter_prompt_start(const contract::EvaluateRequest& request);

// Lists the options from the one at `first`, wrapping round.
std::string letter_prompt_end(const contract::Question& question, std::size_t first);

}  // namespace offhand::tasks
