#pragma once

#include <optional>
#include <string>
#include <vector>

#include "contract/request.h"
#include "decide/long_text.h"
#include "decide/prompt_scorer.h"
#include "model/sentence_encoder.h"
#include "model/work.h"

namespace offhand::decide {

// A model has at least one of the two.
struct Scorers {
  PromptScorer* prompts = nullptr;
  model::SentenceEncoder* encoder = nullptr;

  // The one whose tokens, scripts and settings count.
  [[nodiscard]] const model::Component& lead() const {
    return prompts != nullptr ? prompts->component() : encoder->component();
  }
  // Only an encoder can read a text in passages.
  [[nodiscard]] std::size_t max_state_tokens() const {
    return encoder != nullptr ? model::kMaxStateTokens : prompts->max_tokens();
  }
};

// A state or an example's state, with what its questions share.
struct Document {
  // Throws `ineligible` for a text that is unreadable, or too long even in passages.
  Document(std::string content, std::string where, Scorers scorers);
  Document(const Document&) = delete;
  Document& operator=(const Document&) = delete;

  std::string text;
  std::string pointer;
  std::size_t tokens = 0;
  arch::Tokens encoded;    // Empty until a question needs it whole.
  arch::Floats embedding;  // Of `encoded`.
  std::optional<LongText> long_text;
};

// What the models make of one text, for one question. Options are in the order shown.
struct Reading {
  arch::Floats logits;
  arch::Floats embedding;    // Empty if the encoder had no part.
  arch::Floats first_state;  // The prompted model's, for a taught question only.
  std::string text;          // For a taught question: all of a short text, or else `passages`.
  std::vector<std::string> passages;  // Those of a long text that the reading rests on.
};

class QuestionReader;

struct Query {
  const QuestionReader* reader;
  Document* document;
  bool is_long;  // Then it is for `read_long`.
};

// How one question is put to the models: by prompt, by the encoder, or by the sum of both.
class QuestionReader {
 public:
  // `shown` is from `as_shown`, and must outlive it. Throws `ineligible` unless it can be read.
  QuestionReader(const contract::Question& shown, Scorers scorers, bool is_taught);

  [[nodiscard]] bool is_prompted() const { return phrased_.has_value(); }
  // Untaught, the model would do no better than chance, so its logits are all 0.
  [[nodiscard]] bool is_guess() const { return is_guess_; }
  // The weights that its readings depend on.
  [[nodiscard]] std::uint64_t fingerprint() const;

  // Tokenizes and runs no model. Throws `ineligible` unless all of the text can be read.
  Query admit(Document& document, model::Work& work) const;

  // Short prompts share their passes, which changes no result. A long text's reading is empty.
  static Task<std::vector<Reading>> read(std::span<const Query> queries, Scorers scorers);

 private:
  void phrase();
  [[nodiscard]] bool is_compared() const;
  void encode_options();
  void require_distinct() const;
  [[nodiscard]] bool needs_embedding() const;
  [[nodiscard]] Error no_room(const Document& document, std::size_t tokens) const;
  Task<arch::Floats> cosines(const arch::Floats& embedding) const;
  [[nodiscard]] PromptedQuestion phrased_for(const arch::Floats& cosines) const;
  [[nodiscard]] arch::Floats encoder_logits(const arch::Floats& cosines) const;
  [[nodiscard]] arch::Floats logits(const arch::Floats& prompt_scores,
                                    const arch::Floats& cosines) const;

  const contract::Question& question_;
  Scorers scorers_;
  bool is_taught_;
  bool is_guess_ = false;
  bool is_shortlisted_ = false;  // Then `phrased_` is the longest that a shortlist can be.
  std::string pointer_;
  std::optional<PromptedQuestion> phrased_;
  std::size_t own_tokens_ = 0;                 // Of a prompt with next to no state.
  std::vector<arch::Tokens> encoded_options_;  // Empty if similarity has no part.
};

}  // namespace offhand::decide
