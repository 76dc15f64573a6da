#pragma once

// Scores each token of the text for each item of a page, as scripts/train/pointing/head.py does.

#include <array>
#include <optional>

#include "arch/network.h"
#include "calls/pointer/layout.h"
#include "calls/pointer/logits.h"

namespace offhand::pointer {

using arch::Floats;

inline constexpr std::size_t kMaxCount = 4;  // This stands for "or more".

// The logits that a token starts, ends or is inside the item's value, and that the value serves
// several calls. For the tool or an option, `start` is the evidence that the token gives for it.
struct TokenScores {
  float start, end, inside, shared;
  // Only a reader's head has these: the evidence that the token's words cannot fill the item's
  // slot, mean all its options or rule out this one, and that a new call starts there.
  float unfit = kNever, every = kNever, excepted = kNever, boundary = 0;
};

// What a tokenizer that lowers case and drops spaces hides of the token that starts at a byte.
using Shape = std::array<bool, 5>;
Shape shape_of(std::string_view text, std::size_t at);

struct Verdict {
  float called = 0;                       // A logit.
  std::array<float, kMaxCount> counts{};  // The logits of one call, of two, and so on.
};

struct PageScores {
  std::vector<std::vector<TokenScores>> items;
  Verdict verdict;
};

class SpanHead {
 public:
  SpanHead(const weights::TensorStore& tensors, std::size_t width, bool is_on_reader,
           bool gives_verdict, nn::Workspace& workspace);

  // One pass of the encoder: its final states and word vectors, and where its parts are.
  struct Pass {
    Floats states;
    Floats words;
    Range text;
    std::size_t page_start;
    std::span<const Shape> shapes;  // Of the text's tokens.
  };
  [[nodiscard]] PageScores score(Pass pass, const Page& page) const;

 private:
  [[nodiscard]] Floats apply(const nn::Linear& layer, const float* rows, std::size_t count) const;
  [[nodiscard]] Floats token_vectors(const Pass& pass) const;
  [[nodiscard]] Floats item_vectors(const Pass& pass, const Page& page) const;
  [[nodiscard]] Floats likeness(Pass& pass, const Page& page) const;
  [[nodiscard]] Verdict verdict(Floats pooled, float evidence) const;

  std::size_t width_;
  nn::Workspace& workspace_;
  const float* mean_;
  const float* scale_;
  const float* importance_;
  float importance_bias_;
  nn::Linear token_, item_, traits_, matches_, channels_;
  std::optional<nn::Linear> summary_, verdict_;  // An extractor gives no verdict.
  std::optional<nn::Linear> shapes_;             // Only for a model that cannot see case.
};

}  // namespace offhand::pointer
