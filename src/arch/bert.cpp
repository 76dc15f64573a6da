// BERT (Devlin et al. 2019) as a sentence encoder: post-norm layers, then pooling.
#include <algorithm>
#include <cmath>

#include "arch/config.h"
#include "arch/network.h"
#include "arch/pooling.h"
#include "base/error.h"
#include "nn/feed_forward.h"
#include "nn/pass.h"

namespace offhand::arch {
namespace {

// Short texts share a pass up to this many tokens. More would leave the second-level cache.
constexpr std::size_t kBertBatchSlots = 192;

struct BertShape {
  explicit BertShape(const Config& config)
      : width(config.size("hidden_size")),
        hidden(config.size("intermediate_size")),
        layers(config.size("num_hidden_layers", {}, kMaxLayers)),
        positions(config.size("max_position_embeddings", 512, 8192)),
        heads(checked_heads(config.size("num_attention_heads"),
                            width / config.size("num_attention_heads"))) {
    if (config.text("position_embedding_type", "absolute") != "absolute") {
      throw bad_model("This version runs BERT with absolute positions only.");
    }
  }

  [[nodiscard]] std::size_t slots() const { return std::max(positions, kBertBatchSlots); }

  std::size_t width, hidden, layers, positions;
  kernels::HeadShape heads;
};

struct BertLayer {
  nn::Attention attention;
  nn::Norm attention_norm;
  nn::FeedForward feed_forward;
  nn::Norm output_norm;
};

BertLayer load_layer(const Config& config, const BertShape& shape,
                     const weights::TensorStore& tensors, const std::string& name) {
  const float epsilon = config.number("layer_norm_eps", 1e-12F);
  BertLayer layer{
      nn::Attention::load(tensors, name + "attention.",
                          {"self.query", "self.key", "self.value", "output.dense"},
                          {shape.width, shape.heads.heads, shape.heads.heads, shape.heads.size}),
      nn::Norm::layer(tensors, name + "attention.output.LayerNorm", shape.width, epsilon),
      {nn::Linear::load(tensors, name + "intermediate.dense", shape.hidden, shape.width),
       std::nullopt, nn::Linear::load(tensors, name + "output.dense", shape.width, shape.hidden),
       activation_named(config.text("hidden_act", "gelu"))},
      nn::Norm::layer(tensors, name + "output.LayerNorm", shape.width, epsilon)};
  layer.attention.scale = 1.0F / std::sqrt(static_cast<float>(shape.heads.size));
  return layer;
}

class Bert final : public Network, public Embedder, public TokenEncoder {
 public:
  Bert(const Config& config, const weights::TensorStore& tensors, nn::Workspace& workspace)
      : shape_(config),
        workspace_(workspace),
        batch_slots_(workspace.rows_at_once(kBertBatchSlots)),
        words_(tensors.matrix("embeddings.word_embeddings.weight", 0, shape_.width)),
        positions_(tensors.matrix("embeddings.position_embeddings.weight", shape_.positions,
                                  shape_.width)),
        token_type_(nn::look_up(
            tensors.matrix("embeddings.token_type_embeddings.weight", 0, shape_.width), Tokens{0})),
        input_norm_(nn::Norm::layer(tensors, "embeddings.LayerNorm", shape_.width,
                                    config.number("layer_norm_eps", 1e-12F))),
        memory_({shape_.heads.heads, shape_.heads.size, words_.encoding().is_float()},
                std::max(shape_.slots(), batch_slots_), workspace.device()),
        pooling_(config.section("embedding"), tensors, shape_.width) {
    for (std::size_t i = 0; i < shape_.layers; ++i) {
      layers_.push_back(
          load_layer(config, shape_, tensors, "encoder.layer." + std::to_string(i) + "."));
    }
  }

  Embedder* embedder() override { return this; }
  [[nodiscard]] std::size_t max_tokens() const override { return shape_.positions; }

  Task<std::vector<Floats>> embed(std::span<const Tokens> texts,
                                  std::size_t prompt_tokens) override {
    std::vector<Floats> embeddings;
    for (std::size_t next = 0; next < texts.size();) {
      nn::Batch batch;
      while (next < texts.size() && batch.try_add(texts[next], batch_slots_)) ++next;
      const Floats states = co_await encode(batch, nullptr);
      for (const std::size_t row : batch.first_rows) {
        const std::span text(&states[row * shape_.width], batch.places[row].visible * shape_.width);
        embeddings.push_back(pooling_.apply(text, prompt_tokens));
      }
    }
    co_return embeddings;
  }

  TokenEncoder* token_encoder() override { return this; }
  [[nodiscard]] std::size_t width() const override { return shape_.width; }
  [[nodiscard]] Floats word_vectors(std::span<const TokenId> tokens) const override {
    return nn::look_up(words_, tokens);
  }

  Task<std::vector<Floats>> states(std::span<const Tokens> texts,
                                   const nn::Adapter* adapter) override {
    std::vector<Floats> states;
    for (std::size_t next = 0; next < texts.size();) {
      nn::Batch batch;
      while (next < texts.size() && batch.try_add(texts[next], batch_slots_)) ++next;
      batch.split(co_await encode(batch, adapter), states);
    }
    co_return states;
  }

 private:
  Task<Floats> encode(const nn::Batch& batch, const nn::Adapter* adapter) {
    batch.require_lengths(shape_.positions);
    Floats x = nn::look_up(words_, batch.tokens);
    Floats position(shape_.width);
    for (std::size_t row = 0; row < batch.places.size(); ++row) {
      const std::span state(&x[row * shape_.width], shape_.width);
      positions_.read_row(batch.places[row].index, position);
      kernels::add_to(state, token_type_.data());
      kernels::add_to(state, position.data());
    }

    nn::Pass pass(workspace_, {x});
    input_norm_.apply_in_place(workspace_, x);
    for (const BertLayer& layer : layers_) {
      layer.attention.add_self(workspace_, batch.places, nn::rows_of(x.data()), memory_, x.data(),
                               adapter);
      layer.attention_norm.apply_in_place(workspace_, x);
      layer.feed_forward.add(workspace_, batch.places.size(), nn::rows_of(x.data()), x.data(),
                             adapter);
      layer.output_norm.apply_in_place(workspace_, x);
      co_await pass.pause();
    }
    co_await pass.finish(x);
    co_return x;
  }

  BertShape shape_;
  nn::Workspace& workspace_;
  std::size_t batch_slots_;
  const kernels::Matrix& words_;
  const kernels::Matrix& positions_;
  Floats token_type_;
  nn::Norm input_norm_;
  std::vector<BertLayer> layers_;
  kernels::KeyValues memory_;  // Scratch for the layer in hand.
  Pooling pooling_;
};

Footprint bert_footprint(const Config& config, std::size_t /*context_length*/) {
  const BertShape shape(config);
  const std::size_t rows = shape.slots();
  return {{rows, std::max(shape.width, shape.hidden), std::max(3 * shape.width, shape.hidden)},
          kernels::KeyValues::resident_bytes(shape.heads, rows),
          std::uint64_t{rows} * shape.width * sizeof(float),
          shape.positions};
}

std::unique_ptr<Network> create_bert(const Config& config, const weights::TensorStore& tensors,
                                     nn::Workspace& workspace, std::size_t /*context_length*/) {
  return std::make_unique<Bert>(config, tensors, workspace);
}

}  // namespace

const Architecture kBert = {.embeds = true,
                            .scores = false,
                            .generates = false,
                            .footprint = bert_footprint,
                            .create = create_bert,
                            .runs_on_gpu = true};

}  // namespace offhand::arch
