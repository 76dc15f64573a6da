#include "decide/long_text.h"

#include <algorithm>

#include "contract/content.h"
#include "english/emoji.h"
#include "english/sentences.h"
#include "kernels/vector_ops.h"
#include "model/eligibility.h"
#include "model/vectors.h"
#include "text/unicode.h"

namespace offhand::decide {
namespace {

using arch::Floats;

constexpr std::size_t kLeastPassageBytes = 16;
// One passage in eight, within these bounds.
constexpr std::size_t kPassagesAFinalist = 8;
constexpr std::size_t kLeastFinalists = 6;
constexpr std::size_t kMostFinalists = 16;
// Of the instructions, against the nearest option.
constexpr float kTopicWeight = 0.5F;

// The text's own subject is taken off, which leaves what sets a passage apart.
Floats direction(Floats vector, const Floats& mean) {
  model::add_scaled(vector, mean, -1);
  model::normalize(vector);
  return vector;
}

float nearest(const Floats& passage, std::span<const Floats> directions) {
  float best = directions.empty() ? 0 : -1;
  for (const Floats& each : directions) best = std::max(best, kernels::dot(passage, each.data()));
  return best;
}

}  // namespace

std::vector<std::string_view> split_passages(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n";
  std::vector<std::string_view> passages;
  std::size_t start = 0;
  const auto cut = [&](std::size_t end) {
    std::string_view passage = text.substr(start, end - start);
    start = end;
    if (contract::is_blank(passage)) return;
    passage.remove_prefix(passage.find_first_not_of(kSpace));
    passages.push_back(passage.substr(0, passage.find_last_not_of(kSpace) + 1));
  };

  english::SentenceCounter sentences;
  std::size_t last_space = 0;
  std::size_t last_line = 0;
  for (std::size_t at = 0; at < text.size();) {
    const auto [code, length] = text::decode_utf8(text, at);
    const std::size_t before = sentences.count();
    sentences.add(code);
    if (sentences.count() > before && at - start >= kLeastPassageBytes) cut(at);
    if (at + length - start > kMostPassageBytes) {
      const std::size_t earliest = start + kLeastPassageBytes;
      cut(last_line > earliest ? last_line : last_space > earliest ? last_space : at);
    }
    if (text::is_whitespace(code)) last_space = at;
    if (code == '\n') last_line = at;
    at += length;
  }
  cut(text.size());
  return passages;
}

LongText::LongText(std::string_view text, const std::string& pointer,
                   const model::SentenceEncoder& encoder, bool is_for_reader)
    : encoder_(encoder) {
  for (const std::string_view passage : split_passages(text)) {
    arch::Tokens tokens =
        is_for_reader ? encoder.tokenize(english::spell_emoji(passage)) : encoder.tokenize(passage);
    if (tokens.size() > encoder.max_tokens()) {
      throw model::too_long("A sentence", tokens.size(), encoder.max_tokens(), "Shorten it.",
                            pointer);
    }
    token_count_ += tokens.size();
    // What the encoder cannot tell apart, such as letter case, a reader may.
    const auto earlier = is_for_reader ? std::ranges::find(passages_, passage) - passages_.begin()
                                       : std::ranges::find(tokens_, tokens) - tokens_.begin();
    if (sequence_.emplace_back(earlier) < passages_.size()) continue;
    passages_.push_back(passage);
    tokens_.push_back(std::move(tokens));
  }
  if (passages_.empty()) throw model::refusal("unreadable", "The text has no words.", pointer);
}

std::size_t LongText::finalists() const {
  return std::clamp(passages_.size() / kPassagesAFinalist, kLeastFinalists, kMostFinalists);
}

Task<> LongText::embed() {
  embeddings_ = co_await encoder_.embed(tokens_);
  mean_.resize(embeddings_[0].size());
  for (const Floats& embedding : embeddings_) {
    model::add_scaled(mean_, embedding, 1.0F / static_cast<float>(embeddings_.size()));
  }
}

Task<Floats> LongText::relevance(Focus focus) {
  if (embeddings_.empty()) co_await embed();
  std::vector<Floats> topics;
  std::vector<Floats> options;
  for (const Floats& topic : focus.topics) topics.push_back(direction(topic, mean_));
  for (const Floats& option : focus.options) options.push_back(direction(option, mean_));

  Floats relevance;
  for (const Floats& embedding : embeddings_) {
    const Floats passage = direction(embedding, mean_);
    const float topic = nearest(passage, topics);
    const float option = options.empty() ? topic : nearest(passage, options);
    relevance.push_back((kTopicWeight * topic + option) / (1 + kTopicWeight) +
                        nearest(passage, focus.learned));
    co_await Pause{};
  }
  co_return relevance;
}

Task<Floats> LongText::embedding(std::span<const float> weights) {
  if (embeddings_.empty()) co_await embed();
  Floats sum = weights.empty() ? mean_ : Floats(mean_.size());
  for (std::size_t i = 0; i < weights.size(); ++i)
    model::add_scaled(sum, embeddings_[i], weights[i]);
  model::normalize(sum);
  co_return sum;
}

}  // namespace offhand::decide
