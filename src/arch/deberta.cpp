// DeBERTa-v3 with an entailment head, as a reader.
#include <algorithm>
#include <list>
#include <memory>
#include <utility>

#include "arch/deberta_encoder.h"
#include "arch/reader.h"
#include "base/error.h"

namespace offhand::arch {
namespace {

// The rows of one pass, besides its trunk and its first question.
constexpr std::size_t kBranchRows = 512;
constexpr std::size_t kMaxEntailmentLabels = 16;
// An entailment model's top layers serve its verdict, so single tokens are read below them.
constexpr std::size_t kVerdictLayers = 2;

struct EntailmentLabels {
  explicit EntailmentLabels(const Config& config) {
    const Config names = config.section("id2label");
    for (; count < kMaxEntailmentLabels && names.has(std::to_string(count).c_str()); ++count) {
      const std::string name = names.text(std::to_string(count).c_str(), "");
      if (name == "entailment" || name == "Entailment" || name == "ENTAILMENT") entailment = count;
    }
    if (count >= 2 && entailment < count) return;
    throw bad_model(
        "This version runs DeBERTa only as an entailment model, whose \"id2label\" has "
        "\"entailment\" and at least one other label.");
  }

  // It overwrites `logits`.
  [[nodiscard]] float log_odds(std::span<float> logits) const {
    std::swap(logits[0], logits[entailment]);
    return logits[0] - kernels::log_sum_exp(logits.subspan(1));
  }

  std::size_t count = 0;
  std::size_t entailment = SIZE_MAX;
};

// Recent texts, within the bytes of one longest text. A job shares the one that it reads, so
// another job may drop that meanwhile.
class TrunkCache {
 public:
  explicit TrunkCache(const DebertaShape& shape) : shape_(shape) {}

  static std::uint64_t max_bytes(const DebertaShape& shape) {
    return shape.trunk_bytes(DebertaShape::kMaxPositions);
  }

  // Null if it is absent.
  std::shared_ptr<Trunk> find(const Tokens& tokens, std::size_t depth, const nn::Adapter* adapter) {
    const auto found = std::ranges::find_if(entries_, [&](const Entry& entry) {
      return entry.adapter == adapter && entry.trunk->layers.size() == depth &&
             entry.trunk->tokens == tokens;
    });
    if (found == entries_.end()) return nullptr;
    entries_.splice(entries_.begin(), entries_, found);
    return found->trunk;
  }

  void add(const std::shared_ptr<Trunk>& trunk, const nn::Adapter* adapter) {
    if (find(trunk->tokens, trunk->layers.size(), adapter)) return;
    entries_.push_front({trunk, adapter});
    bytes_ += shape_.trunk_bytes(trunk->tokens.size());
    while (bytes_ > max_bytes(shape_)) {
      bytes_ -= shape_.trunk_bytes(entries_.back().trunk->tokens.size());
      entries_.pop_back();
    }
  }

 private:
  struct Entry {
    std::shared_ptr<Trunk> trunk;
    const nn::Adapter* adapter;
  };

  const DebertaShape& shape_;
  std::list<Entry> entries_;  // The most recently used first.
  std::uint64_t bytes_ = 0;
};

struct Leaf {
  const Reader::Question* question;
  const Tokens* tokens;
};

// How many leaves share the next pass. A question that goes on into another pass is read again.
std::size_t leaves_of_pass(std::span<const Leaf> leaves) {
  std::size_t rows = 0;
  for (std::size_t i = 0; i < leaves.size(); ++i) {
    const bool is_new = i > 0 && leaves[i].question != leaves[i - 1].question;
    rows += leaves[i].tokens->size() + 2 + (is_new ? leaves[i].question->tokens.size() : 0);
    if (i > 0 && rows > kBranchRows) return i;
  }
  return leaves.size();
}

TokenId control_token(const Config& config, const char* key) {
  const Tokens tokens = config.tokens(key);
  if (tokens.size() == 1) return tokens[0];
  throw bad_model(std::string("The model's \"") + key + "\" should be a token id.");
}

class Deberta final : public Network, public Reader, public TokenEncoder {
 public:
  Deberta(const Config& config, const weights::TensorStore& tensors, nn::Workspace& workspace)
      : workspace_(workspace),
        encoder_(config, tensors, workspace),
        labels_(config),
        cls_(control_token(config, "cls_token_id")),
        sep_(control_token(config, "sep_token_id")),
        pooler_(nn::Linear::load(tensors, "pooler.dense", width(), width())),
        pooler_activation_(activation_named(config.text("pooler_hidden_act", "gelu"))),
        classifier_(nn::Linear::load(tensors, "classifier", labels_.count, width())),
        cache_(encoder_.shape()) {}

