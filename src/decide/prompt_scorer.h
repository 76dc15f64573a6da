#pragma once

#include <span>
#include <string>
#include <vector>

#include "contract/request.h"
#include "model/component.h"
#include "model/vector_cache.h"

namespace offhand::decide {

// A question as the scoring model reads it.
struct PromptedQuestion {
  std::string opening;               // What comes before the state.
  std::string text;                  // All that follows the state.
  std::vector<arch::Tokens> labels;  // What the model would write for each option.
  float prior_weight = 1;
  arch::Tokens prompt;                  // With the state.
  arch::Floats* first_state = nullptr;  // If set, it receives the decoder's first state.
};

// Scores each option by how likely the model is to write its label, less how likely it is to write
// it about no text at all. That prior takes out the model's taste for short or common labels.
class PromptScorer {
 public:
  explicit PromptScorer(const model::Component& component) : component_(component) {}

  [[nodiscard]] std::size_t max_tokens() const { return scorer().max_tokens(); }

  [[nodiscard]] const model::Component& component() const { return component_; }

  // `question`'s options must be in the order in which they are to be shown. It has no prompt yet.
  [[nodiscard]] PromptedQuestion phrase(const contract::Question& question) const;
  [[nodiscard]] arch::Tokens prompt(std::string_view state, const PromptedQuestion& question) const;
  // What an option adds to a prompt.
  [[nodiscard]] std::size_t option_tokens(const contract::Option& option) const;
  // The longest prompt that the question's prior needs.
  [[nodiscard]] std::size_t prior_tokens(const PromptedQuestion& question) const;

  Task<std::vector<arch::Floats>> score(std::span<const PromptedQuestion* const> questions);

 private:
  static constexpr std::size_t kCacheBytes = std::size_t{2} << 20;

  [[nodiscard]] arch::OptionScorer& scorer() const { return *component_.network().scorer(); }
  [[nodiscard]] arch::Tokens tokenize(std::string_view text) const;

  const model::Component& component_;
  model::VectorCache priors_{kCacheBytes};
};

// A label as words: models read "card_lost" worse than "card lost".
std::string spoken(std::string_view label);

}  // namespace offhand::decide
