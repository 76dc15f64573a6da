#pragma once

#include <string>
#include <vector>

#include "nn/linear.h"
#include "nn/norm.h"

namespace offhand::nn {

// Gated DeltaNet (Yang et al. 2024): a recurrent layer, whose state has one size however long the
// text is. A group of value heads may share a key head.
class DeltaNet {
 public:
  static constexpr std::size_t kMaxRows = 128;

  struct Sizes {
    std::size_t key_heads, value_heads;
    std::size_t key_size, value_size;  // Multiples of kernels::kDeltaStrip.
    std::size_t taps;
    bool is_tiled;  // Value heads take the key heads in turn, as in GGUF, and not in groups.

    [[nodiscard]] std::size_t keys() const { return key_heads * key_size; }
    [[nodiscard]] std::size_t values() const { return value_heads * value_size; }
    [[nodiscard]] std::size_t channels() const { return 2 * keys() + values(); }
    // The convolution's inputs from earlier tokens.
    [[nodiscard]] std::size_t history() const { return (taps - 1) * channels(); }
    [[nodiscard]] std::size_t state_floats() const { return history() + values() * key_size; }
    // Of the workspace, which also takes the history.
    [[nodiscard]] std::size_t row_floats() const { return channels() + values() + 2 * value_heads; }
  };

  DeltaNet(const weights::TensorStore& tensors, const std::string& prefix, std::size_t width,
           const Sizes& sizes, float epsilon);

  // Moves `state`, which starts as zeros, past up to `kMaxRows` rows. Adds the output to
  // `residual`.
  void add(Workspace& workspace, std::size_t rows, const RowSource& input, float* state,
           float* residual) const;

 private:
  struct Chunk;

  void run_key_head(const Chunk& chunk, std::size_t key_head, float* scratch) const;
  void convolve(const Chunk& chunk, std::size_t row, std::size_t channel,
                std::span<float> out) const;

  Sizes sizes_;
  Linear mixed_, gate_, decay_, rate_, output_;
  Norm norm_;
  const float* decay_bias_;
  std::vector<float> decay_scales_;
  std::vector<float> taps_;  // [tap][channel]
};

}  // namespace offhand::nn
