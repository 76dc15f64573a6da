#include "calls/pointer/grouping.h"

#include <algorithm>

#include "calls/pointer/arrangement.h"
#include "calls/pointer/logits.h"
#include "kernels/vector_ops.h"

namespace offhand::pointer {
namespace {

using Shares = std::vector<Mentions>;  // One for each call or item.

constexpr float kCallCost = 0.8F;  // In log-odds, since more calls always take up more values.
constexpr std::size_t kMostCalls = 32;

// In spoken order.
Mentions best_of(const SlotMentions& found, std::size_t most, float bar) {
  Mentions chosen;
  for (const Mention& mention : found.best_first) {
    if (chosen.size() < most && mention.score > bar) chosen.push_back(&mention);
  }
  std::ranges::stable_sort(chosen, {}, [](const Mention* each) { return each->words.begin; });
  return chosen;
}

Mentions likely(const forms::Slot& slot, const SlotMentions& found) {
  const Mentions chosen = best_of(found, takes_several(slot) ? SIZE_MAX : 1, 0);
  return chosen.empty() && slot.required ? best_of(found, 1, kRequiredBar) : chosen;
}

// Where each call or item starts: after the strongest break between two of its leading values.
std::vector<std::size_t> starts_of(const Mentions& leaders, const Words& words) {
  std::vector<std::size_t> starts{0};
  for (std::size_t i = 1; i < leaders.size(); ++i) {
    std::size_t start = leaders[i]->words.begin;
    int strongest = 0;
    for (std::size_t word = leaders[i - 1]->words.end - 1; word < leaders[i]->words.begin; ++word) {
      const int strength = english::ends_sentence(words, word)    ? 3
                           : english::is_conjunction(words, word) ? 2
                                                                  : words.is(word, ",");
      if (strength > 0 && strength >= strongest) start = word + 1;
      strongest = std::max(strongest, strength);
    }
    starts.push_back(start);
  }
  return starts;
}

// A list that is said once for each call, parted at its widest gaps. Empty if none stand out.
Shares runs_of(const Mentions& list, std::size_t count) {
  if (list.size() < 2 * count) return {};
  std::vector<std::size_t> gaps;
  for (std::size_t i = 1; i < list.size(); ++i) {
    gaps.push_back(list[i]->words.begin - std::min(list[i]->words.begin, list[i - 1]->words.end));
  }
  std::vector<std::size_t> widest = gaps;
  std::ranges::sort(widest, std::greater());
  if (widest[count - 2] == widest[count - 1]) return {};
  Shares runs{{list[0]}};
  for (std::size_t i = 1; i < list.size(); ++i) {
    if (gaps[i - 1] >= widest[count - 2]) runs.emplace_back();
    runs.back().push_back(list[i]);
  }
  return runs;
}

// As many values as calls pair off in order. Otherwise each goes to the call that it is said in,
// and on to calls that have none of their own if it is shared.
Shares share_out(const Mentions& values, const std::vector<std::size_t>& starts, bool is_list,
                 bool is_needed) {
  Shares shares(starts.size());
  for (std::size_t i = 0; i < values.size(); ++i) {
    const auto after = std::ranges::upper_bound(starts, values[i]->words.begin);
    const bool pairs_off = values.size() == starts.size() && !(is_list && values[i]->is_shared);
    shares[pairs_off ? i : after - starts.begin() - 1].push_back(values[i]);
  }
  const auto is_passed_on = [&](const Mentions& own) {
    return !own.empty() && (is_needed || own[0]->is_shared);
  };
  for (std::size_t i = 1; i < shares.size(); ++i) {
    if (shares[i].empty() && is_passed_on(shares[i - 1])) shares[i] = shares[i - 1];
  }
  for (std::size_t i = shares.size() - 1; i > 0; --i) {
    if (shares[i - 1].empty() && is_passed_on(shares[i])) shares[i - 1] = shares[i];
  }
  return shares;
}

// Whether the values are in sentences before or after all those that tell the calls apart.
bool stand_apart(const Mentions& values, const Mentions& leaders, const Words& words) {
  if (values.empty() || leaders.empty()) return false;
  const auto has_stop = [&](const Mention* from, const Mention* to) {
    for (std::size_t word = from->words.end; word < to->words.begin; ++word) {
      if (english::ends_sentence(words, word)) return true;
    }
    return false;
  };
  return has_stop(values.back(), leaders[0]) || has_stop(leaders.back(), values[0]);
}

// Puts together one call from the values that each slot gives it.
class Assembler {
 public:
  Assembler(const forms::Form& form, const std::vector<SlotMentions>& found, const Words& words)
      : form_(form), found_(found), words_(words) {}

