#pragma once

#include <optional>
#include <span>

#include "kernels/vector_ops.h"

namespace offhand::nn {

struct Norm;

// A linear layer's input: rows, read through a norm or an activation or as they are. That step runs
// straight into the quantizer's scratch, on the CPU or the GPU.
struct RowSource {
  const float* rows = nullptr;
  std::size_t stride = 0;  // 0 for rows that lie end to end.
  const Norm* norm = nullptr;
  std::optional<kernels::Activation> activation{};
  const float* gates = nullptr;  // Optional: they multiply the activation, and have its stride.

  // Any thread may call it.
  void read(std::size_t row, std::span<float> out) const;
};

inline RowSource rows_of(const float* values, std::size_t stride = 0) {
  return {values, stride};
}

}  // namespace offhand::nn
