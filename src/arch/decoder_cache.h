#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "arch/decoder_shape.h"
#include "arch/network.h"

namespace offhand::arch {

// What a decoder keeps of the text that it has read. Keys and values can be cut back to any token.
// A recurrent state cannot, so copies of it are saved at marks.
class DecoderCache {
 public:
  // Lengths of text at which to save the recurrent state, or 0.
  using Marks = std::array<std::size_t, 2>;

  DecoderCache(const DecoderShape& shape, kernels::Device* device);
  static std::uint64_t resident_bytes(const DecoderShape& shape);

  [[nodiscard]] std::size_t size() const { return tokens_.size(); }
  [[nodiscard]] std::size_t common_start(std::span<const TokenId> text) const;

  // Goes back to at most `length` tokens, and no further than it must.
  void rewind(std::size_t length);
  // Asks for marks on the way from here. One that is already behind keeps its old place.
  void plan(const Marks& marks) { planned_ = marks; }
  // How many tokens may be added in one step, if `wanted` are waiting.
  [[nodiscard]] std::size_t step_size(std::size_t wanted) const;

  // The layers are updated between these two. If an abort comes in between, the next `rewind`
  // discards what they wrote.
  void begin_step() { is_torn_ = true; }
  void end_step(std::span<const TokenId> tokens);

  kernels::KeyValues& key_values(std::size_t layer) { return key_values_[homes_[layer]]; }
  float* recurrent_state(std::size_t layer) { return &state_[homes_[layer]]; }

 private:
  struct Saved {
    std::size_t length = 0;  // Never more than `size()`.
    Floats state;
  };

  Tokens tokens_;                   // Those that every layer has seen.
  std::vector<std::size_t> homes_;  // Where each layer is, in one of the next two.
  std::vector<kernels::KeyValues> key_values_;
  Floats state_;  // Empty without recurrent layers.
  bool is_torn_ = false;
  Marks planned_{};
  std::array<Saved, std::tuple_size_v<Marks>> saved_;
};

}  // namespace offhand::arch
