#pragma once

#include <span>
#include <string>

#include "nn/row_source.h"
#include "nn/workspace.h"
#include "weights/tensor_store.h"

namespace offhand::nn {

// LayerNorm if the model has a bias for it, else RMSNorm.
struct Norm {
  const float* weight = nullptr;
  const float* bias = nullptr;
  std::size_t width = 0;
  float epsilon = 0;

  static Norm rms(const weights::TensorStore& tensors, const std::string& name, std::size_t width,
                  float epsilon);
  static Norm layer(const weights::TensorStore& tensors, const std::string& name, std::size_t width,
                    float epsilon);

  void apply(const float* row, float* out) const;
  void apply_in_place(Workspace& workspace, std::span<float> rows) const;

  [[nodiscard]] RowSource of(const float* rows) const { return {.rows = rows, .norm = this}; }
};

}  // namespace offhand::nn
