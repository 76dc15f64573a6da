#include "calls/pointer/grouping.h"

#include <algorithm>

#include "calls/pointer/arrangement.h"
#include "calls/pointer/logits.h"
#include "kernels/vector_ops.h"
#include "model/eligibility.h"

namespace offhand::pointer {
namespace {

using Shares = std::vector<Mentions>;  // One for each call or item.

// Past this many calls, only the counts that some slot has values for are tried.
constexpr std::size_t kEveryCountUpTo = 8;
constexpr std::size_t kMostCalls = 1000;
constexpr float kWrittenBreak = 0.3F;  // In log-odds, beside the head's boundaries.

void require_few(std::size_t calls, const Findings& found) {
  if (calls <= kMostCalls) return;
  throw model::refusal("too_much_work",
                       "This asks for more than " + std::to_string(kMostCalls) +
                           " calls to one tool. Split the request.",
                       found.input.pointer);
}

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
std::vector<std::size_t> starts_of(const Mentions& leaders, const Findings& found) {
  const Words& words = found.input.words;
  std::vector<std::size_t> starts{0};
  for (std::size_t i = 1; i < leaders.size(); ++i) {
    std::size_t start = leaders[i]->words.begin;
    float strongest = kNever;
    for (std::size_t word = leaders[i - 1]->words.end - 1; word < leaders[i]->words.begin; ++word) {
      const int written = english::ends_sentence(words, word)    ? 3
                          : english::is_conjunction(words, word) ? 2
                                                                 : words.is(word, ",");
      const float strength =
          found.boundaries[word + 1] + kWrittenBreak * static_cast<float>(written);
      if (strength >= strongest) start = word + 1;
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
    const bool pairs_off = values.size() == starts.size() && !is_list;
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
  explicit Assembler(const Findings& found) : found_(found) {}

  // `used` has each slot's values in all the calls, which are no rivals to each other.
  // Where an arrangement chose them, `agreement` has weighed each single-valued slot's other
  // choices.
  [[nodiscard]] Filling assemble(const Shares& own, const Shares& used,
                                 const std::vector<float>& agreement = {}) const {
    Filling filling;
    for (std::size_t i = 0; i < found_.slots.size(); ++i) {
      const SlotMentions& mentions = found_.slots[i];
      const forms::Slot& slot = found_.slot(i);
      const bool is_weighed = !agreement.empty() && !takes_several(slot);
      const float unused = is_weighed ? kNever : unused_odds(mentions, used[i], own[i]);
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
          const forms::Pick pick{mentions.slot,
                                 item,
                                 mention->value,
                                 is_weighed ? confidence * agreement[i] : confidence,
                                 slot.kind != forms::SlotKind::options,
                                 mention->kind == Mention::Kind::unfit};
          if (add(filling, pick, *mention)) filling.probability *= confidence;
        }
      }
    }
    return filling;
  }

 private:
  // A list has each option once. Returns whether it gained anything.
  bool add(Filling& filling, forms::Pick pick, const Mention& mention) const {
    const std::size_t before = filling.picks.size();
    const bool is_spread =
        mention.kind == Mention::Kind::every && found_.form.slots[pick.slot].is_list;
    for (const Json& value : is_spread ? mention.value.json : Json::array({mention.value.json})) {
      const auto is_same = [&](const forms::Pick& other) {
        return other.slot == pick.slot && other.item == pick.item && other.value.json == value;
      };
      if (!pick.has_span && std::ranges::any_of(filling.picks, is_same)) continue;
      pick.value.json = value;
      filling.picks.push_back(pick);
      filling.places.push_back(mention.words);
    }
    return filling.picks.size() > before;
  }

  static float unused_odds(const SlotMentions& found, const Mentions& used, const Mentions& own) {
    float odds = kNever;
    for (const Mention& mention : found.best_first) {
      const bool agrees = std::ranges::any_of(
          own, [&](const Mention* each) { return each->value.json == mention.value.json; });
      if (!agrees && std::ranges::find(used, &mention) == used.end()) {
        odds = log_add(odds, mention.score);
      }
    }
    return odds;
  }

  // An array of objects has an item for each value of its fullest slot.
  [[nodiscard]] std::vector<std::size_t> item_starts(const Shares& own, std::size_t group) const {
    Mentions leaders;
    for (std::size_t i = 0; i < own.size(); ++i) {
      const forms::Slot& slot = found_.slot(i);
      if (slot.group == group && !slot.is_list && own[i].size() > leaders.size()) leaders = own[i];
    }
    return starts_of(leaders, found_);
  }

  const Findings& found_;
};

Shares likely_values(const Findings& found) {
  Shares values;
  for (std::size_t i = 0; i < found.slots.size(); ++i) {
    values.push_back(likely(found.slot(i), found.slots[i]));
  }
  return values;
}

// One value for each call that tells it from the others: the earliest such set, if there is any.
// A thing that is named again will do where some other value is not shared.
Mentions leaders_of(const Findings& found, const Shares& values, std::size_t count) {
  const bool has_own = std::ranges::any_of(values, [&](const Mentions& each) {
    return !each.empty() && (each.size() == count ? differ(each) : !each[0]->is_shared);
  });
  Mentions leaders, runs;
  for (std::size_t i = 0; i < values.size(); ++i) {
    const forms::Slot& slot = found.slot(i);
    Mentions own;
    if (!takes_several(slot)) {
      if (values[i].size() == count && has_own) own = values[i];
    } else if (!slot.group) {
      for (const Mentions& run : runs_of(values[i], count)) own.push_back(run[0]);
    }
    Mentions& best = takes_several(slot) ? runs : leaders;
    if (!own.empty() && (best.empty() || own[0]->words.begin < best[0]->words.begin)) best = own;
  }
  return leaders.empty() ? runs : leaders;
}

// For each call, the values of each slot.
std::vector<Shares> parted(const Findings& found, const Shares& used, const Mentions& leaders) {
  const std::vector<std::size_t> starts = starts_of(leaders, found);
  std::vector<Shares> by_call(starts.size());
  for (std::size_t i = 0; i < used.size(); ++i) {
    const forms::Slot& slot = found.slot(i);
    const bool has_runs = slot.is_list && starts.size() > 1 && slot.options.empty();
    Shares shares = has_runs ? runs_of(used[i], starts.size()) : Shares{};
    const bool serves_all = slot.required || stand_apart(used[i], leaders, found.input.words);
    if (shares.empty()) shares = share_out(used[i], starts, takes_several(slot), serves_all);
    for (std::size_t call = 0; call < starts.size(); ++call) by_call[call].push_back(shares[call]);
  }
  return by_call;
}

// "Ohio and Iowa in both 2008 and 2012" asks for every pair, as do two series of different lengths.
// Empty if the values are not like that.
std::vector<Shares> crossed(const Findings& found, const Shares& used) {
  std::vector<std::size_t> sets;
  for (std::size_t i = 0; i < used.size(); ++i) {
    if (used[i].size() < 2 || takes_several(found.slot(i))) continue;
    if (!is_series(used[i], found.input.words)) return {};
    sets.push_back(i);
  }
  if (sets.size() != 2) return {};
  std::ranges::stable_sort(sets, {}, [&](std::size_t slot) { return used[slot][0]->words.begin; });
  const Mentions &outer = used[sets[0]], &inner = used[sets[1]];
  const Range between{outer.back()->words.end, inner[0]->words.begin};
  if (outer.size() == inner.size() && !english::distributes(found.input.words, between)) return {};
  require_few(outer.size() * inner.size(), found);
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

// Where a slot takes one value and the text means all its options, each gets a call.
void spread(Filling call, const Findings& found, std::vector<Filling>& calls) {
  const auto every = std::ranges::find_if(call.picks, [&](const forms::Pick& pick) {
    const forms::Slot& slot = found.form.slots[pick.slot];
    return pick.value.json.is_array() &&
           std::ranges::find(slot.options, pick.value.json, &forms::SlotOption::value) ==
               slot.options.end();
  });
  if (every == call.picks.end()) {
    calls.push_back(std::move(call));
    return require_few(calls.size(), found);
  }
  for (const Json& option : Json(std::move(every->value.json))) {
    every->value.json = option;
    spread(call, found, calls);
  }
}

std::vector<std::size_t> counts_to_try(const Findings& found) {
  std::vector<std::size_t> counts{1};
  for (std::size_t i = 0; i < found.slots.size(); ++i) {
    const std::size_t most = std::min(found.slots[i].best_first.size(), kEveryCountUpTo);
    for (std::size_t count = 2; count <= most; ++count) counts.push_back(count);
    if (takes_several(found.slot(i))) continue;
    for (const float bar : {2.0F, 0.0F, -2.0F}) {
      counts.push_back(std::max<std::size_t>(best_of(found.slots[i], SIZE_MAX, bar).size(), 1));
    }
  }
  std::ranges::sort(counts);
  counts.erase(std::ranges::unique(counts).begin(), counts.end());
  return counts;
}

}  // namespace

Filling fill_once(const Findings& found) {
  const Shares values = likely_values(found);
  return Assembler(found).assemble(values, values);
}

Task<Fillings> fill_calls(const Findings& found) {
  const Shares lists = likely_values(found);

  // Each count is weighed by the head, and by how well the values fit that many calls.
  Arrangement chosen;
  Mentions leaders;
  Floats scores;
  float best = kNever;
  for (const std::size_t count : counts_to_try(found)) {
    Arrangement arrangement = co_await arrange(found, lists, count);
    Mentions own = count > 1 ? leaders_of(found, arrangement.values, count) : Mentions{};
    if (count > 1 && own.empty()) continue;
    scores.push_back(found.verdict.counts[std::min(count, kMaxCount) - 1] + arrangement.score -
                     found.tuning.call_cost * static_cast<float>(count));
    if (count > 1 && scores.back() <= best) continue;
    best = scores.back();
    chosen = std::move(arrangement);
    leaders = std::move(own);
  }

  const Shares& used = chosen.values;
  std::vector<Shares> by_call = crossed(found, used);
  if (by_call.empty()) by_call = parted(found, used, leaders);
  Fillings fillings{{}, best};
  for (const Shares& own : by_call) {
    Filling call = Assembler(found).assemble(own, used, chosen.agreement);
    call.probability *= chosen.probability * std::exp(best - kernels::log_sum_exp(scores));
    spread(std::move(call), found, fillings.calls);
    co_await Pause{};
  }
  co_return fillings;
}

}  // namespace offhand::pointer
