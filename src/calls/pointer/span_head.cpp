#include "calls/pointer/span_head.h"

#include <algorithm>
#include <cmath>

#include "kernels/vector_ops.h"

namespace offhand::pointer {
namespace {

constexpr std::size_t kHidden = 192;
constexpr std::size_t kChannels = 4, kReaderChannels = 8;
constexpr std::size_t kShapes = std::tuple_size_v<Shape>;
// How many tokens to each side a word that matches the item counts for.
constexpr std::size_t kReach = 7;
constexpr std::size_t kNeighbourhood = 2 * kReach + 1;

void gelu(Floats& values) {
  kernels::activate(kernels::Activation::gelu_erf, values, nullptr, values.data());
}

void add_scaled(float* sum, const float* values, float weight, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) sum[i] += weight * values[i];
}

// For each token of the text, how well those around it match the item's name, and its context.
Floats nearby_matches(const Floats& likeness, std::size_t tokens, const Item& item) {
  const std::size_t stride = likeness.size() / tokens;
  Floats nearby(tokens * 2 * kNeighbourhood);
  for (std::size_t part = 0; part < 2; ++part) {
    const Range words = part == 0 ? item.name : item.context;
    for (std::size_t token = 0; token < tokens; ++token) {
      float best = 0;
      for (std::size_t word = words.begin; word < words.end; ++word) {
        best = std::max(best, likeness[token * stride + word]);
      }
      for (std::size_t offset = 0; offset < kNeighbourhood; ++offset) {
        const std::size_t reader = token + kReach - offset;
        if (reader < tokens) nearby[(2 * reader + part) * kNeighbourhood + offset] = best;
      }
    }
  }
  return nearby;
}

}  // namespace

Shape shape_of(std::string_view text, std::size_t at) {
  // Longer runs of letters are not words, and looking back over them would take quadratic time.
  constexpr std::size_t kLongestWord = 100;
  const auto is_in = [&](std::size_t i, char first, char last) {
    return i < text.size() && text[i] >= first && text[i] <= last;
  };
  std::size_t word = at;
  while (at - word < kLongestWord && (is_in(word - 1, 'a', 'z') || is_in(word - 1, 'A', 'Z')))
    --word;
  const char before = at == 0 ? '\n' : text[at - 1];
  return {is_in(word, 'A', 'Z'), is_in(word + 1, 'A', 'Z'), is_in(at, '0', '9'),
          before == ' ' || before == '\n', before == '\n'};
}

SpanHead::SpanHead(const weights::TensorStore& tensors, std::size_t width, bool is_on_reader,
                   bool gives_verdict, nn::Workspace& workspace)
    : width_(width),
      workspace_(workspace),
      mean_(tensors.vector("head.mean", width)),
      scale_(tensors.vector("head.scale", width)),
      importance_(tensors.vector("head.importance.weight", width)),
      importance_bias_(*tensors.vector("head.importance.bias", 1)),
      token_(nn::Linear::load(tensors, "head.token", 2 * kHidden, width)),
      item_(nn::Linear::load(tensors, "head.item", 2 * kHidden, 2 * width)),
      traits_(nn::Linear::load(tensors, "head.traits", 2 * kHidden, kTraits)),
      matches_(nn::Linear::load(tensors, "head.matches", kHidden, 2 * kNeighbourhood)),
      channels_(nn::Linear::load(tensors, "head.channels",
                                 is_on_reader ? kReaderChannels : kChannels, kHidden)) {
  if (gives_verdict) {
    summary_ = nn::Linear::load(tensors, "head.summary", kHidden, 3 * kHidden);
    verdict_ = nn::Linear::load(tensors, "head.verdict", 1 + kMaxCount, kHidden);
  }
  if (tensors.has("head.shapes.weight")) {
    shapes_ = nn::Linear::load(tensors, "head.shapes", 2 * kHidden, 3 * kShapes);
  }
}

Floats SpanHead::apply(const nn::Linear& layer, const float* rows, std::size_t count) const {
  Floats out(count * layer.outputs());
  nn::project(workspace_, count, nn::rows_of(rows), {layer.into(out.data())});
  return out;
}

Floats SpanHead::token_vectors(const Pass& pass) const {
  const std::size_t count = pass.text.size();
  Floats vectors = apply(token_, &pass.states[pass.text.begin * width_], count);
  if (!shapes_) return vectors;
  // Those of the token before, the token itself and the token after.
  Floats shapes(count * 3 * kShapes);
  for (std::size_t i = 0; i < 3 * count; ++i) {
    const std::size_t neighbour = i / 3 + i % 3 - 1;
    if (neighbour < count) std::ranges::copy(pass.shapes[neighbour], &shapes[i * kShapes]);
  }
  kernels::add_to(vectors, apply(*shapes_, shapes.data(), count).data());
  return vectors;
}

