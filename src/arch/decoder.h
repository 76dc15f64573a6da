#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "arch/branch_reader.h"
#include "arch/decoder_cache.h"
#include "arch/decoder_shape.h"
#include "nn/feed_forward.h"

namespace offhand::arch {

// A decoder-only language model, of any `DecoderShape`.
class Decoder final : public Network, public Generator, public BranchReader {
 public:
  Decoder(const Config& config, const DecoderShape& shape, const weights::TensorStore& tensors,
          nn::Workspace& workspace);
  static Footprint footprint(const DecoderShape& shape);

  Generator* generator() override { return this; }
  BranchReader* branch_reader() override { return this; }

  [[nodiscard]] std::size_t width() const { return shape_.width; }
  [[nodiscard]] Limits limits() const override { return {shape_.context, shape_.context, true}; }
  [[nodiscard]] std::span<const TokenId> end_tokens() const override { return end_tokens_; }
  [[nodiscard]] const nn::Linear& head() const override { return head_; }
  [[nodiscard]] const float* state() const override { return &states_[states_.size() - width()]; }
  void use_exact_cache(bool exact) override;

  Task<std::size_t> read(std::span<const TokenId> prompt) override;
  Task<std::size_t> read_branch(std::span<const TokenId> text, std::size_t shared) override;
  Task<> feed(std::span<const TokenId> tokens) override;

  // `read_branch`, which leaves in `states()` the final state of the token at each of `positions`.
  // Those ascend, and there is at least one.
  Task<std::size_t> read_states(std::span<const TokenId> text, std::size_t shared,
                                std::vector<std::size_t> positions);
  [[nodiscard]] std::span<const float> states() const { return states_; }

 private:
  struct Layer {
    nn::Norm mixer_norm;
    std::optional<nn::DeltaNet> recurrence;
    nn::Attention attention;  // Unless it is recurrent.
    nn::Norm feed_forward_norm;
    nn::FeedForward feed_forward;
  };

  nn::Norm load_norm(const weights::TensorStore& tensors, const std::string& name,
                     std::size_t width);
  nn::Attention load_attention(const weights::TensorStore& tensors, const std::string& prefix);
  Layer load_layer(const Config& config, const weights::TensorStore& tensors, std::size_t index);

  // Both write the states at those of `positions` that they pass to `states_`.
  Task<> advance(std::span<const TokenId> tokens, std::span<const std::size_t> positions);
  Task<> forward(std::span<const TokenId> tokens, std::span<const std::size_t> positions);
  void mix(std::size_t index, std::span<const nn::Place> places, float* x);
  void feed_forward(const Layer& layer, std::span<float> x);

  DecoderShape shape_;
  nn::Workspace& workspace_;
  float epsilon_;
  std::vector<Floats> norm_weights_;  // Those that had 1 added.
  const kernels::Matrix& words_;
  std::vector<Layer> layers_;
  nn::Norm final_norm_;
  nn::Linear head_;
  Floats frequencies_;
  Tokens end_tokens_;

  std::optional<DecoderCache> cache_;
  Floats states_;
};

// A language model whose configuration `ReadShape` reads.
template <DecoderShape (*ReadShape)(const Config&, std::size_t)>
constexpr Architecture decoder_architecture(bool runs_on_gpu = false) noexcept {
  return {.embeds = false,
          .scores = false,
          .generates = true,
          .footprint =
              [](const Config& config, std::size_t context_length) {
                return Decoder::footprint(ReadShape(config, context_length));
              },
          .create = [](const Config& config, const weights::TensorStore& tensors,
                       nn::Workspace& workspace,
                       std::size_t context_length) -> std::unique_ptr<Network> {
            return std::make_unique<Decoder>(config, ReadShape(config, context_length), tensors,
                                             workspace);
          },
          .runs_on_gpu = runs_on_gpu};
}

}  // namespace offhand::arch
