#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "kernels/buffer.h"
#include "kernels/device.h"
#include "kernels/encoding.h"

namespace offhand::kernels {

// Weight rows are multiplied eight at a time: two vectors of four sums.
inline constexpr std::size_t kPanel = 8;

// A block's scale in the high half and its offset in the low half, both as bfloat16.
using BlockScale = std::uint32_t;

// Weights, still quantized, in the order that the kernels read them. Each panel holds, for every
// four columns, four codes of each of its eight rows. Floats go one column at a time. Block codes
// of up to four bits share a byte with the code 16 columns on.
class Matrix {
 public:
  Matrix(std::size_t rows, std::size_t cols, Encoding encoding);

  static std::uint64_t resident_bytes(std::size_t rows, std::size_t cols, Encoding encoding);

  // One of these, as the encoding asks, fills each row before any use.
  void set_float_row(std::size_t row, const void* values);
  void set_rotated_row(std::size_t row, const std::uint8_t* codes, float scale);
  void set_block_row(std::size_t row, const std::uint8_t* codes, const void* block_scales);

  // The row's values as floats, with any rotation undone.
  void read_row(std::size_t row, std::span<float> out) const;

  // Gives up its memory for a buffer with its codes and then its scales, which only shaders read.
  void move_to(Device& device);
  [[nodiscard]] Device::Id device_buffer() const { return on_device_.id(); }

  [[nodiscard]] std::size_t rows() const { return rows_; }
  [[nodiscard]] std::size_t cols() const { return cols_; }
  [[nodiscard]] std::size_t panels() const { return divide_up(rows_, kPanel); }
  [[nodiscard]] const Encoding& encoding() const { return encoding_; }
  [[nodiscard]] bool has_nibbles() const { return holds_nibbles(encoding_); }

  [[nodiscard]] std::uint8_t* codes(std::size_t panel) const {
    return codes_.data<std::uint8_t>() + panel * panel_bytes_;
  }
  // Eight float scales a panel, or eight `BlockScale`s for each of its blocks.
  [[nodiscard]] std::uint32_t* scales(std::size_t panel) const {
    return scales_.data<std::uint32_t>() + panel * panel_scales_;
  }

 private:
  static bool holds_nibbles(Encoding encoding) { return encoding.block != 0 && encoding.bits <= 4; }
  static std::size_t panel_bytes(std::size_t cols, Encoding encoding);
  static std::size_t panel_scales(std::size_t cols, Encoding encoding);
  [[nodiscard]] std::uint8_t* first_word(std::size_t row) const {
    return codes(row / kPanel) + row % kPanel * 4;
  }
  void scatter_words(std::size_t row, const void* words, std::size_t count);
  void gather_words(std::size_t row, void* words, std::size_t count) const;

  std::size_t rows_;
  std::size_t cols_;
  Encoding encoding_;
  std::size_t panel_bytes_;
  std::size_t panel_scales_;
  Buffer codes_;
  Buffer scales_;
  DeviceHandle on_device_;
};

// Whether a rotated row's codes keep `kMaxWeightNorm`, as those given to a matrix must.
bool keeps_norm_bound(std::span<const std::uint8_t> codes, std::int16_t zero_code);

}  // namespace offhand::kernels
