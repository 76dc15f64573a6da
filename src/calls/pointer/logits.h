#pragma once

#include <algorithm>
#include <cmath>

namespace offhand::pointer {

// Finite, so that it can be averaged.
inline constexpr float kNever = -1e4F;

inline float log_add(float a, float b) {
  return std::max(a, b) + std::log1p(std::exp(-std::abs(a - b)));
}

inline float log_sigmoid(float logit) {
  return -log_add(0, -logit);
}

inline float sigmoid(float logit) {
  return std::exp(log_sigmoid(logit));
}

}  // namespace offhand::pointer