  // `used` has each slot's values in all the calls, which are no rivals to each other.
  // Where an arrangement chose them, `agreement` has weighed each single-valued slot's other
  // choices.
  [[nodiscard]] Filling assemble(const Shares& own, const Shares& used,
                                 const std::vector<float>& agreement = {}) const {
    Filling filling;
    for (std::size_t i = 0; i < found_.size(); ++i) {
      const forms::Slot& slot = form_.slots[found_[i].slot];
      const bool is_weighed = !agreement.empty() && !takes_several(slot);
      const float unused = is_weighed ? kNever : unused_odds(found_[i], used[i], own[i]);
      if (own[i].empty()) filling.probability *= sigmoid(-unused);
      filling.lacks_required |= own[i].empty() && slot.required && !slot.group;
      const Shares items =
          slot.group ? share_out(own[i], item_starts(own, *slot.group), slot.is_list, false)
                     : Shares{own[i]};
      for (std::size_t item = 0; item < items.size(); ++item) {
        for (const Mention* mention : items[item]) {
          const float bar = slot.required ? kRequiredBar : 0;
          const float against = is_weighed ? mention->rivals : log_add(bar, mention->rivals);
          const float confidence = sigmoid(mention->score - log_add(against, unused));
          filling.picks.push_back({found_[i].slot, item, mention->value,
                                   is_weighed ? confidence * agreement[i] : confidence,
                                   slot.kind != forms::SlotKind::options});
          filling.places.push_back(mention->words);
          filling.probability *= confidence;
        }
      }
    }
    return filling;
  }

 private:
  static float unused_odds(const SlotMentions& found, const Mentions& used, const Mentions& own) {
    float odds = kNever;
    for (const Mention& mention : found.best_first) {
      const bool agrees = own.size() == 1 && own[0]->value.json == mention.value.json;
      if (!agrees && std::ranges::find(used, &mention) == used.end()) {
        odds = log_add(odds, mention.score);
      }
    }
    return odds;
  }

  // An array of objects has an item for each value of its fullest slot.
  [[nodiscard]] std::vector<std::size_t> item_starts(const Shares& own, std::size_t group) const {
    Mentions leaders;
    for (std::size_t i = 0; i < found_.size(); ++i) {
      const forms::Slot& slot = form_.slots[found_[i].slot];
      if (slot.group == group && !slot.is_list && own[i].size() > leaders.size()) leaders = own[i];
    }
    return starts_of(leaders, words_);
  }

