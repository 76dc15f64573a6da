#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "arch/reader.h"
#include "contract/request.h"
#include "model/component.h"

namespace offhand::decide {

// A question as the reader is asked it.
using Branch = arch::Reader::Question;

// `text` with emoji as words, trimmed, and with a bar for each line break, which the reader's
// tokenizer would drop.
std::string for_reader(std::string_view text);

// The words of a branch, before `for_reader`. The decisions adapters were trained on these.
struct BranchWords {
  std::string question;
  std::vector<std::string> leaves;
};
// `shown`'s options must be in the order in which they are to be shown.
BranchWords branch_words(const contract::Question& shown, bool may_list_options = true);

// One for each option, from one for each leaf.
arch::Floats option_scores(contract::QuestionType type, arch::Floats leaf_scores);

// These count the leaves' control tokens.
std::size_t tokens_in_all(const Branch& branch);
std::size_t longest_path(const Branch& branch);

// Puts questions to a reader, as branches of one reading of the text.
class TreeScorer {
 public:
  // Of the text, and of each leaf.
  static constexpr std::size_t kControlTokens = arch::Reader::kControlTokens / 2;

  explicit TreeScorer(const model::Component& component) : component_(component) {}

  [[nodiscard]] const model::Component& component() const { return component_; }
  [[nodiscard]] std::size_t max_tokens() const { return reader().max_tokens(); }
  // Of a text that is read whole, without its control tokens. Half a path is kept for questions,
  // so that this depends on none of them.
  [[nodiscard]] std::size_t max_text_tokens() const;
  // The same, beside this branch.
  [[nodiscard]] std::size_t room(const Branch& branch) const;

  [[nodiscard]] arch::Tokens tokenize(std::string_view text) const;
  Task<Branch> tokenize(const BranchWords& words) const;
  // With its line break.
  [[nodiscard]] std::size_t passage_tokens(std::string_view passage) const {
    return tokenize(passage).size() + 1;
  }

  Task<arch::Reader::Reading> read(std::span<const TokenId> text,
                                   std::span<const Branch> branches) const;

 private:
  [[nodiscard]] arch::Reader& reader() const { return *component_.network().reader(); }

  const model::Component& component_;
};

}  // namespace offhand::decide
