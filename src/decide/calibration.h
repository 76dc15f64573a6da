#pragma once

#include <span>

#include "decide/fit.h"

namespace offhand::decide {

// What even a few examples can show: where the thresholds between the answers lie.
struct Calibration {
  // The part of each option's logit that only says how common it is among the examples. It is added
  // while fitting and never after, so a rare answer is not learnt to be unlikely.
  arch::Floats offsets;
  arch::Floats shifts;  // One for each option.
  float stretch = 0;    // See `stretched`.

  [[nodiscard]] arch::Floats logits(const arch::Floats& untaught) const;
};

// The softmax, or for tags each one's sigmoid.
arch::Floats chances(contract::QuestionType type, arch::Floats logits);

// One that has only its offsets.
Calibration uncalibrated(std::span<const Sample> samples, FitMethod method);

// The most probable calibration, under a prior that changes nothing.
Task<Calibration> calibrate(std::span<const Sample> samples, FitMethod method);

}  // namespace offhand::decide
