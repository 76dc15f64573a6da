#pragma once

#include <algorithm>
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
  explicit SentenceEncoder(const Component& component);

  [[nodiscard]] std::size_t max_tokens() const { return embedder().max_tokens(); }
  // For the embed task, whose vectors must be those of the model's own library.
  [[nodiscard]] std::size_t max_embed_tokens() const {
    return std::min(max_tokens(), component_.settings().max_embed_tokens);
  }
  [[nodiscard]] const Component& component() const { return component_; }

  [[nodiscard]] arch::Tokens tokenize(std::string_view text) const;

  // `tokenize`, but it throws `ineligible` for a text that is too long or unreadable.
  [[nodiscard]] arch::Tokens admit(std::string_view text, const std::string& pointer) const;

  Task<std::vector<arch::Floats>> embed(std::span<const arch::Tokens> texts) const {
    return embedder().embed(texts, prompt_tokens_);
  }

  // For texts that come again and again, such as a question's options.
  Task<std::vector<arch::Floats>> embed_cached(std::span<const arch::Tokens> texts);

 private:
  static constexpr std::size_t kCacheBytes = std::size_t{8} << 20;

  [[nodiscard]] arch::Embedder& embedder() const { return *component_.network().embedder(); }

  const Component& component_;
  std::size_t prompt_tokens_ = 0;  // The prefix's, and those before it.
  VectorCache cache_{kCacheBytes};
};

// The embed task. It checks every text before it embeds any.
Job embed(contract::EmbedRequest request, const SentenceEncoder& encoder);

}  // namespace offhand::model
