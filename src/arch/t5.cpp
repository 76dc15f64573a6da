// T5 as a token encoder, a scorer of options and a generator. Its layers are in t5_layers.cpp.
#include <algorithm>

#include "arch/t5_layers.h"
#include "base/error.h"
#include "nn/log_probabilities.h"

namespace offhand::arch {
namespace {

// Short prompts share a pass up to this many tokens. More would leave the second-level cache.
constexpr std::size_t kT5BatchSlots = 256;

class T5 final : public Network, public TokenEncoder, public OptionScorer, public Generator {
 public:
  T5(const Config& config, const weights::TensorStore& tensors, nn::Workspace& workspace)
      : layers_(config, tensors, workspace),
        workspace_(workspace),
        start_(config.has("decoder_start_token_id") ? config.tokens("decoder_start_token_id")
                                                    : Tokens{0}),
        end_tokens_(config.has("eos_token_id") ? config.tokens("eos_token_id") : Tokens{1}) {
    if (start_.size() != 1) throw bad_model("The model needs one decoder start token.");
  }

  TokenEncoder* token_encoder() override { return this; }
  [[nodiscard]] std::size_t max_tokens() const override { return T5Shape::kMaxTokens; }
  [[nodiscard]] std::size_t width() const override { return layers_.words().cols(); }
  [[nodiscard]] Floats word_vectors(std::span<const TokenId> tokens) const override {
    return nn::look_up(layers_.words(), tokens);
  }

  Task<std::vector<Floats>> states(std::span<const Tokens> texts,
                                   const nn::Adapter* adapter) override {
    std::vector<Floats> states;
    for (std::size_t next = 0; next < texts.size();) {
      nn::Batch batch;
      while (next < texts.size() && batch.try_add(texts[next], kT5BatchSlots)) ++next;
      batch.split(co_await layers_.encode(batch, adapter), states);
    }
    co_return states;
  }

  OptionScorer* scorer() override { return this; }

  Task<std::vector<Floats>> score(std::span<const Prompt> prompts, const nn::Adapter* adapter,
                                  std::vector<Floats>* first_states) override {
    if (first_states != nullptr) first_states->clear();
    std::vector<Floats> scores(prompts.size());
    for (std::size_t next = 0; next < prompts.size();) {
      const std::size_t first = next;
      nn::Batch sources;
      while (next < prompts.size() && sources.try_add(prompts[next].tokens, kT5BatchSlots)) ++next;
      co_await score_batch(sources, prompts.subspan(first, next - first), adapter, &scores[first],
                           first_states);
    }
    co_return scores;
  }

  Generator* generator() override { return this; }
  [[nodiscard]] Limits limits() const override {
    return {T5Shape::kMaxTokens, T5Shape::kMaxTokens - 1, false};
  }
  [[nodiscard]] std::span<const TokenId> end_tokens() const override { return end_tokens_; }
  [[nodiscard]] std::span<const TokenId> opening() const override { return start_; }
  [[nodiscard]] const nn::Linear& head() const override { return layers_.head(); }
  [[nodiscard]] const float* state() const override {
    return &text_.states[text_.states.size() - head().inputs()];
  }
  void use_exact_cache(bool exact) override { layers_.use_exact_cache(exact); }

  Task<std::size_t> read(std::span<const TokenId> prompt) override {
    text_ = {};
    text_.output.nodes.clear();
    text_.source.try_add(prompt, T5Shape::kMaxTokens);
    text_.memory = co_await layers_.remember(text_.source, nullptr);
    co_return 0;
  }

  Task<> feed(std::span<const TokenId> tokens) override {
    auto& nodes = text_.output.nodes;
    const std::size_t known = nodes.size();
    if (known + tokens.size() > T5Shape::kMaxTokens) {
      throw Error(ErrorCode::ineligible, "too_long", "The output is longer than the model allows.");
    }
    if (text_.own.empty()) text_.own = layers_.new_cache(T5Shape::kMaxTokens);
    for (const TokenId token : tokens)
      nodes.push_back({token, nodes.empty() ? 0 : nodes.size() - 1});
    text_.states = co_await layers_.decode(text_.source, text_.memory, {&text_.output, 1}, known,
                                           text_.own, nullptr);
  }

 private:
  Task<> score_batch(nn::Batch& sources, std::span<const Prompt> prompts,
                     const nn::Adapter* adapter, Floats* scores,
                     std::vector<Floats>* first_states) {
    std::vector<TokenTree> trees;
    std::vector<nn::Term> terms;
    std::size_t rows = 0;
    std::size_t slots = 0;
    for (std::size_t i = 0; i < prompts.size(); ++i) {
      TokenTree& tree = trees.emplace_back(start_[0]);
      scores[i].resize(prompts[i].options.size());
      for (std::size_t option = 0; option < scores[i].size(); ++option) {
        const Tokens& tokens = prompts[i].options[option];
        const std::vector<std::size_t> path = tree.add(tokens);
        for (std::size_t step = 0; step < path.size(); ++step) {
          terms.push_back({rows + path[step], tokens[step], &scores[i][option]});
        }
      }
      rows += tree.nodes.size();
      slots += kernels::round_up(tree.nodes.size(), kernels::kSlotGroup);
    }

    const T5Layers::Cache memory = co_await layers_.remember(sources, adapter);
    T5Layers::Cache own = layers_.new_cache(slots);
    const Floats states = co_await layers_.decode(sources, memory, trees, 0, own, adapter);
    if (first_states != nullptr) {
      const float* root = states.data();
      for (const TokenTree& tree : trees) {
        first_states->emplace_back(root, root + width());
        root += tree.nodes.size() * width();
      }
    }
    for (std::size_t first = 0; first < rows; first += nn::kLogitRows) {
      nn::add_log_probabilities(workspace_, head(), states, first, terms);
      co_await Pause{};
    }
  }

  // The text being generated.
  struct Text {
    nn::Batch source;
    T5Layers::Cache memory;
    TokenTree output{0};
    T5Layers::Cache own;
    Floats states;
  };

  T5Layers layers_;
  nn::Workspace& workspace_;
  Tokens start_;
  Tokens end_tokens_;
  Text text_;
};

Footprint t5_footprint(const Config& config, std::size_t /*context_length*/) {
  const T5Shape shape(config);
  const std::size_t inner = shape.heads.width();
  // The encoder's scratch, and both of the decoder's caches at their fullest.
  const std::size_t caches = 1 + 2 * shape.decoder_layers;
  return {{T5Shape::kMaxTokens, std::max({shape.width, shape.hidden, inner}),
           std::max(3 * inner, 2 * shape.hidden)},
          caches * kernels::KeyValues::resident_bytes(shape.heads, T5Shape::kMaxTokens),
          T5Shape::kMaxTokens * shape.width * sizeof(float),
          T5Shape::kMaxTokens};
}

std::unique_ptr<Network> create_t5(const Config& config, const weights::TensorStore& tensors,
                                   nn::Workspace& workspace, std::size_t /*context_length*/) {
  return std::make_unique<T5>(config, tensors, workspace);
}

}  // namespace

const Architecture kT5 = {.embeds = false,
                          .scores = true,
                          .generates = true,
                          .footprint = t5_footprint,
                          .create = create_t5};

}  // namespace offhand::arch
