#pragma once

#include <span>

#include "decide/head.h"

namespace offhand::decide {

struct Sample {
  const Features* features;
  const contract::Example* example;

  // 1 if the option is the answer or one of its tags, and else 0.
  [[nodiscard]] float truth(contract::QuestionType type, std::size_t option) const;
};

struct FitMethod {
  contract::QuestionType type;
  std::size_t options;
  bool is_for_reader;
};

// Calibrates a reader's logits, and any for tags. Regresses the answers on the features, and then
// weighs that against the untaught logits by how well each predicts examples that were left out.
// With no samples, the head changes nothing. With a `base`, it regresses what that gets wrong, and
// gives the two together.
Task<Head> fit_head(std::span<const Sample> samples, FitMethod method, const Head* base = nullptr);

}  // namespace offhand::decide
