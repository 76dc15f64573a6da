#pragma once

#include <algorithm>
#include <vector>

#include "calls/forms/transcript.h"
#include "calls/forms/values.h"
#include "english/clauses.h"
#include "layout/blocks.h"
#include "model/component.h"

namespace offhand::pointer {

using english::Range;
using english::Words;

// A request's text, with all that is read from it once.
struct Input {
  static Task<Input> of(const forms::Transcript& said, const Conventions& conventions,
                        std::string_view pointer);

  forms::Transcript said;
  std::string pointer;  // To the text in its request, for errors.
  Words words;
  std::vector<Range> clauses;
  forms::Readings readings;
  std::vector<layout::Keyed> keyed;
  std::vector<layout::TickBox> boxes;
  std::vector<Range> history;  // In bytes.
};

inline bool overlaps_any(Range words, const std::vector<Range>& places) {
  return std::ranges::any_of(places, [&](Range place) { return place.overlaps(words); });
}

inline bool is_reader(const model::Component& component) {
  return component.network().reader() != nullptr;
}

inline bool is_extractor(const model::Adapted& adapted) {
  return adapted.base.adapted(model::Role::extractor) == &adapted;
}

// A reader also gets tokens that mark turns and lines, and cover no bytes.
// scripts/train/pointing/layout.py does the same.
std::vector<text::Token> tokens_of(const forms::Transcript& said, const model::Component& base);

// All the tokens if there are at most `most`, or else shorter ranges that overlap and cover them.
std::vector<Range> windows_over(std::size_t tokens, std::size_t most);

// The most tokens that one model reads for one request, over all its passes.
inline constexpr std::size_t kMaxWork = 40'000;

class Work {
 public:
  // Throws `ineligible` if the request's tokens then pass `kMaxWork`.
  void plan(std::size_t tokens, const std::string& pointer);

  std::size_t done = 0;  // By all models.

 private:
  std::size_t planned_ = 0;
};

}  // namespace offhand::pointer
