#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "contract/request.h"
#include "decide/long_text.h"
#include "decide/prompt_scorer.h"
#include "decide/tree_scorer.h"
#include "model/sentence_encoder.h"
#include "model/work.h"

namespace offhand::decide {

// A model has at least one of these, and never both of the first two.
struct Scorers {
  const TreeScorer* trees = nullptr;
  PromptScorer* prompts = nullptr;
  model::SentenceEncoder* encoder = nullptr;

  // The one whose tokens, scripts and settings count.
  [[nodiscard]] const model::Component& lead() const {
    if (trees != nullptr) return trees->component();
    return prompts != nullptr ? prompts->component() : encoder->component();
  }
  // Only with an encoder can a text be read in passages.
  [[nodiscard]] std::size_t max_state_tokens() const {
    if (encoder != nullptr) return model::kMaxStateTokens;
    return trees != nullptr ? trees->max_text_tokens() : prompts->max_tokens();
  }
};

// A state or an example's state, with what its questions share.
struct Document {
  // Throws `ineligible` for a text that is unreadable, or too long even in passages.
  Document(std::string content, std::string where, Scorers scorers);
  // One that the caller fills in, from parts of one that was checked.
  Document() = default;
  Document(const Document&) = delete;
  Document& operator=(const Document&) = delete;

  std::string text;
  std::string pointer;
  std::size_t tokens = 0;
  std::optional<arch::Tokens> trunk;  // As the model's reader takes it, if it has one.
  bool is_trunk_counted = false;
  arch::Tokens encoded;    // Empty until a question needs it whole.
  arch::Floats embedding;  // Of `encoded`.
  std::optional<LongText> long_text;
  std::vector<std::size_t> passage_tokens;  // What each adds to a trunk, the longest first.
};

// What the models make of one text, for one question. Options are in the order shown.
struct Reading {
  arch::Floats logits;
  arch::Floats embedding;  // Empty if the encoder had no part.
  arch::Floats judgement;  // For a taught question: the reader's or the prompted model's state.
  std::string text;        // For a taught question: all of a short text, or else `passages`.
  std::vector<std::string> passages;  // Those of a long text that the reading rests on.
  std::ptrdiff_t spare_tokens = 0;    // Of the work that was counted, what the reader did not take.
};

class QuestionReader;

struct Query {
  const QuestionReader* reader;
  Document* document;
  bool is_long = false;            // Then it is for `read_long`.
  std::vector<Query> nouls{};      // One for each tag, on a prompted model.
  std::size_t excerpt_tokens = 0;  // What was counted for the passages that the reader will get.
};

// How one question is put to the models: to the reader or by prompt, to the encoder, or to both.
class QuestionReader {
 public:
  // `shown` is from `as_shown`, and must outlive it.
  QuestionReader(const contract::Question& shown, Scorers scorers, bool is_taught);
  // It comes before all else. Throws `ineligible` unless the question can be read.
  Task<> prepare();

  [[nodiscard]] const contract::Question& question() const { return question_; }
  [[nodiscard]] bool is_branch() const { return branch_.has_value(); }
  [[nodiscard]] bool is_encoder_alone() const { return !branch_ && !phrased_ && nouls_.empty(); }
  // The most tokens of text that the reader takes beside it.
  [[nodiscard]] std::size_t room() const { return scorers_.trees->room(*branch_); }
  // How many passages of a long text the reader gets.
  [[nodiscard]] std::size_t most_passages() const;
  // Untaught, the model would do no better than chance, so its logits are all 0.
  [[nodiscard]] bool is_guess() const { return is_guess_; }
  // The weights that its readings depend on.
  [[nodiscard]] std::uint64_t fingerprint(model::Basis basis = model::Basis::source) const;

  // Tokenizes and runs no model. Throws `ineligible` unless all of the text can be read.
  Query admit(Document& document, model::Work& work) const;

  // Questions share their passes, which changes no result. It leaves the reading of a long text, or
  // of tags as nouls, empty for `read_queries`.
  static Task<std::vector<Reading>> read(std::span<const Query> queries, Scorers scorers);

 private:
  struct TagNoul;

  Task<> branch();
  Task<> phrase();
  Task<> phrase_tags();
  [[nodiscard]] bool is_compared() const;
  Task<> encode_options();
  void require_distinct() const;
  [[nodiscard]] bool needs_embedding() const;
  [[nodiscard]] Error no_room(const Document& document, std::size_t tokens) const;
  bool admit_to_encoder(Document& document, model::Work& work) const;
  void admit_passages(Document& document, model::Work& work) const;
  std::size_t longest_excerpt(Document& document) const;
  Query admit_to_reader(Document& document, model::Work& work) const;
  Task<arch::Floats> cosines(const arch::Floats& embedding) const;
  [[nodiscard]] contract::Question shortlisted(const arch::Floats& cosines) const;
  [[nodiscard]] Branch branch_for(const Document& document, const arch::Floats& cosines) const;
  [[nodiscard]] PromptedQuestion phrased_for(const arch::Floats& cosines) const;
  [[nodiscard]] arch::Floats encoder_logits(const arch::Floats& cosines) const;
  [[nodiscard]] arch::Floats logits(const arch::Floats& scores, const arch::Floats& cosines) const;

  // A query that is read in one pass, with what is known of it so far.
  struct Pending {
    const QuestionReader& reader;
    Document& document;
    Reading& reading;
    arch::Floats cosines{};
    arch::Floats scores{};  // The reader's or the prompted model's.
  };
  static Task<> embed(std::span<Pending> all, const model::SentenceEncoder& encoder);
  static Task<> score_prompts(std::span<Pending> all, PromptScorer& scorer);
  static Task<> score_branches(std::span<Pending> all, const TreeScorer& scorer);

  const contract::Question& question_;
  Scorers scorers_;
  bool is_taught_;
  bool is_guess_ = false;
  // Then `branch_` or `phrased_` is that of the longest options that a shortlist can have.
  bool is_shortlisted_ = false;
  std::string pointer_;
  std::optional<Branch> branch_;
  std::unique_ptr<QuestionReader> fallback_;  // For a text that leaves the options no room.
  std::optional<PromptedQuestion> phrased_;
  std::size_t own_tokens_ = 0;  // Of all the branch, or of a prompt with next to no state.
  std::vector<std::unique_ptr<TagNoul>> nouls_;
  std::vector<arch::Tokens> encoded_options_;  // Empty if similarity has no part.
};

struct QuestionReader::TagNoul {
  contract::Question question;
  std::optional<QuestionReader> reader;
};

}  // namespace offhand::decide
