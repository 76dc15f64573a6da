#pragma once

#include <span>
#include <vector>

#include "arch/network.h"

namespace offhand::arch {

// An entailment encoder that reads a text once, and judges claims about it as branches of a tree:
//
//   [CLS] text [SEP] ─┬─ question ─┬─ [CLS] leaf [SEP]
//                     │            └─ [CLS] leaf [SEP]
//                     └─ question ─── [CLS] leaf [SEP]
//
// A token sees its own branch and the path to it. Positions run on along each path, but a leaf's
// [CLS] is at position 0. The reader adds the control tokens, and any list of tokens may be empty.
class Reader {
 public:
  // Of each path: two around the text and two around the leaf.
  static constexpr std::size_t kControlTokens = 4;

  struct Question {
    Tokens tokens;
    std::vector<Tokens> leaves;
  };
  // One of each for each leaf.
  struct Judgement {
    Floats scores;               // The log-odds of entailment.
    std::vector<Floats> states;  // The pooler's output.
  };
  struct Reading {
    std::vector<Judgement> judgements;
    std::size_t reused_tokens = 0;  // Of the text and its two control tokens, from the cache.
  };

  virtual ~Reader() = default;
  // Of one path, with its control tokens.
  [[nodiscard]] virtual std::size_t max_tokens() const = 0;
  [[nodiscard]] virtual std::size_t width() const = 0;
  // `adapter` may be null.
  virtual Task<Reading> read(std::span<const TokenId> text, std::span<const Question> questions,
                             const nn::Adapter* adapter) = 0;
  // The states from which single tokens are read: those of a branch that has no leaves, and then
  // those of the text with its two control tokens. The text is cached, as for `read`.
  virtual Task<Floats> branch_states(std::span<const TokenId> text, std::span<const TokenId> branch,
                                     const nn::Adapter* adapter) = 0;
};

}  // namespace offhand::arch
