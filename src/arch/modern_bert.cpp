// ModernBERT (Warner et al. 2024), of which mmBERT is one, under Laya's decision head: a few plain
// pre-norm layers, then a logit at each option's mask token.
#include <algorithm>
#include <cmath>

#include "arch/config.h"
#include "arch/decoder_shape.h"
#include "arch/marker_scorer.h"
#include "base/error.h"
#include "nn/feed_forward.h"

namespace offhand::arch {
namespace {

constexpr std::size_t kModernBertContext = 2048;
// Short sequences share a pass up to this many tokens, and a feed-forward layer takes this many at
// a time. More would leave the second-level cache.
constexpr std::size_t kBatchRows = 192;
constexpr std::size_t kQuestionTypes = 3;
constexpr float kHeadEpsilon = 1e-5F;

kernels::HeadShape split_into(std::size_t heads, std::size_t width) {
  if (width % heads != 0) throw bad_model("The model's heads do not divide its width.");
  return checked_heads(heads, width / heads);
}

Config decision_of(const Config& config) {
  const Config decision = config.section("decision");
  if (decision.text("type", "") != "laya") {
    throw bad_model("This version runs ModernBERT only under Laya's decision head.");
  }
  if (const auto layout = decision.text("option_layout", "sequential"); layout != "sequential") {
    throw bad_model("This version cannot run a Laya whose option_layout is \"" + layout + "\".");
  }
  return decision;
}

struct ModernBertShape {
  ModernBertShape(const Config& config, std::size_t context_length)
      : width(config.size("hidden_size")),
        hidden(config.size("intermediate_size")),
        layers(config.size("num_hidden_layers", {}, kMaxLayers)),
        head_layers(decision_of(config).size("head_layers", {}, kMaxLayers)),
        reach(config.size("local_attention", 128) / 2),
        context(std::min(context_length == 0 ? kModernBertContext : context_length,
                         decision_of(config).size("max_len"))),
        encoder_heads(split_into(config.size("num_attention_heads"), width)),
        decision_heads(split_into(std::max<std::size_t>(1, width / 64), width)) {
    encoder_heads.exact = decision_heads.exact = config.flag(kUnquantized, false);
  }

  [[nodiscard]] std::size_t rows() const { return std::max(context, kBatchRows); }

  std::size_t width, hidden, layers, head_layers;
  std::size_t reach;  // How far a local layer sees to either side.
  std::size_t context;
  kernels::HeadShape encoder_heads, decision_heads;
};

// Each position's cosines and sines. `older_key` is where Transformers 4 kept the base.
Floats rotary_table(const Config& config, const ModernBertShape& shape, const char* layer_type,
                    const char* older_key, float usual_base) {
  const Config rope = config.section("rope_parameters").section(layer_type);
  const float base = rope.number("rope_theta", config.number(older_key, usual_base));
  if (rope.text("rope_type", "default") != "default" || base < 1) {
    throw bad_model("This version runs ModernBERT with plain rotary positions only.");
  }
  const std::size_t half = shape.encoder_heads.size / 2;
  Floats table(shape.context * 2 * half);
  for (std::size_t i = 0; i < half; ++i) {
    const float frequency = 1.0F / std::pow(base, static_cast<float>(i) / static_cast<float>(half));
    for (std::size_t position = 0; position < shape.context; ++position) {
      const float angle = static_cast<float>(position) * frequency;
      table[2 * position * half + i] = std::cos(angle);
      table[(2 * position + 1) * half + i] = std::sin(angle);
    }
  }
  return table;
}

bool is_local(const Config& config, const ModernBertShape& shape, std::size_t layer) {
  const std::vector<std::string> types = config.texts("layer_types");
  if (types.empty()) return layer % config.size("global_attn_every_n_layers", 3) != 0;
  if (types.size() == shape.layers && types[layer] == "sliding_attention") return true;
  if (types.size() == shape.layers && types[layer] == "full_attention") return false;
  throw bad_model("The model's \"layer_types\" should name full or sliding attention for each.");
}

struct ModernBertLayer {
  std::optional<nn::Norm> attention_norm;
  nn::Linear projections;  // The queries, then the keys, then the values.
  nn::Linear output;
  nn::Norm feed_forward_norm;
  nn::FeedForward feed_forward;
  bool is_local = false;
};

class ModernBert final : public Network, public MarkerScorer {
 public:
  ModernBert(const Config& config, const weights::TensorStore& tensors, nn::Workspace& workspace,
             std::size_t context_length)
      : shape_(config, context_length),
        tensors_(tensors),
        workspace_(workspace),
        words_(tensors.matrix("encoder.embeddings.tok_embeddings.weight", 0, shape_.width)),
        types_(tensors.matrix("type_emb.weight", kQuestionTypes, shape_.width)),
        no_bias_(shape_.width),
        epsilon_(config.number("norm_eps", 1e-5F)),
        input_norm_(norm("encoder.embeddings.norm", epsilon_)),
        final_norm_(norm("encoder.final_norm", epsilon_)),
        scorer_norm_(norm("scorer.0", kHeadEpsilon)),
        scorer_(nn::Linear::load(tensors, "scorer.1", shape_.width, shape_.width)),
        logit_weights_(tensors.vector("scorer.3.weight", shape_.width)),
        logit_bias_(*tensors.vector("scorer.3.bias", 1)),
        global_rotary_(rotary_table(config, shape_, "full_attention", "global_rope_theta", 160000)),
        local_rotary_(rotary_table(config, shape_, "sliding_attention", "local_rope_theta", 10000)),
        encoder_memory_(shape_.encoder_heads, shape_.rows()),
        head_memory_(shape_.decision_heads, shape_.rows()) {
    for (std::size_t i = 0; i < shape_.layers; ++i) encoder_.push_back(encoder_layer(config, i));
    for (std::size_t i = 0; i < shape_.head_layers; ++i) head_.push_back(head_layer(i));
  }

