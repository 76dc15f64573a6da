#pragma once

#include <vector>

#include "base/task.h"

namespace offhand::tasks {

using Rows = std::vector<std::vector<float>>;

// Kernel ridge regression. Both have a row for each target, and a column for each example.
struct RidgeFit {
  Rows coefficients;
  Rows held_out;  // What a fit to all the other examples predicts.
};

// Row i of `kernel` needs only its first i + 1 entries. `targets` has a column for each example.
Task<RidgeFit> fit_ridge(Rows kernel, const Rows& targets, float penalty);

}  // namespace offhand::tasks
