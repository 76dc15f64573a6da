#include "calls/pointer/tool_choice.h"

#include <algorithm>

#include "calls/pointer/logits.h"

namespace offhand::pointer {
namespace {

// Chosen on requests that were held out of training.
constexpr float kBias = 1.2F;
constexpr float kCosineWeight = 20;
constexpr float kTypicalCosine = 0.82F;
constexpr float kLagWeight = -30;
constexpr float kSharedClauseWeight = -8;
constexpr float kSharedValueWeight = -2;
constexpr float kIncompleteWeight = -1;

float own_logit(const Proposal& proposal) {
  return kBias + proposal.called + kCosineWeight * (proposal.candidate.cosine - kTypicalCosine) +
         kLagWeight * proposal.candidate.lag +
         (proposal.calls[0].lacks_required ? kIncompleteWeight : 0);
}

// What the tools chosen so far account for.
class Claimed {
 public:
  explicit Claimed(const Input& input)
      : clauses_(input.clauses.size()), words_(input.words.size()) {}

  void add(const Proposal& proposal) {
    for (std::size_t i = 0; i < clauses_.size(); ++i) clauses_[i] += proposal.attention[i];
    for (const Filling& call : proposal.calls) {
      for (const Range place : call.places) {
        for (std::size_t word = place.begin; word < place.end; ++word) words_[word] = true;
      }
    }
  }

  [[nodiscard]] float logit(const Proposal& proposal) const {
    float clauses = 0;
    for (std::size_t i = 0; i < clauses_.size(); ++i) {
      clauses += std::min(clauses_[i], proposal.attention[i]);
    }
    float values = 0, taken = 0;
    for (const Filling& call : proposal.calls) {
      for (const Range place : call.places) {
        values += 1;
        taken += words_[place.begin] || words_[place.end - 1] ? 1.0F : 0.0F;
      }
    }
    return own_logit(proposal) + kSharedClauseWeight * clauses +
           kSharedValueWeight * taken / std::max(values, 1.0F);
  }

 private:
  Floats clauses_;
  std::vector<bool> words_;
};

}  // namespace

Floats attention_by_clause(const Track& tool, const Input& input) {
  Floats shares;
  float total = kNever;
  for (const Range clause : input.clauses) {
    float& sum = shares.emplace_back(kNever);
    for (std::size_t word = clause.begin; word < clause.end; ++word) {
      sum = log_add(sum, tool.words[word].evidence);
    }
    total = log_add(total, sum);
  }
  for (float& share : shares) share = std::exp(share - total);
  return shares;
}

std::vector<std::size_t> choose_tools(std::vector<Proposal>& proposals, const Input& input) {
  std::vector<std::size_t> chosen;
  Claimed claimed(input);
  Floats logits(proposals.size());
  while (chosen.size() < std::min(proposals.size(), input.clauses.size())) {
    std::size_t best = proposals.size();
    for (std::size_t i = 0; i < proposals.size(); ++i) {
      if (std::ranges::find(chosen, i) != chosen.end()) continue;
      logits[i] = claimed.logit(proposals[i]);
      proposals[i].probability = sigmoid(logits[i]);
      if (best == proposals.size() || logits[i] > logits[best]) best = i;
    }
    if (logits[best] <= 0) break;
    chosen.push_back(best);
    claimed.add(proposals[best]);
  }

  // A tool that lost to another over the same words makes that one less sure.
  for (const std::size_t winner : chosen) {
    float against = 0;
    for (std::size_t i = 0; i < proposals.size(); ++i) {
      if (std::ranges::find(chosen, i) != chosen.end()) continue;
      float same = 0;
      for (std::size_t clause = 0; clause < input.clauses.size(); ++clause) {
        same += std::min(proposals[i].attention[clause], proposals[winner].attention[clause]);
      }
      against = log_add(against, own_logit(proposals[i]) + std::log(same + 1e-6F));
    }
    proposals[winner].probability = sigmoid(logits[winner] - against);
  }
  return chosen;
}

}  // namespace offhand::pointer
