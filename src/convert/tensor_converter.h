#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "convert/lora.h"
#include "convert/source_file.h"
#include "weights/element_type.h"
#include "weights/tensor.h"

namespace offhand::convert {

// One tensor's way from a model file into a pack.
struct TensorPlan {
  weights::TensorInfo target;
  const weights::ElementType* type = nullptr;
  std::uint64_t offset = 0;
  std::size_t interleaved_head = 0;  // See `SourceTensor`.
  Restoration restoration = Restoration::none;
  const LowRankUpdate* update = nullptr;  // Added to the rows before they are quantized.

  [[nodiscard]] std::uint64_t end() const {
    return offset + type->size_of(target.cols) * target.rows;
  }
};

// Converts a tensor as its bytes arrive. It holds one row, or one head if rows change places.
class TensorConverter {
 public:
  explicit TensorConverter(const TensorPlan& plan);

  // Takes the tensor's next bytes, and appends the rows that they complete to `out`.
  void feed(std::string_view bytes, std::string& out);

 private:
  void convert_group(const char* source, std::string& out);
  void convert_row(const std::uint8_t* source, std::span<std::uint8_t> out);

  const TensorPlan& plan_;
  std::size_t group_rows_;
  std::size_t source_row_bytes_;
  std::size_t next_row_ = 0;
  std::string partial_group_;
  std::vector<float> values_;
  std::vector<std::uint8_t> codes_;
  std::vector<float> scales_;
  std::vector<float> offsets_;
};

}  // namespace offhand::convert
