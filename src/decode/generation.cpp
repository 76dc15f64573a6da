#include "decode/generation.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "decode/statistics.h"

namespace offhand::decode {
namespace {

// A row that is picked out costs more than a row in a pass over all of them.
constexpr std::size_t kPickedRowCost = 4;

}  // namespace

Generation::Generation(const grammar::Grammar& grammar, const grammar::Vocabulary& vocabulary,
                       GenerationOptions options, TextSink on_text)
    : vocabulary_(vocabulary),
      options_(std::move(options)),
      matcher_(grammar, vocabulary, options_.matcher),
      sampler_(options_.sampling),
      stream_(options_.limits, options_.matcher.skip_leading_space, std::move(on_text)) {
  // A chat's earlier turns all hold the end token, and penalizing it would lengthen the answer.
  for (const TokenId token : options_.prompt) {
    if (!is_end_token(token)) sampler_.remember(token);
  }
}

Task<GenerationResult> Generation::run(Sequence& model) {
  while (!cut_by_) {
    const std::vector<TokenId> forced = matcher_.take_forced();
    for (const TokenId token : forced) {
      if (cut_by_) break;
      ++forced_;
      co_await write(model, token);
    }
    if (cut_by_ || matcher_.must_end()) break;
    const std::optional<TokenId> token = co_await choose(model);
    if (!token) break;
    co_await write(model, *token);
    co_await Pause{};
  }
  co_return finish();
}

bool Generation::is_end_token(TokenId token) const {
  return std::ranges::find(options_.end_tokens, token) != options_.end_tokens.end();
}

void Generation::list_legal_tokens() {
  matcher_.mask().list(legal_);
  if (!matcher_.may_end()) return;
  for (const TokenId token : options_.end_tokens) {
    const auto place = std::ranges::lower_bound(legal_, token);
    if (place == legal_.end() || *place != token) legal_.insert(place, token);
  }
}

Task<TokenId> Generation::sample(Sequence& model) {
  if (!options_.chosen.empty()) {
    co_return std::exchange(options_.chosen, options_.chosen.subspan(1)).front();
  }
  list_legal_tokens();
  co_await score_legal_tokens(model);
  const TokenId token = sampler_.choose(legal_, legal_logits_);
  if (options_.choices != nullptr) options_.choices->push_back(token);
  co_return token;
}

// A token that the matcher has accepted, or none if the model ends the text.
Task<std::optional<TokenId>> Generation::choose(Sequence& model) {
  while (true) {
    const TokenId token = co_await sample(model);
    if (matcher_.may_end() && is_end_token(token)) co_return std::nullopt;
    if (!matcher_.accept(token)) continue;
    if (options_.probabilities && legal_.size() > 1) {
      const auto place = std::ranges::lower_bound(legal_, token) - legal_.begin();
      probabilities_.resize(tokens_.size(), 1);
      probabilities_.push_back(static_cast<float>(std::exp(-surprisal(legal_logits_, place))));
    }
    co_return token;
  }
}

Task<> Generation::score_legal_tokens(Sequence& model) {
  legal_logits_.resize(legal_.size());
  const bool few = legal_.size() * kPickedRowCost <= vocabulary_.size();
  if (few && options_.skip_rows && !options_.surprisal) {
    if (legal_.size() == 1) co_return;
    co_await feed_pending(model);
    model.some_logits(legal_, legal_logits_);
    co_return;
  }
  co_await score_all_tokens(model);
  for (std::size_t i = 0; i < legal_.size(); ++i) legal_logits_[i] = all_logits_[legal_[i]];
}

Task<> Generation::feed_pending(Sequence& model) {
  while (fed_ < tokens_.size()) {
    const std::size_t count = options_.batch_tokens ? tokens_.size() - fed_ : 1;
    co_await model.feed(std::span(tokens_).subspan(fed_, count));
    fed_ += count;
  }
}

Task<> Generation::score_all_tokens(Sequence& model) {
  if (!all_logits_.empty()) co_return;
  co_await feed_pending(model);
  all_logits_.resize(vocabulary_.size());
  model.all_logits(all_logits_);
}

Task<> Generation::write(Sequence& model, TokenId token) {
  if (options_.surprisal) {
    if (all_logits_.empty()) co_await Pause{};  // A forced token is a whole step here.
    co_await score_all_tokens(model);
    total_surprisal_ += surprisal(all_logits_, token);
  }
  all_logits_.clear();
  tokens_.push_back(token);
  sampler_.remember(token);
  cut_by_ = stream_.write(vocabulary_.bytes(token));
}

GenerationResult Generation::finish() {
  GenerationResult result;
  result.text = stream_.close();
  result.finish_reason =
      cut_by_.value_or(matcher_.cut_short() ? FinishReason::length : FinishReason::stop);
  result.forced_tokens = forced_;
  result.repeated_share = repeated_share(tokens_);
  if (options_.surprisal) {
    result.mean_surprisal = total_surprisal_ / std::max(1.0, static_cast<double>(tokens_.size()));
  }
  if (options_.probabilities) probabilities_.resize(tokens_.size(), 1);
  result.probabilities = std::move(probabilities_);
  result.fed_tokens = fed_;
  result.tokens = std::move(tokens_);
  return result;
}

}  // namespace offhand::decode