  MarkerScorer* marker_scorer() override { return this; }
  [[nodiscard]] std::size_t max_tokens() const override { return shape_.context; }

  Task<std::vector<Floats>> score(std::span<const Sequence> sequences) override {
    std::vector<Floats> logits;
    while (logits.size() < sequences.size()) {
      nn::Batch batch;
      const auto rest = sequences.subspan(logits.size());
      for (const Sequence& sequence : rest) {
        if (!batch.try_add(sequence.tokens, kBatchRows)) break;
      }
      const auto batched = rest.first(batch.sequences());
      Floats x = co_await encode(batch);
      co_await decide(batch, batched, x);
      append_logits(batched, x, logits);
    }
    co_return logits;
  }

 private:
  [[nodiscard]] nn::Norm norm(const std::string& name, float epsilon) const {
    if (tensors_.has(name + ".bias")) return nn::Norm::layer(tensors_, name, shape_.width, epsilon);
    return {tensors_.vector(name + ".weight", shape_.width), no_bias_.data(), shape_.width,
            epsilon};
  }

  [[nodiscard]] ModernBertLayer encoder_layer(const Config& config, std::size_t index) const {
    const std::string name = "encoder.layers." + std::to_string(index) + ".";
    const std::size_t width = shape_.width;
    return {index == 0 ? std::nullopt : std::optional(norm(name + "attn_norm", epsilon_)),
            nn::Linear::load(tensors_, name + "attn.Wqkv", 3 * width, width),
            nn::Linear::load(tensors_, name + "attn.Wo", width, width),
            norm(name + "mlp_norm", epsilon_),
            {nn::Linear::load(tensors_, name + "mlp.Wi", 2 * shape_.hidden, width), std::nullopt,
             nn::Linear::load(tensors_, name + "mlp.Wo", width, shape_.hidden),
             activation_named(config.text("hidden_activation", "gelu"))},
            is_local(config, shape_, index)};
  }

  [[nodiscard]] ModernBertLayer head_layer(std::size_t index) const {
    const std::string name = "head.layers." + std::to_string(index) + ".";
    const std::size_t width = shape_.width;
    return {norm(name + "norm1", kHeadEpsilon),
            {&tensors_.matrix(name + "self_attn.in_proj_weight", 3 * width, width),
             tensors_.vector(name + "self_attn.in_proj_bias", 3 * width)},
            nn::Linear::load(tensors_, name + "self_attn.out_proj", width, width),
            norm(name + "norm2", kHeadEpsilon),
            {nn::Linear::load(tensors_, name + "linear1", 4 * width, width), std::nullopt,
             nn::Linear::load(tensors_, name + "linear2", width, 4 * width),
             kernels::Activation::relu}};
  }

  Task<Floats> encode(const nn::Batch& batch) {
    batch.require_lengths(shape_.context);
    std::vector<nn::Place> global = batch.places;
    std::vector<nn::Place> local = batch.places;
    for (std::size_t row = 0; row < global.size(); ++row) {
      const std::size_t position = global[row].index;
      global[row].rotary = &global_rotary_[position * shape_.encoder_heads.size];
      local[row].rotary = &local_rotary_[position * shape_.encoder_heads.size];
      local[row].first_visible = position - std::min(position, shape_.reach);
      local[row].visible = std::min(local[row].visible, position + shape_.reach + 1);
    }

    Floats x = nn::look_up(words_, batch.tokens);
    input_norm_.apply_in_place(workspace_, x);
    for (const ModernBertLayer& layer : encoder_) {
      add_attention(layer, layer.is_local ? local : global, encoder_memory_, {}, x);
      co_await add_feed_forward(layer, x);
    }
    final_norm_.apply_in_place(workspace_, x);
    co_return x;
  }

  // Leaves only the markers' rows in `x`.
  Task<> decide(const nn::Batch& batch, std::span<const Sequence> sequences, Floats& x) {
    std::vector<std::size_t> markers;
    Floats type(shape_.width);
    for (std::size_t i = 0; i < sequences.size(); ++i) {
      const std::size_t first = batch.first_rows[i];
      types_.read_row(sequences[i].type, type);
      for (std::size_t row = first; row < first + sequences[i].tokens.size(); ++row) {
        kernels::add_to({&x[row * shape_.width], shape_.width}, type.data());
      }
      for (const std::size_t marker : sequences[i].markers) markers.push_back(first + marker);
    }
    for (const ModernBertLayer& layer : head_) {
      const std::size_t kept = &layer == &head_.back() ? markers.size() : 0;
      add_attention(layer, batch.places, head_memory_, {markers.data(), kept}, x);
      co_await add_feed_forward(layer, x);
    }
  }

