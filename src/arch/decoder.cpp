#include "arch/decoder.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "base/error.h"
#include "nn/gated_attention.h"
#include "nn/pass.h"

namespace offhand::arch {
namespace {

// A prompt is read this many tokens at a time, which keeps a layer's work in cache.
constexpr std::size_t kChunkRows = 64;
static_assert(kChunkRows <= nn::DeltaNet::kMaxRows);
// A chat template may end a prompt with a few tokens, such as an empty thought, that it leaves out
// of the next turn's. So a mark is set this far before the end.
constexpr std::size_t kTurnEnd = 8;
// Fewer tokens than this are not worth a mark.
constexpr std::size_t kLeastSaving = 32;

// Llama 3 slows its long waves by a factor, keeps its short ones, and blends those between.
float llama3_frequency(const Config& scaling, float frequency) {
  const float turns = scaling.number("original_max_position_embeddings") * frequency /
                      (2 * std::numbers::pi_v<float>);
  const float low = scaling.number("low_freq_factor");
  const float kept =
      std::clamp((turns - low) / (scaling.number("high_freq_factor") - low), 0.F, 1.F);
  return frequency * (kept + (1 - kept) / scaling.number("factor"));
}

Floats rotary_frequencies(const Config& config, const weights::TensorStore& tensors,
                          std::size_t size) {
  const Config rope = rope_section(config);
  const std::string type = rope.text("rope_type", rope.text("type", "default"));
  if (type != "default" && type != "linear" && type != "llama3") {
    throw bad_model("This version cannot run rotary positions of type \"" + type + "\".");
  }
  const float theta = rope.number("rope_theta", config.number("rope_theta", 10000));
  // A GGUF file holds Llama 3's scaling as a tensor of divisors.
  const float* divisors =
      tensors.has("rope_freqs.weight") ? tensors.vector("rope_freqs.weight", size / 2) : nullptr;
  Floats frequencies(size / 2);
  for (std::size_t i = 0; i < frequencies.size(); ++i) {
    float& frequency = frequencies[i];
    frequency = 1.0F / std::pow(theta, static_cast<float>(2 * i) / static_cast<float>(size));
    if (type == "linear") frequency /= rope.number("factor");
    if (type == "llama3") frequency = llama3_frequency(rope, frequency);
    if (divisors != nullptr) frequency /= divisors[i];
  }
  return frequencies;
}

}  // namespace

Decoder::Decoder(const Config& config, const DecoderShape& shape,
                 const weights::TensorStore& tensors, nn::Workspace& workspace)
    : shape_(shape),
      workspace_(workspace),
      epsilon_(config.number("rms_norm_eps", 1e-6F)),
      words_(tensors.matrix("model.embed_tokens.weight", 0, shape.width)),
      final_norm_(load_norm(tensors, "model.norm", shape.width)),
      head_(load_head(config, tensors, words_)),
      frequencies_(rotary_frequencies(config, tensors, shape.rotary_size)),
      end_tokens_(config.tokens("eos_token_id")),
      states_(shape.width) {
  for (std::size_t i = 0; i < shape.layers; ++i) layers_.push_back(load_layer(config, tensors, i));
  cache_.emplace(shape_, workspace_.device());
}

Footprint Decoder::footprint(const DecoderShape& shape) {
  const nn::DeltaNet::Sizes& recurrence = shape.recurrence;
  const std::size_t widest =
      std::max({shape.width, shape.hidden, shape.heads * shape.keys.size, recurrence.values()});
  const std::size_t row_floats =
      std::max({shape.queries() + 2 * shape.keys.width(), 2 * shape.hidden,
                recurrence.row_floats() + kernels::divide_up(recurrence.history(), kChunkRows)});
  return {{kChunkRows, widest, row_floats},
          DecoderCache::resident_bytes(shape),
          kChunkRows * shape.width * sizeof(float),
          shape.context};
}

nn::Norm Decoder::load_norm(const weights::TensorStore& tensors, const std::string& name,
                            std::size_t width) {
  nn::Norm norm = nn::Norm::rms(tensors, name, width, epsilon_);
  if (!shape_.norms_add_one) return norm;
  Floats& weights = norm_weights_.emplace_back(width, 1.0F);
  kernels::add_to(weights, norm.weight);
  norm.weight = weights.data();
  return norm;
}

nn::Attention Decoder::load_attention(const weights::TensorStore& tensors,
                                      const std::string& prefix) {
  const std::size_t size = shape_.keys.size;
  nn::Attention attention;
  attention.query = nn::Linear::load(tensors, prefix + "q_proj", shape_.queries(), width());
  attention.key = nn::Linear::load(tensors, prefix + "k_proj", shape_.keys.width(), width());
  attention.value = nn::Linear::load(tensors, prefix + "v_proj", shape_.keys.width(), width());
  attention.output = nn::Linear::load(tensors, prefix + "o_proj", width(), shape_.heads * size);
  attention.heads = shape_.heads;
  attention.head_size = size;
  attention.rotary_size = shape_.rotary_size;
  attention.scale = 1.0F / std::sqrt(static_cast<float>(size));
  if (shape_.has_head_norms) {
    attention.query_norm = load_norm(tensors, prefix + "q_norm", size);
    attention.key_norm = load_norm(tensors, prefix + "k_norm", size);
  }
  return attention;
}

Decoder::Layer Decoder::load_layer(const Config& config, const weights::TensorStore& tensors,
                                   std::size_t index) {
  const std::string name = "model.layers." + std::to_string(index) + ".";
  Layer layer;
  layer.mixer_norm = load_norm(tensors, name + "input_layernorm", width());
  if (shape_.is_recurrent[index]) {
    layer.recurrence.emplace(tensors, name + "linear_attn.", width(), shape_.recurrence, epsilon_);
  } else {
    layer.attention = load_attention(tensors, name + "self_attn.");
  }
  layer.feed_forward_norm = load_norm(tensors, name + "post_attention_layernorm", width());
  layer.feed_forward = {nn::Linear::load(tensors, name + "mlp.gate_proj", shape_.hidden, width()),
                        nn::Linear::load(tensors, name + "mlp.up_proj", shape_.hidden, width()),
                        nn::Linear::load(tensors, name + "mlp.down_proj", width(), shape_.hidden),
                        activation_named(config.text("hidden_act", "silu"))};
  return layer;
}

void Decoder::use_exact_cache(bool exact) {
  if (cache_ && shape_.keys.exact == exact) return;
  shape_.keys.exact = exact;
  cache_.emplace(shape_, workspace_.device());
}

// The last token is always run again, for its state.
Task<std::size_t> Decoder::read(std::span<const TokenId> prompt) {
  const std::size_t common = cache_->common_start(prompt.first(prompt.size() - 1));
  cache_->rewind(common);
  const std::size_t reused = cache_->size();
  // What two prompts share, such as a system turn, the third may well share too.
  cache_->plan({common - reused >= kLeastSaving ? common : 0,
                prompt.size() - std::min(prompt.size(), kTurnEnd)});
  co_await feed(prompt.subspan(reused));
  co_return reused;
}

Task<std::size_t> Decoder::read_branch(std::span<const TokenId> text, std::size_t shared) {
  const std::size_t last = text.size() - 1;
  return read_states(text, shared, {last});
}

Task<std::size_t> Decoder::read_states(std::span<const TokenId> text, std::size_t shared,
                                       std::vector<std::size_t> positions) {
  cache_->rewind(cache_->common_start(text.first(positions.front())));
  cache_->plan({shared, 0});
  const std::size_t reused = cache_->size();
  co_await advance(text.subspan(reused), positions);
  co_return reused;
}

Task<> Decoder::feed(std::span<const TokenId> tokens) {
  const std::size_t last = cache_->size() + tokens.size() - 1;
  if (!tokens.empty()) co_await advance(tokens, {&last, 1});
}

Task<> Decoder::advance(std::span<const TokenId> tokens, std::span<const std::size_t> positions) {
  if (cache_->size() + tokens.size() > shape_.context) {
    throw Error(ErrorCode::ineligible, "too_long", "The text is longer than the context.");
  }
  states_.resize(positions.size() * width());
  while (!tokens.empty()) {
    const std::size_t rows = std::min(workspace_.rows_at_once(kChunkRows), tokens.size());
    const auto chunk = tokens.first(cache_->step_size(rows));
    cache_->begin_step();
    co_await forward(chunk, positions);
    cache_->end_step(chunk);
    tokens = tokens.subspan(chunk.size());
  }
}

Task<> Decoder::forward(std::span<const TokenId> tokens, std::span<const std::size_t> positions) {
  const std::size_t start = cache_->size();
  Floats angles(tokens.size() * shape_.rotary_size);
  std::vector<nn::Place> places;
  for (std::size_t row = 0; row < tokens.size(); ++row) {
    const std::size_t position = start + row;
    float* rotary = &angles[row * shape_.rotary_size];
    for (std::size_t i = 0; i < frequencies_.size(); ++i) {
      const float angle = static_cast<float>(position) * frequencies_[i];
      rotary[i] = std::cos(angle);
      rotary[frequencies_.size() + i] = std::sin(angle);
    }
    places.push_back({.index = position, .visible = position + 1, .rotary = rotary});
  }

  // Past the last mixing of tokens, only the rows that were asked for matter.
  const auto first = std::ranges::lower_bound(positions, start);
  const auto last = std::ranges::lower_bound(positions, start + tokens.size());
  const std::span wanted =
      std::span(states_).subspan((first - positions.begin()) * width(), (last - first) * width());

  Floats x = nn::look_up(words_, tokens);
  nn::Pass pass(workspace_, {x, angles}, {wanted});
  for (std::size_t i = 0; i < layers_.size(); ++i) {
    mix(i, places, x.data());
    if (i + 1 < layers_.size()) feed_forward(layers_[i], x);
    co_await pass.pause();
  }
  for (auto position = first; position != last; ++position) {
    pass.copy({&x[(*position - start) * width()], width()}, &wanted[(position - first) * width()]);
  }
  if (!wanted.empty()) {
    feed_forward(layers_.back(), wanted);
    final_norm_.apply_in_place(workspace_, wanted);
  }
  co_await pass.finish(wanted);
}

void Decoder::mix(std::size_t index, std::span<const nn::Place> places, float* x) {
  const Layer& layer = layers_[index];
  const auto input = layer.mixer_norm.of(x);
  if (layer.recurrence) {
    layer.recurrence->add(workspace_, places.size(), input, cache_->recurrent_state(index), x);
  } else if (shape_.has_head_gates) {
    nn::add_gated(layer.attention, workspace_, places, input, cache_->key_values(index), x);
  } else {
    layer.attention.add_self(workspace_, places, input, cache_->key_values(index), x);
  }
}

void Decoder::feed_forward(const Layer& layer, std::span<float> x) {
  layer.feed_forward.add(workspace_, x.size() / width(), layer.feed_forward_norm.of(x.data()),
                         x.data());
}

}  // namespace offhand::arch
