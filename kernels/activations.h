#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "kernels/buffer.h"
#include "kernels/encoding.h"

namespace offhand::kernels {

// Input rows are stored, and queries attend, four at a time.
inline constexpr std::size_t kTile = 4;

// The input of a matrix product, quantized to eight bits in the form that one weight encoding
// needs. Scales belong to single rows, so a row's result never depends on its neighbours.
class Activations {
 public:
  void reset(std::size_t rows, std::size_t cols, Encoding weights);

  // Quantizes one row, overwriting `values`. Threads may set different rows at once.
  void set_row(std::size_t row, std::span<float> values);

  [[nodiscard]] std::size_t rows() const { return rows_; }

  // One tile's share, laid out as kernels/tile.h says.
  [[nodiscard]] void* codes(std::size_t tile) const {
    return codes_.data<std::byte>() + tile * code_bytes_;
  }
  [[nodiscard]] void* scales(std::size_t tile) const {
    return scales_.data<std::byte>() + tile * scale_bytes_;
  }

 private:
  std::size_t rows_ = 0;
  Encoding weights_;
  Buffer codes_;
  Buffer scales_;
  std::size_t code_bytes_ = 0;  // These two are for each tile.
  std::size_t scale_bytes_ = 0;
};

// The finest scale at which a rotated row's codes stay within `max_code` and, after rounding, its
// groups within `max_norm`.
float rotated_scale(std::span<const float> row, float max_code, int max_norm);

}  // namespace offhand::kernels
