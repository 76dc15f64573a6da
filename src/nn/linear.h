#pragma once

#include <initializer_list>
#include <span>
#include <string>

#include "base/token.h"
#include "kernels/matmul.h"
#include "nn/row_source.h"
#include "nn/workspace.h"
#include "weights/tensor_store.h"

namespace offhand::nn {

class Adapter;

struct Linear {
  const kernels::Matrix* weights = nullptr;
  const float* bias = nullptr;

  // Finds `name.weight`, and `name.bias` if there is one.
  static Linear load(const weights::TensorStore& tensors, const std::string& name,
                     std::size_t outputs, std::size_t inputs);

  [[nodiscard]] std::size_t outputs() const { return weights->rows(); }
  [[nodiscard]] std::size_t inputs() const { return weights->cols(); }

  [[nodiscard]] kernels::Product into(float* out) const { return {weights, bias, out, outputs()}; }
  [[nodiscard]] kernels::Product added_to(float* out) const {
    return {weights, bias, out, outputs(), true};
  }
};

// Runs linear layers that share an input, which is quantized once for each encoding among them.
// With an adapter there are at most `kMaxSharedLayers`.
void project(Workspace& workspace, std::size_t rows, const RowSource& source,
             std::initializer_list<kernels::Product> products, const Adapter* adapter = nullptr);

// Only the outputs that `tokens` name, ascending, for one input row. It reads only their panels.
void project_some(Workspace& workspace, const Linear& layer, const float* input,
                  std::span<const TokenId> tokens, std::span<float> out);

}  // namespace offhand::nn