Floats SpanHead::item_vectors(const Pass& pass, const Page& page) const {
  const std::size_t count = page.items.size();
  Floats means(count * 2 * width_);
  Floats traits(count * kTraits);
  for (std::size_t i = 0; i < count; ++i) {
    const Item& item = page.items[i];
    for (std::size_t part = 0; part < 2; ++part) {
      const Range tokens = part == 0 ? item.name : item.context;
      for (std::size_t token = tokens.begin; token < tokens.end; ++token) {
        add_scaled(&means[(2 * i + part) * width_],
                   &pass.states[(pass.page_start + token) * width_],
                   1.0F / static_cast<float>(tokens.size()), width_);
      }
    }
    const auto trait = [&](Trait which) -> float& {
      return traits[i * kTraits + static_cast<std::size_t>(which)];
    };
    trait(item.kind) = 1;
    trait(Trait::list) = item.is_list ? 1 : 0;
    trait(Trait::required) = item.required ? 1 : 0;
  }
  Floats vectors = apply(item_, means.data(), count);
  kernels::add_to(vectors, apply(traits_, traits.data(), count).data());
  return vectors;
}

// [token of the text][token of the page]: how alike they are as words, and how telling the second.
Floats SpanHead::likeness(Pass& pass, const Page& page) const {
  const auto row = [&](Floats& all, std::size_t at) {
    return std::span(&all[at * width_], width_);
  };
  for (std::size_t at = 0; at < pass.words.size() / width_; ++at) {
    const std::span word = row(pass.words, at);
    const float length = std::max(std::sqrt(kernels::dot(word, word.data())), 1e-12F);
    for (float& value : word) value /= length;
  }
  Floats likeness(pass.text.size() * page.tokens.size());
  for (std::size_t own = 0; own < page.tokens.size(); ++own) {
    const std::size_t at = pass.page_start + own;
    const float weight =
        sigmoid(kernels::dot(row(pass.states, at), importance_) + importance_bias_);
    for (std::size_t token = 0; token < pass.text.size(); ++token) {
      const float cosine = std::max(
          kernels::dot(row(pass.words, at), &pass.words[(pass.text.begin + token) * width_]), 0.0F);
      likeness[token * page.tokens.size() + own] = cosine * cosine * weight;
    }
  }
  return likeness;
}

Verdict SpanHead::verdict(Floats pooled, float evidence) const {
  Floats summary = apply(*summary_, pooled.data(), 1);
  gelu(summary);
  const Floats logits = apply(*verdict_, summary.data(), 1);
  Verdict verdict{logits[0] + evidence};
  std::copy_n(&logits[1], kMaxCount, verdict.counts.begin());
  return verdict;
}

PageScores SpanHead::score(Pass pass, const Page& page) const {
  for (std::size_t at = 0; at < pass.states.size(); at += width_) {
    float* state = &pass.states[at];
    for (std::size_t i = 0; i < width_; ++i) state[i] = (state[i] - mean_[i]) * scale_[i];
  }
  const std::size_t count = pass.text.size();
  const float share = 1.0F / static_cast<float>(count);
  const Floats tokens = token_vectors(pass);
  const Floats items = item_vectors(pass, page);
  const Floats alike = likeness(pass, page);

  PageScores scores;
  Floats pooled(3 * kHidden);
  Floats peaks(count * kHidden, -INFINITY);
  float evidence = 0;
  for (std::size_t i = 0; i < page.items.size(); ++i) {
    Floats hidden = apply(matches_, nearby_matches(alike, count, page.items[i]).data(), count);
    const float* item = &items[i * 2 * kHidden];
    for (std::size_t t = 0; t < count; ++t) {
      const float* token = &tokens[t * 2 * kHidden];
      for (std::size_t j = 0; j < kHidden; ++j) {
        hidden[t * kHidden + j] += token[j] + item[j] + token[kHidden + j] * item[kHidden + j];
      }
    }
    gelu(hidden);
    for (std::size_t j = 0; j < peaks.size(); ++j) peaks[j] = std::max(peaks[j], hidden[j]);

    const Floats channels = apply(channels_, hidden.data(), count);
    std::vector<TokenScores>& own = scores.items.emplace_back();
    for (std::size_t at = 0; at < channels.size(); at += channels_.outputs()) {
      const float* c = &channels[at];
      own.push_back(channels_.outputs() == kChannels
                        ? TokenScores{c[0], c[1], c[2], c[3]}
                        : TokenScores{c[0], c[1], c[2], c[3], c[4], c[5], c[6], c[7]});
    }
    if (i > 0) continue;
    evidence = kNever;
    for (const TokenScores& token : own) evidence = log_add(evidence, token.start);
    for (std::size_t t = 0; t < count; ++t) {
      add_scaled(pooled.data(), &hidden[t * kHidden], share, kHidden);
      add_scaled(&pooled[kHidden], &hidden[t * kHidden], std::exp(own[t].start - evidence),
                 kHidden);
    }
  }
  if (!verdict_) return scores;
  for (std::size_t t = 0; t < count; ++t) {
    add_scaled(&pooled[2 * kHidden], &peaks[t * kHidden], share, kHidden);
  }
  scores.verdict = verdict(std::move(pooled), evidence);
  return scores;
}

}  // namespace offhand::pointer