  Reader* reader() override { return this; }
  TokenEncoder* token_encoder() override { return this; }
  [[nodiscard]] std::size_t max_tokens() const override { return DebertaShape::kMaxPositions; }
  [[nodiscard]] std::size_t width() const override { return encoder_.shape().width; }

  Task<Reading> read(std::span<const TokenId> text, std::span<const Question> questions,
                     const nn::Adapter* adapter) override {
    const std::vector<Leaf> leaves = leaves_of(questions, text.size());
    Reading reading{std::vector<Judgement>(questions.size())};
    if (leaves.empty()) co_return reading;

    Tokens tokens = framed(text);
    std::shared_ptr<Trunk> trunk = cache_.find(tokens, encoder_.shape().layers, adapter);
    bool is_read = trunk != nullptr;
    if (is_read) {
      reading.reused_tokens = tokens.size();
    } else {
      trunk = std::make_shared<Trunk>(encoder_.shape(), std::move(tokens), encoder_.shape().layers,
                                      workspace_.device());
    }

    for (std::span left(leaves); !left.empty();) {
      const std::span now = left.first(leaves_of_pass(left));
      left = left.subspan(now.size());
      TreePass pass = lay_out(now, trunk->tokens.size());
      if (!is_read) pass.add_trunk(*trunk);
      const Floats states = co_await encoder_.encode(pass, now.size(), *trunk, adapter);
      if (!std::exchange(is_read, true)) cache_.add(trunk, adapter);
      Judgement all = judge(states, adapter);
      for (std::size_t i = 0; i < now.size(); ++i) {
        Judgement& judgement = reading.judgements[now[i].question - questions.data()];
        judgement.scores.push_back(all.scores[i]);
        judgement.states.push_back(std::move(all.states[i]));
      }
    }
    co_return reading;
  }

  Task<Floats> branch_states(std::span<const TokenId> text, std::span<const TokenId> branch,
                             const nn::Adapter* adapter) override {
    require_fit(text.size() + branch.size() + 2);
    Tokens tokens = framed(text);
    std::shared_ptr<Trunk> trunk = cache_.find(tokens, token_layers(), adapter);
    if (trunk == nullptr) {
      trunk = std::make_shared<Trunk>(encoder_.shape(), std::move(tokens), token_layers(),
                                      workspace_.device());
      trunk->states = co_await states_of(*trunk, adapter);
      cache_.add(trunk, adapter);
    }
    TreePass pass;
    const TreePass::Run run = pass.add_run(branch, trunk->tokens.size());
    pass.connect(run, {run});
    Floats states = co_await encoder_.encode(pass, branch.size(), *trunk, adapter);
    states.insert(states.end(), trunk->states.begin(), trunk->states.end());
    co_return states;
  }

  Task<std::vector<Floats>> states(std::span<const Tokens> texts,
                                   const nn::Adapter* adapter) override {
    std::vector<Floats> all;
    for (const Tokens& text : texts) {
      Trunk trunk(encoder_.shape(), text, token_layers(), workspace_.device());
      all.push_back(co_await states_of(trunk, adapter));
    }
    co_return all;
  }

  [[nodiscard]] Floats word_vectors(std::span<const TokenId> tokens) const override {
    return encoder_.word_vectors(tokens);
  }

 private:
  [[nodiscard]] std::size_t token_layers() const {
    return std::max(encoder_.shape().layers, kVerdictLayers + 1) - kVerdictLayers;
  }

  [[nodiscard]] Tokens framed(std::span<const TokenId> text) const {
    Tokens tokens{cls_};
    tokens.insert(tokens.end(), text.begin(), text.end());
    tokens.push_back(sep_);
    return tokens;
  }

  Task<Floats> states_of(Trunk& trunk, const nn::Adapter* adapter) const {
    TreePass pass;
    pass.add_trunk(trunk);
    co_return co_await encoder_.encode(pass, trunk.tokens.size(), trunk, adapter);
  }