  const forms::Form& form_;
  const std::vector<SlotMentions>& found_;
  const Words& words_;
};

Shares likely_values(const forms::Form& form, const std::vector<SlotMentions>& found) {
  Shares values;
  for (const SlotMentions& each : found) values.push_back(likely(form.slots[each.slot], each));
  return values;
}

// One value for each call that tells it from the others: the earliest such set, if there is any.
Mentions leaders_of(const forms::Form& form, const std::vector<SlotMentions>& found,
                    const Shares& values, std::size_t count) {
  Mentions leaders;
  for (std::size_t i = 0; i < found.size(); ++i) {
    const forms::Slot& slot = form.slots[found[i].slot];
    Mentions own;
    if (!takes_several(slot)) {
      if (values[i].size() == count && differ(values[i])) own = values[i];
    } else if (!slot.group) {
      for (const Mentions& run : runs_of(values[i], count)) own.push_back(run[0]);
    }
    if (own.empty()) continue;
    if (leaders.empty() || own[0]->words.begin < leaders[0]->words.begin) leaders = own;
  }
  return leaders;
}

// For each call, the values of each slot.
std::vector<Shares> parted(const forms::Form& form, const std::vector<SlotMentions>& found,
                           const Shares& used, const Mentions& leaders, const Words& words) {
  const std::vector<std::size_t> starts = starts_of(leaders, words);
  std::vector<Shares> by_call(starts.size());
  for (std::size_t i = 0; i < found.size(); ++i) {
    const forms::Slot& slot = form.slots[found[i].slot];
    Shares shares = slot.is_list && starts.size() > 1 ? runs_of(used[i], starts.size()) : Shares{};
    const bool serves_all = slot.required || stand_apart(used[i], leaders, words);
    if (shares.empty()) shares = share_out(used[i], starts, takes_several(slot), serves_all);
    for (std::size_t call = 0; call < starts.size(); ++call) by_call[call].push_back(shares[call]);
  }
  return by_call;
}

// "Ohio and Iowa in both 2008 and 2012" asks for every pair, as do two series of different lengths.
// Empty if the values are not like that.
std::vector<Shares> crossed(const forms::Form& form, const std::vector<SlotMentions>& found,
                            const Shares& used, const Words& words) {
  std::vector<std::size_t> sets;
  for (std::size_t i = 0; i < used.size(); ++i) {
    if (used[i].size() < 2 || takes_several(form.slots[found[i].slot])) continue;
    if (!is_series(used[i], words)) return {};
    sets.push_back(i);
  }
  if (sets.size() != 2) return {};
  std::ranges::stable_sort(sets, {}, [&](std::size_t slot) { return used[slot][0]->words.begin; });
  const Mentions &outer = used[sets[0]], &inner = used[sets[1]];
  const bool asks = outer.size() != inner.size() ||
                    english::distributes(words, {outer.back()->words.end, inner[0]->words.begin});
  if (!asks || outer.size() * inner.size() > kMostCalls) return {};
  std::vector<Shares> by_call;
  for (const Mention* first : outer) {
    for (const Mention* second : inner) {
      Shares& own = by_call.emplace_back(used);
      own[sets[0]] = {first};
      own[sets[1]] = {second};
    }
  }
  return by_call;
}

}  // namespace

Filling fill_once(const forms::Form& form, const std::vector<SlotMentions>& found,
                  const Words& words) {
  const Shares values = likely_values(form, found);
  return Assembler(form, found, words).assemble(values, values);
}

std::vector<Filling> fill_calls(const forms::Form& form, const std::vector<SlotMentions>& found,
                                const Verdict& verdict, const Words& words) {
  const Shares lists = likely_values(form, found);
  std::size_t most = 1;
  for (const SlotMentions& each : found) most = std::max(most, each.best_first.size());

  // Each count is weighed by the head, and by how well the values fit that many calls.
  Arrangement chosen;
  Mentions leaders;
  Floats scores;
  float best = kNever;
  for (std::size_t count = 1; count <= std::min(most, kMostCalls); ++count) {
    Arrangement arrangement = arrange(form, found, lists, words, count);
    Mentions own = count > 1 ? leaders_of(form, found, arrangement.values, count) : Mentions{};
    if (count > 1 && own.empty()) {
      if (count >= kMaxCount) break;
      continue;
    }
    scores.push_back(verdict.counts[std::min(count, kMaxCount) - 1] + arrangement.score -
                     kCallCost * static_cast<float>(count));
    if (count > 1 && scores.back() <= best) continue;
    best = scores.back();
    chosen = std::move(arrangement);
    leaders = std::move(own);
  }

  const Shares& used = chosen.values;
  std::vector<Shares> by_call = crossed(form, found, used, words);
  if (by_call.empty()) by_call = parted(form, found, used, leaders, words);
  std::vector<Filling> calls;
  for (const Shares& own : by_call) {
    calls.push_back(Assembler(form, found, words).assemble(own, used, chosen.agreement));
    calls.back().probability *= chosen.probability * std::exp(best - kernels::log_sum_exp(scores));
  }
  return calls;
}

}  // namespace offhand::pointer
