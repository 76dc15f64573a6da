#pragma once

#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "contract/request.h"
#include "model/component.h"
#include "model/job.h"
#include "model/vector_cache.h"

namespace offhand::model {

// Text in, vectors out, with the model's prefix.
class SentenceEncoder {
 public:
  struct Prompt {
    std::string_view prefix;
    std::size_t tokens = 0;  // The prefix's, and those before it.
  };

  explicit SentenceEncoder(const Component& component);

  [[nodiscard]] std::size_t max_tokens() const { return embedder().max_tokens(); }
  // For the embed task, whose vectors must be those of the model's own library.
  [[nodiscard]] std::size_t max_embed_tokens() const {
    return std::min(max_tokens(), component_.settings().max_embed_tokens);
  }
  [[nodiscard]] const Component& component() const { return component_; }

  [[nodiscard]] const Prompt& prompt(contract::TextKind kind) const {
    return prompts_[static_cast<std::size_t>(kind)];
  }

  [[nodiscard]] arch::Tokens tokenize(std::string_view text, const Prompt& prompt) const;
  [[nodiscard]] arch::Tokens tokenize(std::string_view text) const {
    return tokenize(text, prompts_.front());
  }

  // `prompt` is the one that they were tokenized with.
  Task<std::vector<arch::Floats>> embed(std::span<const arch::Tokens> texts,
                                        const Prompt& prompt) const {
    return embedder().embed(texts, prompt.tokens);
  }
  Task<std::vector<arch::Floats>> embed(std::span<const arch::Tokens> texts) const {
    return embed(texts, prompts_.front());
  }

  // For texts that come again and again, such as a question's options.
  Task<std::vector<arch::Floats>> embed_cached(std::span<const arch::Tokens> texts);

 private:
  static constexpr std::size_t kCacheBytes = std::size_t{8} << 20;

  [[nodiscard]] arch::Embedder& embedder() const { return *component_.network().embedder(); }

  const Component& component_;
  std::array<Prompt, 3> prompts_;  // By kind.
  VectorCache cache_{kCacheBytes};
};

}  // namespace offhand::model
