#pragma once

#include "calls/pointer/span_head.h"

namespace offhand::pointer {

// What the pointer makes of one item at one word. A span from one word to another scores the
// first's `opening` and the last's `closing`; 0 is the score of "the text does not say".
struct WordScores {
  float opening = 0, closing = 0;
  float evidence = 0;  // For the tool or an option.
  float shared = 0;
  float unfit = kNever, every = kNever, excepted = kNever, boundary = 0;
};

struct Track {
  std::vector<WordScores> words;
  float evidence = 0;  // Of all the words together.
};

struct Evidence {
  std::vector<Track> tracks;  // The tool's, then one for each slot or for each of its options.
  Verdict verdict;

  // Moves every score this share of the way to another model's.
  void blend(const Evidence& other, float share);
};

// An encoder with an adapter and a head, which reads a text beside a form and points at values.
// An extractor reads the form first and alone, so that it is read once for any number of texts.
class Pointer {
 public:
  Pointer(const model::Adapted& adapted, nn::Workspace& workspace);

  // The passes that one text and one form take. Making it runs no model.
  struct Plan {
    std::vector<text::Token> text;
    std::vector<Shape> shapes;
    std::vector<Range> windows;  // Of those tokens. They overlap, and cover them all.
    Layout layout;
    std::size_t tokens = 0;  // In all the passes.
  };
  Task<Plan> plan(const Input& input, const Subject& subject) const;
  Task<Evidence> read(const Words& words, const Plan& plan) const;

  [[nodiscard]] const text::Tokenizer& tokenizer() const { return base_.tokenizer(); }
  [[nodiscard]] std::size_t width() const { return encoder_.width(); }

 private:
  Task<PageScores> read_page(const Plan& plan, Range window, const Page& page) const;
  Task<PageScores> read_after(const Plan& plan, Range window, const Page& page) const;

  const model::Component& base_;
  arch::TokenEncoder& encoder_;
  const nn::Adapter& adapter_;
  bool is_extractor_;
  SpanHead head_;
};

}  // namespace offhand::pointer
