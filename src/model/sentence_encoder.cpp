#include "model/sentence_encoder.h"

namespace offhand::model {
namespace {

std::string cache_key(const arch::Tokens& tokens) {
  return {reinterpret_cast<const char*>(tokens.data()), tokens.size() * sizeof(TokenId)};
}

}  // namespace

SentenceEncoder::SentenceEncoder(const Component& component)
    : component_(component),
      prompts_{{{component.settings().text_prefix},
                {component.settings().query_prefix},
                {component.settings().passage_prefix}}} {
  for (Prompt& prompt : prompts_) {
    if (prompt.prefix.empty()) continue;
    arch::Tokens tokens = tokenize("", prompt);
    if (!tokens.empty() && component.tokenizer().is_control(tokens.back())) tokens.pop_back();
    prompt.tokens = tokens.size();
  }
}

arch::Tokens SentenceEncoder::tokenize(std::string_view text, const Prompt& prompt) const {
  const text::Piece pieces[] = {{prompt.prefix, true}, {text, false}};
  return component_.tokenizer().wrap(component_.tokenizer().encode(pieces));
}

Task<std::vector<arch::Floats>> SentenceEncoder::embed_cached(std::span<const arch::Tokens> texts) {
  std::vector<arch::Floats> vectors(texts.size());
  std::vector<arch::Tokens> missing;
  for (std::size_t i = 0; i < texts.size(); ++i) {
    if (const arch::Floats* known = cache_.find(cache_key(texts[i]))) {
      vectors[i] = *known;
    } else {
      missing.push_back(texts[i]);
    }
  }
  const std::vector<arch::Floats> fresh = co_await embed(missing);
  for (std::size_t i = 0, next = 0; i < texts.size(); ++i) {
    if (!vectors[i].empty()) continue;
    vectors[i] = fresh[next++];
    cache_.add(cache_key(texts[i]), vectors[i]);
  }
  co_return vectors;
}

}  // namespace offhand::model
