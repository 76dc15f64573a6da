#pragma once

// What the rest of the engine sees of a model. An architecture implements the interfaces that it
// can.

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "base/task.h"
#include "nn/batch.h"
#include "nn/linear.h"

namespace offhand::arch {

class Config;
class MarkerScorer;
class BranchReader;
class Probed;
class Reader;
using nn::Tokens;
using Floats = std::vector<float>;

class Embedder {
 public:
  virtual ~Embedder() = default;
  [[nodiscard]] virtual std::size_t max_tokens() const = 0;
  // A vector of unit length for each text, whose first `prompt_tokens` are the prompt's.
  virtual Task<std::vector<Floats>> embed(std::span<const Tokens> texts,
                                          std::size_t prompt_tokens) = 0;
};

// The states of single tokens, for heads that point into a text.
class TokenEncoder {
 public:
  virtual ~TokenEncoder() = default;
  [[nodiscard]] virtual std::size_t max_tokens() const = 0;
  [[nodiscard]] virtual std::size_t width() const = 0;
  // For each text, of 1 to `max_tokens` tokens, the final state of one token after another.
  // `adapter` may be null.
  virtual Task<std::vector<Floats>> states(std::span<const Tokens> texts,
                                           const nn::Adapter* adapter) = 0;
  // The tokens' rows of the word table.
  [[nodiscard]] virtual Floats word_vectors(std::span<const TokenId> tokens) const = 0;
};

class OptionScorer {
 public:
  struct Prompt {
    Tokens tokens;
    std::span<const Tokens> options;  // Each ends with the end token.
  };

  virtual ~OptionScorer() = default;
  [[nodiscard]] virtual std::size_t max_tokens() const = 0;
  // For each prompt, the log-probability of each of its options. `first_states`, if given,
  // receives each prompt's state before any option's first token.
  virtual Task<std::vector<Floats>> score(std::span<const Prompt> prompts,
                                          const nn::Adapter* adapter = nullptr,
                                          std::vector<Floats>* first_states = nullptr) = 0;
};

// It holds one text at a time, so its users take turns.
class Generator {
 public:
  struct Limits {
    std::size_t prompt;
    std::size_t output;
    bool shared;  // The prompt and the output together must fit in `prompt`.
  };

  virtual ~Generator() = default;
  [[nodiscard]] virtual Limits limits() const = 0;
  [[nodiscard]] virtual std::span<const TokenId> end_tokens() const = 0;

  // Starts again from `prompt`. Returns how many of its tokens were still there to reuse.
  virtual Task<std::size_t> read(std::span<const TokenId> prompt) = 0;
  // What must be fed after the prompt, before the first logits.
  [[nodiscard]] virtual std::span<const TokenId> opening() const { return {}; }
  virtual Task<> feed(std::span<const TokenId> tokens) = 0;

  // The next token's logits are `head()` applied to `state()`.
  [[nodiscard]] virtual const nn::Linear& head() const = 0;
  [[nodiscard]] virtual const float* state() const = 0;
  // Applies it: for `tokens`, which ascend, or with none for the first `out.size()` ids.
  virtual void logits(nn::Workspace& workspace, std::span<const TokenId> tokens,
                      std::span<float> out);

  // Keeps keys and values as floats or as int8 from now on, to measure what int8 costs.
  virtual void use_exact_cache(bool exact) = 0;
};

struct Network {
  virtual ~Network() = default;
  virtual Embedder* embedder() { return nullptr; }
  virtual TokenEncoder* token_encoder() { return nullptr; }
  virtual OptionScorer* scorer() { return nullptr; }
  virtual Generator* generator() { return nullptr; }
  virtual MarkerScorer* marker_scorer() { return nullptr; }
  virtual BranchReader* branch_reader() { return nullptr; }
  virtual Probed* probed() { return nullptr; }
  virtual Reader* reader() { return nullptr; }
};

// What a network needs besides its weights.
struct Footprint {
  nn::Extent extent;
  std::uint64_t cache_bytes = 0;  // Keys and values.
  std::uint64_t job_bytes = 0;    // The residual stream of its largest request.
  std::size_t context_length = 0;
};

// `context_length` is the most tokens that a text may hold, or 0 for the architecture's default.
struct Architecture {
  bool embeds;
  bool scores;
  bool generates;
  Footprint (*footprint)(const Config& config, std::size_t context_length);
  std::unique_ptr<Network> (*create)(const Config& config, const weights::TensorStore& tensors,
                                     nn::Workspace& workspace, std::size_t context_length);
  bool reads = false;        // Its network has a `reader`.
  bool runs_on_gpu = false;  // Its layers all run in an `nn::Pass`, and have shaders.
};

extern const Architecture kBert, kDeberta, kT5, kLlama, kQwen35, kModernBert, kKev, kNeedle;

// The vocabulary projection, which is `words` itself in a model with tied embeddings.
nn::Linear load_head(const Config& config, const weights::TensorStore& tensors,
                     const kernels::Matrix& words);

}  // namespace offhand::arch
