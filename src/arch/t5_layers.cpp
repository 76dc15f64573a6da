#include "arch/t5_layers.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"

namespace offhand::arch {
namespace {

using kernels::kSlotGroup;
using kernels::round_up;

constexpr std::size_t kMaxTokens = T5Shape::kMaxTokens;
constexpr std::size_t kBiasStride = 2 * kMaxTokens + kSlotGroup;

// Half the buckets hold one distance each, and the rest widen logarithmically.
std::size_t distance_bucket(std::size_t distance, std::size_t buckets, std::size_t max_distance) {
  const std::size_t exact = buckets / 2;
  if (distance < exact) return distance;
  const double share = std::log(static_cast<double>(distance) / static_cast<double>(exact)) /
                       std::log(static_cast<double>(max_distance) / static_cast<double>(exact));
  // The margin keeps distances on a bucket's edge, such as 64, from rounding into the one below.
  const double step = share * static_cast<double>(buckets - exact) + 1e-9;
  return std::min(buckets - 1, exact + static_cast<std::size_t>(step));
}

Floats position_bias(const kernels::Matrix& table, std::size_t max_distance, bool is_decoder) {
  const std::size_t buckets = is_decoder ? table.rows() : table.rows() / 2;
  if (buckets < 2 || max_distance <= buckets / 2) {
    throw bad_model("The model's relative attention buckets do not fit its largest distance.");
  }
  Floats bias(table.cols() * kBiasStride);
  Floats heads(table.cols());
  for (std::size_t at = 0; at < (is_decoder ? kMaxTokens + 1 : kBiasStride); ++at) {
    const bool is_ahead = at > kMaxTokens;
    const std::size_t distance = is_ahead ? at - kMaxTokens : kMaxTokens - at;
    table.read_row(distance_bucket(distance, buckets, max_distance) + (is_ahead ? buckets : 0),
                   heads);
    for (std::size_t head = 0; head < heads.size(); ++head)
      bias[head * kBiasStride + at] = heads[head];
  }
  return bias;
}

nn::FeedForward load_feed_forward(const Config& config, const T5Shape& shape,
                                  const weights::TensorStore& tensors, const std::string& name) {
  const auto widen = [&](const char* part) {
    return nn::Linear::load(tensors, name + part, shape.hidden, shape.width);
  };
  const nn::Linear down = nn::Linear::load(tensors, name + "wo", shape.width, shape.hidden);
  const std::string kind = config.text("feed_forward_proj", "relu");
  if (!kind.starts_with("gated-")) return {widen("wi"), std::nullopt, down, activation_named(kind)};
  const std::string activation = kind == "gated-gelu" ? "gelu_new" : kind.substr(6);
  return {widen("wi_0"), widen("wi_1"), down, activation_named(activation)};
}

}  // namespace

T5Shape::T5Shape(const Config& config)
    : width(config.size("d_model")),
      hidden(config.size("d_ff")),
      encoder_layers(config.size("num_layers", {}, kMaxLayers)),
      decoder_layers(config.size("num_decoder_layers", encoder_layers, kMaxLayers)),
      heads(checked_heads(config.size("num_heads"), config.size("d_kv"))) {}

T5Layers::T5Layers(const Config& config, const weights::TensorStore& tensors,
                   nn::Workspace& workspace)
    : shape_(config),
      workspace_(workspace),
      words_(tensors.matrix("shared.weight", 0, shape_.width)),
      encoder_(load_stack(config, tensors, false)),
      decoder_(load_stack(config, tensors, true)),
      head_(load_head(config, tensors, words_)),
      output_scale_(config.flag("tie_word_embeddings", true)
                        ? 1.0F / std::sqrt(static_cast<float>(shape_.width))
                        : 1.0F),
      encoder_memory_({shape_.heads.heads, shape_.heads.size, words_.encoding().is_float()},
                      kMaxTokens) {
  shape_.heads = encoder_memory_.shape();
}

T5Layers::Stack T5Layers::load_stack(const Config& config, const weights::TensorStore& tensors,
                                     bool is_decoder) const {
  const std::string side = is_decoder ? "decoder." : "encoder.";
  const std::size_t heads = shape_.heads.heads;
  const auto norm = [&](const std::string& name) {
    return nn::Norm::rms(tensors, name, shape_.width, config.number("layer_norm_epsilon", 1e-6F));
  };
  const auto attention = [&](const std::string& name) {
    return nn::Attention::load(tensors, name, {"q", "k", "v", "o"},
                               {shape_.width, heads, heads, shape_.heads.size});
  };

  Stack stack;
  for (std::size_t i = 0; i < (is_decoder ? shape_.decoder_layers : shape_.encoder_layers); ++i) {
    const std::string layer = side + "block." + std::to_string(i) + ".layer.";
    Block& block = stack.blocks.emplace_back();
    block.self_norm = norm(layer + "0.layer_norm");
    block.self = attention(layer + "0.SelfAttention.");
    if (is_decoder) {
      block.cross_norm = norm(layer + "1.layer_norm");
      block.cross = attention(layer + "1.EncDecAttention.");
    }
    const std::string last = layer + (is_decoder ? "2." : "1.");
    block.feed_forward_norm = norm(last + "layer_norm");
    block.feed_forward = load_feed_forward(config, shape_, tensors, last + "DenseReluDense.");
  }
  stack.final_norm = norm(side + "final_layer_norm");
  stack.position_bias = position_bias(
      tensors.matrix(side + "block.0.layer.0.SelfAttention.relative_attention_bias.weight", 0,
                     heads),
      config.size("relative_attention_max_distance", 128), is_decoder);
  return stack;
}

T5Layers::Cache T5Layers::new_cache(std::size_t slots) const {
  Cache cache;
  for (std::size_t i = 0; i < shape_.decoder_layers; ++i) cache.emplace_back(shape_.heads, slots);
  return cache;
}

Task<Floats> T5Layers::encode(nn::Batch& sources, const nn::Adapter* adapter) {
  sources.require_lengths(kMaxTokens);
  for (nn::Place& place : sources.places) {
    place.bias = &encoder_.position_bias[kMaxTokens - place.index];
    place.bias_stride = kBiasStride;
  }
  Floats x = nn::look_up(words_, sources.tokens);
  for (const Block& block : encoder_.blocks) {
    block.self.add_self(workspace_, sources.places, block.self_norm.of(x.data()), encoder_memory_,
                        x.data(), adapter);
    co_await Pause{};
    block.feed_forward.add(workspace_, sources.places.size(), block.feed_forward_norm.of(x.data()),
                           x.data(), adapter);
    co_await Pause{};
  }
  encoder_.final_norm.apply_in_place(workspace_, x);
  co_return x;
}

Task<T5Layers::Cache> T5Layers::remember(nn::Batch& sources, const nn::Adapter* adapter) {
  const Floats x = co_await encode(sources, adapter);
  Cache memory = new_cache(sources.slots);
  for (std::size_t i = 0; i < memory.size(); ++i) {
    decoder_.blocks[i].cross.remember(workspace_, sources.places, nn::rows_of(x.data()), memory[i],
                                      adapter);
    co_await Pause{};
  }
  co_return memory;
}

// A row for each head, which hides every slot but those of the node and its ancestors.
Floats T5Layers::ancestor_bias(const TokenTree& tree, std::size_t node) const {
  const std::size_t slots = round_up(node + 1, kSlotGroup);
  Floats bias(shape_.heads.heads * slots, -INFINITY);
  for (std::size_t distance = 0;; ++distance, node = tree.nodes[node].parent) {
    const std::size_t at = kMaxTokens - std::min(distance, kMaxTokens);
    for (std::size_t head = 0; head < shape_.heads.heads; ++head) {
      bias[head * slots + node] = decoder_.position_bias[head * kBiasStride + at];
    }
    if (node == 0) return bias;
  }
}

Task<Floats> T5Layers::decode(const nn::Batch& sources, const Cache& memory,
                              std::span<const TokenTree> trees, std::size_t known, Cache& own,
                              const nn::Adapter* adapter) {
  Tokens tokens;
  std::vector<Floats> biases;
  std::vector<nn::Place> places;
  std::vector<nn::Place> source_places;
  std::size_t first_slot = 0;
  for (std::size_t i = 0; i < trees.size(); ++i) {
    const nn::Place& source = sources.start_of(i);
    for (std::size_t node = known; node < trees[i].nodes.size(); ++node) {
      tokens.push_back(trees[i].nodes[node].token);
      const Floats& bias = biases.emplace_back(ancestor_bias(trees[i], node));
      places.push_back({first_slot, node, node + 1, bias.data(), bias.size() / shape_.heads.heads});
      source_places.push_back({.first_slot = source.first_slot, .visible = source.visible});
    }
    first_slot += round_up(trees[i].nodes.size(), kSlotGroup);
  }

  Floats x = nn::look_up(words_, tokens);
  for (std::size_t i = 0; i < decoder_.blocks.size(); ++i) {
    const Block& block = decoder_.blocks[i];
    block.self.add_self(workspace_, places, block.self_norm.of(x.data()), own[i], x.data(),
                        adapter);
    block.cross.add_cross(workspace_, source_places, block.cross_norm.of(x.data()), memory[i],
                          x.data(), adapter);
    block.feed_forward.add(workspace_, tokens.size(), block.feed_forward_norm.of(x.data()),
                           x.data(), adapter);
    co_await Pause{};
  }
  decoder_.final_norm.apply_in_place(workspace_, x);
  for (float& value : x) value *= output_scale_;
  co_return x;
}

}  // namespace offhand::arch
