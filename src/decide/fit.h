#pragma once

#include <span>

#include "decide/head.h"

namespace offhand::decide {

struct Sample {
  const Features* features;
  std::size_t answer;
};

// Regresses the answers on the features, and then weighs that against the untaught logits by how
// well each predicts examples that were left out. With no samples, the head changes nothing.
Task<Head> fit_head(std::span<const Sample> samples, std::size_t options);

}  // namespace offhand::decide
