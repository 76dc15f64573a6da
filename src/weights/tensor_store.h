#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/matrix.h"
#include "weights/tensor.h"

namespace offhand::weights {

// See `is_word_table`. It must not outlive its store.
class WordTable {
 public:
  // Throws `bad_model` past the last row. It allocates, so pool threads cannot call it.
  void read_row(std::size_t row, std::span<float> out) const;

 private:
  friend class TensorStore;
  struct Band {
    const TensorInfo* tensor;
    const std::uint8_t* packed;
  };

  std::vector<Band> bands_;
};

// A component's tensors. It takes the pack's bytes in chunks of any size and writes each row
// straight to where the kernels read it, so there is never a second copy.
class TensorStore {
 public:
  // Each tensor that `belongs_on_gpu` moves to `device`, if there is one, as soon as it is full.
  explicit TensorStore(std::vector<TensorInfo> table, kernels::Device* device = nullptr);

  static std::uint64_t resident_bytes(std::span<const TensorInfo> table);

  // Takes bytes until the last tensor is full, and returns those that are left.
  std::string_view fill(std::string_view bytes);
  [[nodiscard]] bool is_full() const { return filling_ == table_.size(); }

  [[nodiscard]] bool has(const std::string& name) const { return stored_.contains(name); }

  // These throw `bad_model` unless the tensor is there with this shape. 0 rows means any number.
  [[nodiscard]] const kernels::Matrix& matrix(const std::string& name, std::size_t rows,
                                              std::size_t cols) const;
  // The same, for a reader that can also take codebook indices.
  [[nodiscard]] const kernels::Matrix& any_matrix(const std::string& name, std::size_t rows,
                                                  std::size_t cols) const;
  [[nodiscard]] const float* vector(const std::string& name, std::size_t size) const;
  [[nodiscard]] WordTable word_table(std::size_t cols) const;

 private:
  // A word table is kept `packed`, a single row of floats as `values`, and the rest as a `matrix`.
  struct Stored {
    std::optional<kernels::Matrix> matrix;
    std::vector<float> values;
    kernels::Buffer packed;
  };

  [[nodiscard]] const Stored& find(const std::string& name) const;
  void begin_tensor(const TensorInfo& tensor);
  void write_row(const TensorInfo& tensor);

  std::vector<TensorInfo> table_;
  kernels::Device* device_;
  std::map<std::string, Stored> stored_;
  std::size_t filling_ = 0;
  Stored* current_ = nullptr;
  std::size_t row_ = 0;
  std::vector<std::uint8_t> packed_row_;
  std::size_t packed_bytes_ = 0;
  std::vector<std::uint8_t> codes_;
  std::vector<float> widened_;
};

}  // namespace offhand::weights
