#include "nn/feed_forward.h"

namespace offhand::nn {

void FeedForward::add(Workspace& workspace, std::size_t rows, const RowSource& input,
                      float* residual, const Adapter* adapter) const {
  const std::size_t width = down.inputs();
  const std::size_t stride = up.outputs();
  const bool is_gated = gate || stride > width;
  float* hidden = workspace.floats(rows * width * (is_gated ? 2 : 1));
  float* gates = hidden + (gate ? rows * width : width);
  if (gate) {
    project(workspace, rows, input, {up.into(hidden), gate->into(gates)}, adapter);
  } else {
    project(workspace, rows, input, {up.into(hidden)}, adapter);
  }
  const RowSource activated{hidden, stride, nullptr, activation, is_gated ? gates : nullptr};
  project(workspace, rows, activated, {down.added_to(residual)}, adapter);
}

}  // namespace offhand::nn
