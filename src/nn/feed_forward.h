#pragma once

#include <optional>

#include "kernels/vector_ops.h"
#include "nn/linear.h"

namespace offhand::nn {

// down(activation(up(x)) * gate(x)), where the gate is optional. An `up` that is twice as wide as
// `down` reads holds the gate as its second half.
struct FeedForward {
  Linear up;
  std::optional<Linear> gate;
  Linear down;
  kernels::Activation activation = kernels::Activation::relu;

  // Adds the layer's output to `residual`.
  void add(Workspace& workspace, std::size_t rows, const RowSource& input, float* residual,
           const Adapter* adapter = nullptr) const;
};

}  // namespace offhand::nn
