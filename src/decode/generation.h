#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/task.h"
#include "decode/sampler.h"
#include "decode/sequence.h"
#include "decode/text_stream.h"
#include "grammar/matcher.h"

namespace offhand::decode {

struct GenerationOptions {
  grammar::MatcherOptions matcher;  // With `max_tokens`, `block_scripts` and T5's leading space.
  SamplingOptions sampling;
  TextLimits limits;                // These cut the text, so they suit free text only.
  std::vector<TokenId> end_tokens;  // At least one, and all inside the vocabulary.
  std::vector<TokenId> prompt;      // Tokens under the repetition penalty from the start.
  bool surprisal = false;           // Needs every row at every token, so it saves no work.
  bool probabilities = false;
  // Lets a text go on after its model has been replaced. The first choices are `chosen`, as an
  // earlier run made them, and later ones are appended to `choices` if it is given.
  std::span<const TokenId> chosen;
  std::vector<TokenId>* choices = nullptr;

  // Neither changes the result. Tests turn them off to show that.
  bool batch_tokens = true;
  bool skip_rows = true;
};

struct GenerationResult {
  std::string text;
  FinishReason finish_reason = FinishReason::stop;
  // Without the end token, but with those that a limit cut from the text. The last ones may never
  // have been fed to the model.
  std::vector<TokenId> tokens;
  std::size_t fed_tokens = 0;
  // If asked for: each token's probability among those that were legal. A forced one has 1.
  std::vector<float> probabilities;
  std::size_t forced_tokens = 0;
  double repeated_share = 0;
  std::optional<double> mean_surprisal;  // 0 for an empty text.
};

// One request's generation loop.
class Generation {
 public:
  // Throws what `grammar::Matcher` does, so make it before working on the prompt.
  // `vocabulary` must outlive it. `on_text` may be empty.
  Generation(const grammar::Grammar& grammar, const grammar::Vocabulary& vocabulary,
             GenerationOptions options, TextSink on_text);

  // Continues `model`, which has been fed its prompt, and pauses after each token. Call it once.
  // The task refers to this object and to `model`.
  Task<GenerationResult> run(Sequence& model);

 private:
  [[nodiscard]] bool is_end_token(TokenId token) const;
  void list_legal_tokens();
  Task<std::optional<TokenId>> choose(Sequence& model);
  Task<TokenId> sample(Sequence& model);
  Task<> score_legal_tokens(Sequence& model);
  Task<> feed_pending(Sequence& model);
  Task<> score_all_tokens(Sequence& model);
  Task<> write(Sequence& model, TokenId token);
  GenerationResult finish();

  const grammar::Vocabulary& vocabulary_;
  GenerationOptions options_;
  grammar::Matcher matcher_;
  Sampler sampler_;
  TextStream stream_;

  std::vector<TokenId> tokens_;
  std::size_t fed_ = 0;  // Tokens wait until the model's view is needed, then go as one batch.
  std::vector<float> probabilities_;
  std::size_t forced_ = 0;
  double total_surprisal_ = 0;
  std::optional<FinishReason> cut_by_;

  std::vector<TokenId> legal_;
  std::vector<float> legal_logits_;
  std::vector<float> all_logits_;  // Empty unless they are the next token's.
};

}  // namespace offhand::decode
