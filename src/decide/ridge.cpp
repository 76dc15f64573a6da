#include "decide/ridge.h"

#include <algorithm>
#include <cmath>

#include "kernels/vector_ops.h"

namespace offhand::tasks {
namespace {

float dot(const std::vector<float>& a, const std::vector<float>& b, std::size_t from,
          std::size_t to) {
  return kernels::dot({a.data() + from, to - from}, b.data() + from);
}

}  // namespace

Task<RidgeFit> fit_ridge(Rows kernel, const Rows& targets, float penalty) {
  const std::size_t n = kernel.size();
  // Cholesky, in place: kernel + penalty I = L Lᵀ.
  Rows& lower = kernel;
  for (std::size_t i = 0; i < n; ++i) {
    for (std::size_t j = 0; j < i; ++j) {
      lower[i][j] = (lower[i][j] - dot(lower[i], lower[j], 0, j)) / lower[j][j];
    }
    // The pivot is never under the penalty, except by rounding.
    lower[i][i] = std::sqrt(penalty + std::max(lower[i][i] - dot(lower[i], lower[i], 0, i), 0.0F));
    co_await Pause{};
  }

  // The columns of L⁻¹.
  Rows columns(n, std::vector<float>(n));
  for (std::size_t j = 0; j < n; ++j) {
    columns[j][j] = 1 / lower[j][j];
    for (std::size_t i = j + 1; i < n; ++i) {
      columns[j][i] = -dot(lower[i], columns[j], j, i) / lower[i][i];
    }
    co_await Pause{};
  }

  // Leaving an example out moves its prediction by its coefficient over its entry on the inverse's
  // diagonal.
  RidgeFit fit{targets, targets};
  std::vector<float> inverse_row(n);
  for (std::size_t i = 0; i < n; ++i) {
    for (std::size_t j = 0; j < n; ++j) {
      inverse_row[j] = dot(columns[i], columns[j], std::max(i, j), n);
    }
    for (std::size_t target = 0; target < targets.size(); ++target) {
      fit.coefficients[target][i] = dot(inverse_row, targets[target], 0, n);
      fit.held_out[target][i] -= fit.coefficients[target][i] / inverse_row[i];
    }
    co_await Pause{};
  }
  co_return fit;
}

}  // namespace offhand::tasks
