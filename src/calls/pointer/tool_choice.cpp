#include "calls/pointer/tool_choice.h"

#include <algorithm>

#include "calls/pointer/logits.h"

namespace offhand::pointer {
namespace {

constexpr float kTypicalCosine = 0.82F;

constexpr std::size_t kTellingValues = 4;

// The words of its values, once each.
std::vector<Range> places_of(const Proposal& proposal) {
  std::vector<Range> places;
  for (const Filling& call : proposal.calls)
    places.insert(places.end(), call.places.begin(), call.places.end());
  std::ranges::sort(places, {}, &Range::begin);
  places.erase(std::ranges::unique(places, {}, &Range::begin).begin(), places.end());
  return places;
}

// What the tools chosen so far account for.
class Claimed {
 public:
  explicit Claimed(const Input& input)
      : clauses_(input.clauses.size()), words_(input.words.size()) {}

  void add(const Proposal& proposal) {
    for (std::size_t i = 0; i < clauses_.size(); ++i) clauses_[i] += proposal.attention[i];
    for (const Range place : places_of(proposal)) {
      for (std::size_t word = place.begin; word < place.end; ++word) words_[word] = true;
    }
  }

  [[nodiscard]] float logit(const Proposal& proposal, const Tuning& tuning) const {
    float clauses = 0;
    for (std::size_t i = 0; i < clauses_.size(); ++i) {
      clauses += std::min(clauses_[i], proposal.attention[i]);
    }
    float values = 0, taken = 0;
    for (const Range place : places_of(proposal)) {
      values += 1;
      taken += words_[place.begin] || words_[place.end - 1] ? 1.0F : 0.0F;
    }
    return own_logit(proposal, tuning) + tuning.shared_clause * clauses +
           tuning.shared_value * taken / std::max(values, 1.0F);
  }

 private:
  Floats clauses_;
  std::vector<bool> words_;
};

}  // namespace

float own_logit(const Proposal& proposal, const Tuning& tuning) {
  const Filling& likeliest = *std::ranges::max_element(proposal.calls, {}, &Filling::check);
  return tuning.tool_bias + tuning.pointed_tool * proposal.found.verdict.called +
         tuning.checked_tool * proposal.checked + tuning.checked_call * likeliest.check +
         tuning.cosine * (proposal.candidate.cosine - kTypicalCosine) +
         tuning.values * static_cast<float>(std::min(places_of(proposal).size(), kTellingValues)) +
         tuning.lag * proposal.candidate.lag + (likeliest.lacks_required ? tuning.incomplete : 0);
}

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

std::vector<std::size_t> choose_tools(std::vector<Proposal>& proposals, const Input& input,
                                      const Tuning& tuning) {
  std::vector<std::size_t> chosen;
  Claimed claimed(input);
  Floats logits(proposals.size());
  const std::size_t most = tuning.is_on_reader ? proposals.size() : input.clauses.size();
  while (chosen.size() < std::min(proposals.size(), most)) {
    std::size_t best = proposals.size();
    for (std::size_t i = 0; i < proposals.size(); ++i) {
      if (std::ranges::find(chosen, i) != chosen.end()) continue;
      logits[i] = claimed.logit(proposals[i], tuning);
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
      against = log_add(against, own_logit(proposals[i], tuning) + std::log(same + 1e-6F));
    }
    proposals[winner].probability = sigmoid(logits[winner] - against);
  }
  return chosen;
}

bool yield_to(const Proposal& other, Proposal& proposal, const Input& input) {
  const std::vector<Range> own = places_of(proposal), theirs = places_of(other);
  bool has_yielded = false;
  for (std::size_t i = 0; i < input.clauses.size(); ++i) {
    const Range clause = input.clauses[i];
    const auto support = [&](const Proposal& tool, const auto& places, const auto& rivals) {
      const auto is_sole = [&](Range at) {
        return at.overlaps(clause) && !overlaps_any(at, rivals);
      };
      return tool.attention[i] + static_cast<float>(std::ranges::count_if(places, is_sole));
    };
    if (support(proposal, own, theirs) + 0.5F > support(other, theirs, own)) continue;
    for (SlotMentions& slot : proposal.found.slots) {
      for (Mention& mention : slot.best_first) {
        if (!mention.words.overlaps(clause) || !overlaps_any(mention.words, theirs)) continue;
        mention.score -= proposal.found.tuning.trespass;
        mention.alone -= proposal.found.tuning.trespass;
        has_yielded |= overlaps_any(mention.words, own);
      }
      std::ranges::stable_sort(slot.best_first, std::greater(), &Mention::score);
    }
  }
  return has_yielded;
}

}  // namespace offhand::pointer
