#include "calls/pointer/matching.h"

#include <algorithm>

namespace offhand::pointer {
namespace {

constexpr int kRounds = 6;
// Below 1, since two slots do sometimes take the same words.
constexpr float kExclusion = 0.9F;

struct Claim {
  Mention* mention;
  std::size_t owner;
  float need = 0;   // Its log-odds against the owner's other choices.
  float price = 0;  // What other slots' needs take off its score.
};

// A slot takes up to `calls` values, so a claim competes only with those after the best few others.
void weigh_needs(std::vector<Claim*>& own, const forms::Slot& slot, std::size_t calls) {
  const auto worth = [](const Claim* claim) { return claim->mention->score - claim->price; };
  std::ranges::stable_sort(own, std::greater(), worth);
  const std::size_t room = slot.is_list || slot.group ? own.size() : calls;
  float surplus = slot.required ? kRequiredBar : 0;
  for (std::size_t i = room; i < own.size(); ++i) surplus = log_add(surplus, worth(own[i]));
  for (std::size_t i = 0; i < own.size(); ++i) {
    const float rival = i < room ? surplus : log_add(surplus, worth(own[room - 1]));
    own[i]->need = own[i]->mention->score - rival;
  }
}

// The claims are in the order of their first words.
Task<> set_prices(std::vector<Claim>& claims) {
  Floats demand(claims.size());
  for (std::size_t i = 0; i < claims.size(); ++i) {
    const std::size_t end = claims[i].mention->words.end;
    for (std::size_t j = i + 1; j < claims.size() && claims[j].mention->words.begin < end; ++j) {
      demand[i] = log_add(demand[i], claims[j].need);
      demand[j] = log_add(demand[j], claims[i].need);
    }
    claims[i].price = kExclusion * demand[i];
    co_await Pause{};
  }
}

}  // namespace

Task<> settle_claims(const forms::Form& form, std::vector<SlotMentions>& found, std::size_t calls) {
  std::vector<Claim> claims;
  for (std::size_t i = 0; i < found.size(); ++i) {
    if (form.slots[found[i].slot].kind == forms::SlotKind::options) continue;
    for (Mention& mention : found[i].best_first) claims.push_back({&mention, i});
  }
  std::ranges::stable_sort(claims, {},
                           [](const Claim& claim) { return claim.mention->words.begin; });
  std::vector<std::vector<Claim*>> by_owner(found.size());
  for (Claim& claim : claims) by_owner[claim.owner].push_back(&claim);
  for (int round = 0; round < kRounds; ++round) {
    for (std::size_t i = 0; i < found.size(); ++i) {
      weigh_needs(by_owner[i], form.slots[found[i].slot], calls);
    }
    co_await set_prices(claims);
  }
  for (const Claim& claim : claims) {
    claim.mention->score -= claim.price;
    claim.mention->rivals -= claim.price;
  }
}

}  // namespace offhand::pointer
