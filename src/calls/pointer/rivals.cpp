#include "calls/pointer/rivals.h"

#include <algorithm>

namespace offhand::pointer {
namespace {

constexpr std::size_t kMostRounds = 3;
constexpr std::size_t kMostDoubtedValues = 8;
constexpr float kSure = -0.01F;  // The log of the check's probability.

// Adds the check's verdicts to the calls, and returns the score of them all.
Task<float> weigh(Fillings& fillings, const contract::Tool& tool, const Findings& found,
                  Check& check) {
  const Floats logits = co_await check.calls(tool, found.form, fillings.calls);
  float score = fillings.score;
  for (std::size_t i = 0; i < logits.size(); ++i) {
    fillings.calls[i].check = log_sigmoid(logits[i] + found.tuning.check_bias);
    score += found.tuning.check_weight * fillings.calls[i].check;
  }
  co_return score;
}

std::vector<SlotMentions> without(std::vector<SlotMentions> slots, std::size_t slot, Range place) {
  std::erase_if(std::ranges::find(slots, slot, &SlotMentions::slot)->best_first,
                [&](const Mention& mention) { return mention.words.overlaps(place); });
  return slots;
}

}  // namespace

Task<std::vector<Filling>> checked_calls(const contract::Tool& tool, Findings found, Check& check) {
  Fillings best = co_await fill_calls(found);
  float best_score = co_await weigh(best, tool, found, check);
  float all_scores = best_score;
  for (std::size_t round = 0; round < kMostRounds; ++round) {
    const Filling doubted = std::ranges::min(best.calls, {}, &Filling::check);
    if (doubted.check > kSure) break;
    const float to_beat = best_score;
    Findings rival = found;
    std::vector<SlotMentions> best_slots;
    for (std::size_t i = 0; i < std::min(doubted.picks.size(), kMostDoubtedValues); ++i) {
      rival.slots = without(found.slots, doubted.picks[i].slot, doubted.places[i]);
      Fillings fillings = co_await fill_calls(rival);
      // The check can only lower a score, so most rivals need no verdict.
      if (fillings.score <= best_score) continue;
      const float score = co_await weigh(fillings, tool, rival, check);
      all_scores = log_add(all_scores, score);
      if (score <= best_score) continue;
      best = std::move(fillings);
      best_score = score;
      best_slots = rival.slots;
    }
    if (best_score <= to_beat) break;
    found.slots = std::move(best_slots);
  }
  for (Filling& call : best.calls) call.probability *= std::exp(best_score - all_scores);
  co_return std::move(best.calls);
}

}  // namespace offhand::pointer
