#pragma once

#include <span>

#include "arch/config.h"
#include "contract/request.h"
#include "model/component.h"

namespace offhand::tasks {

// The `decisions` settings of a network's decisions adapter or, with none, of its recipe.
arch::Config decision_settings(const Component& component);
// Their part for one type of question.
arch::Config decision_settings(const Component& component, contract::QuestionType type);

// Turns what the models say about a question's options into calibrated logits.
class Blend {
 public:
  // The settings are `lead`'s: the prompted model if it has a part, or else the encoder.
  Blend(const Component& lead, const Component* encoder, contract::QuestionType type);

  [[nodiscard]] bool uses_similarity() const { return similarity_ != 0; }

  // Either span may be empty.
  [[nodiscard]] arch::Floats logits(std::span<const float> prompt_scores,
                                    std::span<const float> cosines) const;

 private:
  float similarity_;
  float temperature_;  // For two options.
  float temperature_growth_;
};

}  // namespace offhand::tasks
