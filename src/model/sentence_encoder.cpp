#include "model/sentence_encoder.h"

#include <cmath>

#include "model/eligibility.h"

namespace offhand::model {
namespace {

std::string cache_key(const arch::Tokens& tokens) {
  return {reinterpret_cast<const char*>(tokens.data()), tokens.size() * sizeof(TokenId)};
}

}  // namespace

SentenceEncoder::SentenceEncoder(const Component& component) : component_(component) {
  if (component.settings().text_prefix.empty()) return;
  arch::Tokens tokens = tokenize("");
  if (!tokens.empty() && component.tokenizer().is_control(tokens.back())) tokens.pop_back();
  prompt_tokens_ = tokens.size();
}

arch::Tokens SentenceEncoder::tokenize(std::string_view text) const {
  const text::Piece pieces[] = {{component_.settings().text_prefix, true}, {text, false}};
  return component_.tokenizer().wrap(component_.tokenizer().encode(pieces));
}

arch::Tokens SentenceEncoder::admit(std::string_view text, const std::string& pointer) const {
  require_countable(text, pointer, max_embed_tokens());
  arch::Tokens tokens = tokenize(text);
  if (!is_plainly_readable(component_, text, tokens)) require_readable(component_, text, pointer);
  if (tokens.size() > max_embed_tokens()) {
    throw too_long("The text", tokens.size(), max_embed_tokens(), kShortenOrSplit, pointer);
  }
  if (tokens.empty()) throw refusal("unreadable", "The text has no tokens.", pointer);
  return tokens;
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

Job embed(contract::EmbedRequest request, const SentenceEncoder& encoder) {
  std::vector<arch::Tokens> texts;
  std::size_t input_tokens = 0;
  for (const std::string& text : request.texts) {
    texts.push_back(encoder.admit(text, "/texts/" + std::to_string(texts.size())));
    input_tokens += texts.back().size();
    co_await Pause{};
  }
  const std::vector<arch::Floats> vectors = co_await encoder.embed(texts);
  Json response = {{"embeddings", Json::array()}, {"usage", usage_json(input_tokens, 0)}};
  for (const arch::Floats& vector : vectors) {
    if (!std::isfinite(vector.front())) throw numeric_fault();
    response["embeddings"].emplace_back(vector);
    co_await Pause{};
  }
  co_return response;
}

}  // namespace offhand::model
