#include "calls/pointer/value_check.h"

#include <algorithm>
#include <map>

#include "arch/reader.h"
#include "calls/pointer/arrangement.h"
#include "calls/pointer/check.h"
#include "calls/pointer/document.h"
#include "model/job.h"

namespace offhand::pointer {
namespace {

constexpr std::size_t kMostContenders = 3;
constexpr std::size_t kMostClaims = 24;
constexpr float kMostVerdict = 5;  // Its labels were smoothed, so more means nothing.

// The mentions that come within the doubt of the best, or of the text not saying.
Mentions doubted(const forms::Slot& slot, const std::vector<Mention>& best_first, float doubt) {
  Mentions close;
  if (slot.group || best_first.empty()) return close;
  const float best = slot.is_list ? 0 : std::max(best_first[0].score, 0.0F);
  for (const Mention& mention : best_first) {
    const auto is_same = [&](const Mention* other) {
      return other->value.json == mention.value.json;
    };
    if (std::abs(best - mention.score) < doubt && std::ranges::none_of(close, is_same)) {
      close.push_back(&mention);
    }
  }
  const bool has_options = !slot.options.empty();
  if (slot.is_list) return has_options ? close : Mentions();
  close.resize(std::min(close.size(), kMostContenders));
  if (close.size() == 1 && (!has_options || best >= doubt)) close.clear();
  return close;
}

std::size_t page_of(const Findings& found, const Layout& layout, std::size_t slot) {
  std::size_t item = 0, page = 0;
  for (std::size_t i = 0; i < slot; ++i)
    item += std::max<std::size_t>(found.slot(i).options.size(), 1);
  for (; item >= layout.pages[page].items.size() - 1; ++page)
    item -= layout.pages[page].items.size() - 1;
  return page;
}

// The one whose middle is nearest.
std::size_t window_of(const Pointer::Plan& plan, const Mention& mention) {
  const std::size_t token =
      std::ranges::upper_bound(plan.text, mention.value.begin, {}, &text::Token::end) -
      plan.text.begin();
  const auto distance = [&](Range window) {
    return std::max(window.begin + window.end, 2 * token) -
           std::min(window.begin + window.end, 2 * token);
  };
  return std::ranges::min_element(plan.windows, {}, distance) - plan.windows.begin();
}

nn::Tokens claim_of(const Findings& found, const Doubt& doubt, Wording& wording) {
  const forms::Slot& slot = found.slot(doubt.slot);
  const auto option =
      std::ranges::find(slot.options, doubt.mention->value.json, &forms::SlotOption::value);
  nn::Tokens tokens = wording.heading(slot.name, "").name;
  const nn::Tokens value = wording.tokenize(
      option != slot.options.end() ? words_of(*option)
                                   : std::string(found.input.words.text_of(doubt.mention->words)),
      kMaxValueTokens);
  tokens.insert(tokens.end(), value.begin(), value.end());
  return tokens;
}

}  // namespace

Task<Floats> verdicts_on(std::span<const Doubt> doubts, const Findings& found,
                         const Pointer::Plan& plan, const model::Adapted& extractor, Work& work) {
  std::map<std::pair<std::size_t, std::size_t>, std::vector<std::size_t>>
      passes;  // By page and window.
  for (std::size_t i = 0; i < doubts.size(); ++i) {
    passes[{page_of(found, plan.layout, doubts[i].slot), window_of(plan, *doubts[i].mention)}]
        .push_back(i);
  }
  Wording wording(extractor.base.tokenizer());
  Floats verdicts(doubts.size());
  for (const auto& [pass, own] : passes) {
    const Range window = plan.windows[pass.second];
    arch::Reader::Question text{
        branch_of(std::span(plan.text).subspan(window.begin, window.size()), extractor.base), {}};
    work.done += window.size();
    for (const std::size_t i : own) {
      work.done += text.leaves.emplace_back(claim_of(found, doubts[i], wording)).size() + 2;
    }
    const arch::Reader::Reading reading = co_await extractor.base.network().reader()->read(
        plan.layout.pages[pass.first].tokens, {&text, 1}, &extractor.adapter);
    for (std::size_t i = 0; i < own.size(); ++i) {
      verdicts[own[i]] = reading.judgements[0].scores[i];
      if (!std::isfinite(verdicts[own[i]])) throw model::numeric_fault();
    }
  }
  co_return verdicts;
}

Task<> check_values(Findings& found, const Pointer::Plan& plan, const model::Adapted& extractor,
                    Work& work) {
  const Tuning& tuning = found.tuning;
  std::vector<Doubt> doubts;
  for (std::size_t slot = 0; slot < found.slots.size() && doubts.size() < kMostClaims; ++slot) {
    for (const Mention* mention :
         doubted(found.slot(slot), found.slots[slot].best_first, tuning.doubt)) {
      doubts.push_back({slot, mention});
    }
  }
  const Floats verdicts = co_await verdicts_on(doubts, found, plan, extractor, work);
  for (std::size_t i = 0; i < doubts.size(); ++i) {
    const float verdict = std::clamp(verdicts[i], -kMostVerdict, kMostVerdict) + tuning.check_bias;
    for (Mention& mention : found.slots[doubts[i].slot].best_first) {
      if (mention.value.json == doubts[i].mention->value.json)
        mention.score += tuning.check_weight * verdict;
    }
  }
  for (SlotMentions& each : found.slots)
    std::ranges::stable_sort(each.best_first, std::greater(), &Mention::score);
}

}  // namespace offhand::pointer
