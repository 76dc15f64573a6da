#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "arch/config.h"
#include "nn/linear.h"

namespace offhand::arch {

// Turns the states of a text's tokens into one vector of unit length. It follows the `embedding`
// section of a config, which convert/sentence_folder.h describes. With none it takes the mean.
class Pooling {
 public:
  Pooling(const Config& embedding, const weights::TensorStore& tensors, std::size_t width);

  // The first `prompt_tokens` rows are the prompt's.
  [[nodiscard]] std::vector<float> apply(std::span<const float> states,
                                         std::size_t prompt_tokens) const;

 private:
  enum class Mode : std::uint8_t { cls, max, mean, mean_sqrt_len, weighted_mean, last_token };
  enum class Step : std::uint8_t { identity, tanh, relu, gelu, normalize };

  struct Layer {
    std::optional<nn::Linear> dense;
    Step then;
  };

  void pool(Mode mode, std::span<const float> states, std::size_t first,
            std::span<float> out) const;

  std::size_t width_;
  bool includes_prompt_;
  std::vector<Mode> modes_;  // Their results are joined.
  std::vector<Layer> layers_;
  std::size_t dimensions_;  // Any more are cut off.
};

}  // namespace offhand::arch