  // If some rows are `kept`, the others only lend their keys and values, and then leave `x`.
  void add_attention(const ModernBertLayer& layer, std::span<const nn::Place> places,
                     kernels::KeyValues& memory, std::span<const std::size_t> kept, Floats& x) {
    const std::size_t width = shape_.width;
    const std::size_t size = memory.shape().size;
    const nn::Heads heads{width / size, size, 0, 1.0F / std::sqrt(static_cast<float>(size)),
                          {},           {}};
    float* all = workspace_.floats(places.size() * 3 * width);
    const nn::RowSource input =
        layer.attention_norm ? layer.attention_norm->of(x.data()) : nn::rows_of(x.data());
    nn::project(workspace_, places.size(), input, {layer.projections.into(all)});
    heads.store(workspace_, places, {all + width, 3 * width, size},
                {all + 2 * width, 3 * width, size}, memory);

    const nn::HeadRows queries{all, 3 * width, size};
    std::vector<nn::Place> kept_places;
    for (std::size_t row = 0; row < kept.size(); ++row) {
      kept_places.push_back(places[kept[row]]);
      std::copy_n(queries.at(kept[row], 0), width, queries.at(row, 0));
      std::copy_n(&x[kept[row] * width], width, &x[row * width]);
    }
    if (!kept.empty()) places = kept_places;
    x.resize(places.size() * width);

    heads.attend(workspace_, places, queries, memory, queries);
    nn::project(workspace_, places.size(), nn::rows_of(all, 3 * width),
                {layer.output.added_to(x.data())});
  }

  Task<> add_feed_forward(const ModernBertLayer& layer, Floats& x) {
    const std::size_t rows = x.size() / shape_.width;
    const std::size_t step = kernels::round_up(
        kernels::divide_up(rows, kernels::divide_up(rows, kBatchRows)), kernels::kTile);
    for (std::size_t row = 0; row < rows; row += step) {
      co_await Pause{};
      float* part = &x[row * shape_.width];
      layer.feed_forward.add(workspace_, std::min(step, rows - row),
                             layer.feed_forward_norm.of(part), part);
    }
    co_await Pause{};
  }

  void append_logits(std::span<const Sequence> sequences, const Floats& markers,
                     std::vector<Floats>& logits) {
    const std::size_t width = shape_.width;
    float* hidden = workspace_.floats(markers.size());
    nn::project(workspace_, markers.size() / width, scorer_norm_.of(markers.data()),
                {scorer_.into(hidden)});
    kernels::activate(kernels::Activation::gelu_erf, {hidden, markers.size()}, nullptr, hidden);
    for (const Sequence& sequence : sequences) {
      for (float& logit : logits.emplace_back(sequence.markers.size())) {
        logit = kernels::dot({hidden, width}, logit_weights_) + logit_bias_;
        hidden += width;
      }
    }
  }

  ModernBertShape shape_;
  const weights::TensorStore& tensors_;
  nn::Workspace& workspace_;
  const kernels::Matrix& words_;
  const kernels::Matrix& types_;
  Floats no_bias_;  // The encoder's norms centre their input, and add nothing.
  float epsilon_;
  nn::Norm input_norm_, final_norm_, scorer_norm_;
  nn::Linear scorer_;
  const float* logit_weights_;
  float logit_bias_;
  std::vector<ModernBertLayer> encoder_, head_;
  Floats global_rotary_, local_rotary_;
  kernels::KeyValues encoder_memory_, head_memory_;  // Scratch for the layer in hand.
};

Footprint modern_bert_footprint(const Config& config, std::size_t context_length) {
  const ModernBertShape shape(config, context_length);
  const std::uint64_t rows = shape.rows();
  const std::size_t rotary_floats = 2 * shape.encoder_heads.size;
  return {{shape.rows(), std::max(4 * shape.width, shape.hidden),
           std::max(4 * shape.width, 2 * shape.hidden)},
          kernels::KeyValues::resident_bytes(shape.encoder_heads, shape.rows()) +
              kernels::KeyValues::resident_bytes(shape.decision_heads, shape.rows()),
          rows * (shape.width + rotary_floats) * sizeof(float),
          shape.context};
}

std::unique_ptr<Network> create_modern_bert(const Config& config,
                                            const weights::TensorStore& tensors,
                                            nn::Workspace& workspace, std::size_t context_length) {
  return std::make_unique<ModernBert>(config, tensors, workspace, context_length);
}

}  // namespace

const Architecture kModernBert = {.embeds = false,
                                  .scores = false,
                                  .generates = false,
                                  .footprint = modern_bert_footprint,
                                  .create = create_modern_bert};

}  // namespace offhand::arch