  // Tasks check lengths first, so the refusal here only guards memory.
  void require_fit(std::size_t path) const {
    if (path <= max_tokens()) return;
    throw Error(ErrorCode::ineligible, "too_long",
                "A text, a question and an option came to " + std::to_string(path) +
                    " tokens, and the model reads " + std::to_string(max_tokens()) + ".");
  }

  [[nodiscard]] std::vector<Leaf> leaves_of(std::span<const Question> questions,
                                            std::size_t text_tokens) const {
    std::vector<Leaf> leaves;
    for (const Question& question : questions) {
      for (const Tokens& leaf : question.leaves) {
        require_fit(text_tokens + question.tokens.size() + leaf.size() + kControlTokens);
        leaves.push_back({&question, &leaf});
      }
    }
    return leaves;
  }

  // The leaves' [CLS] tokens take the first rows, since only their final states are needed.
  [[nodiscard]] TreePass lay_out(std::span<const Leaf> leaves, std::size_t trunk_tokens) const {
    TreePass pass;
    std::vector<TreePass::Run> starts;
    while (starts.size() < leaves.size()) starts.push_back(pass.add_run({&cls_, 1}, 0));
    TreePass::Run question;
    for (std::size_t i = 0; i < leaves.size(); ++i) {
      if (i == 0 || leaves[i].question != leaves[i - 1].question) {
        question = pass.add_run(leaves[i].question->tokens, trunk_tokens);
        pass.connect(question, {question});
      }
      Tokens tokens = *leaves[i].tokens;
      tokens.push_back(sep_);
      const TreePass::Run rest = pass.add_run(tokens, trunk_tokens + question.count);
      for (const TreePass::Run& run : {starts[i], rest}) {
        pass.connect(run, {question, starts[i], rest});
      }
    }
    return pass;
  }

  [[nodiscard]] Judgement judge(const Floats& states, const nn::Adapter* adapter) const {
    const std::size_t rows = states.size() / width();
    Floats pooled(states.size());
    nn::project(workspace_, rows, nn::rows_of(states.data()), {pooler_.into(pooled.data())},
                adapter);
    kernels::activate(pooler_activation_, pooled, nullptr, pooled.data());
    Floats logits(rows * labels_.count);
    nn::project(workspace_, rows, nn::rows_of(pooled.data()), {classifier_.into(logits.data())});
    Judgement judgement;
    for (std::size_t row = 0; row < rows; ++row) {
      judgement.scores.push_back(labels_.log_odds({&logits[row * labels_.count], labels_.count}));
      const float* state = &pooled[row * width()];
      judgement.states.emplace_back(state, state + width());
    }
    return judgement;
  }

  nn::Workspace& workspace_;
  DebertaEncoder encoder_;
  EntailmentLabels labels_;
  TokenId cls_;
  TokenId sep_;
  nn::Linear pooler_;
  kernels::Activation pooler_activation_;
  nn::Linear classifier_;
  TrunkCache cache_;
};

Footprint deberta_footprint(const Config& config, std::size_t /*context_length*/) {
  const DebertaShape shape(config);
  // Refused now, and not after the download.
  static_cast<void>(EntailmentLabels(config));
  constexpr std::size_t kLongest = DebertaShape::kMaxPositions;
  const std::uint64_t buckets =
      shape.layers * kernels::BucketHeads::resident_bytes(shape.heads, shape.buckets());
  // A job has a trunk of its own, a state and a query for each row, and one layer of its branches'
  // keys, where at worst each row starts a group.
  const std::uint64_t job =
      shape.trunk_bytes(kLongest) +
      std::uint64_t{kLongest + kBranchRows} * 2 * shape.width * sizeof(float) +
      kernels::KeyValues::resident_bytes(shape.heads, kBranchRows * kernels::kSlotGroup);
  return {shape.extent(), buckets + TrunkCache::max_bytes(shape), job, kLongest};
}

std::unique_ptr<Network> create_deberta(const Config& config, const weights::TensorStore& tensors,
                                        nn::Workspace& workspace, std::size_t /*context_length*/) {
  return std::make_unique<Deberta>(config, tensors, workspace);
}

}  // namespace

const Architecture kDeberta = {.embeds = false,
                               .scores = false,
                               .generates = false,
                               .footprint = deberta_footprint,
                               .create = create_deberta,
                               .reads = true,
                               .runs_on_gpu = true};

}  // namespace offhand::arch
