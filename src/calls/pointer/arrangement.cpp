// A beam search over the slots, each of which takes no value, one for all calls, or one for each.
#include "calls/pointer/arrangement.h"

#include <algorithm>
#include <cmath>

namespace offhand::pointer {
namespace {

constexpr std::size_t kBeam = 32;
constexpr std::size_t kMostRivals = 8;  // A slot tries every subset of this many mentions.

// Log-odds, chosen on requests that were held out of training.
constexpr float kFaintest = -3.5F;
constexpr float kLacking = -3;           // For a required slot that several calls all leave empty.
constexpr float kReadingBonus = 0.5F;    // A request seldom states a number or a date for nothing.
constexpr float kSharingCost = 1;        // For going against the head on whether a value is shared.
constexpr float kGapCost = 2;            // For several values, but fewer than there are calls.
constexpr float kFurtherOptionCost = 1;  // An option finds some evidence in most clauses.
constexpr float kEchoBonus = 0.7F;
constexpr float kSeriesBonus = 2;
constexpr float kOverlapCost = 7;
constexpr float kParallelBonus = 1;
constexpr float kTangleCost = 3;
constexpr float kSequenceBonus = 1.5F;

struct Choice {
  Mentions values;
  float score = 0;
  const forms::Slot* slot = nullptr;
  bool is_listed = false;
};

struct Path {
  std::vector<const Choice*> choices;
  std::vector<const Choice*> said;  // Those that have values. No other bears on another slot.
  float score = 0;
};

bool is_option(const forms::Slot& slot) {
  return slot.kind == forms::SlotKind::options;
}

float own_score(const forms::Slot& slot, const Mentions& values, const Words& words,
                std::size_t calls) {
  if (values.empty() && !slot.required) return 0;
  if (values.empty()) return calls > 1 ? kLacking : kRequiredBar;
  const bool is_read = !is_option(slot) && slot.kind != forms::SlotKind::text;
  float score = 0;
  for (std::size_t i = 0; i < values.size(); ++i) {
    const Mention& value = *values[i];
    score += value.alone + (is_read && value.kind == Mention::Kind::value ? kReadingBonus : 0);
    if (values.size() > 1 && value.is_shared) score -= kSharingCost;
    if (i == 0) continue;
    if (is_option(slot)) {
      score -= kFurtherOptionCost;
      continue;
    }
    score += kEchoBonus * english::echoes(values[i - 1]->words, value.words, words);
    if (english::are_in_series(values[i - 1]->words, value.words, words)) score += kSeriesBonus;
  }
  if (values.size() == calls) return score;
  if (values.size() > 1) return score - kGapCost;
  return values[0]->is_shared ? score : score - kSharingCost;
}

std::vector<Choice> choices_of(const forms::Slot& slot, const SlotMentions& found,
                               const Words& words, std::size_t calls) {
  Mentions best;
  for (const Mention& mention : found.best_first) {
    if (mention.alone > kFaintest) best.push_back(&mention);
  }
  std::ranges::stable_sort(best, std::greater(), &Mention::alone);
  std::vector<Choice> choices;
  const auto add = [&](Mentions values) {
    std::ranges::stable_sort(values, {}, [](const Mention* each) { return each->words.begin; });
    const float score = own_score(slot, values, words, calls);
    const bool is_listed = is_series(values, words);
    choices.push_back({std::move(values), score, &slot, is_listed});
  };
  const std::size_t rivals = std::min(best.size(), kMostRivals);
  for (std::size_t subset = 0; subset < 1U << rivals; ++subset) {
    Mentions values;
    for (std::size_t i = 0; i < rivals; ++i) {
      if ((subset >> i & 1) != 0) values.push_back(best[i]);
    }
    if (values.size() <= calls) add(std::move(values));
  }
  best.resize(std::min(best.size(), calls));
  if (best.size() > rivals) add(best);
  std::ranges::stable_sort(choices, std::greater(), &Choice::score);
  return choices;
}

// Two slots with a value for each call are said call by call, or else one after the other.
float order_score(const Choice& first, const Choice& second) {
  const Mentions &a = first.values, &b = second.values;
  const auto at = [](const Mention* mention) { return mention->words.begin; };
  if (at(a.back()) < at(b[0]) || at(b.back()) < at(a[0])) {
    return first.is_listed && second.is_listed ? 0 : -kTangleCost;
  }
  float score = 0;
  for (std::size_t i = 1; i < a.size(); ++i) {
    if (std::max(at(a[i - 1]), at(b[i - 1])) >= std::min(at(a[i]), at(b[i]))) return -kTangleCost;
    if ((at(a[i]) < at(b[i])) == (at(a[0]) < at(b[0]))) score += kParallelBonus;
  }
  return score;
}

// Neighbours of one kind are said in the schema's order, as in "4 by 6" or "from 1 to 9".
float sequence_score(Range earlier, Range later) {
  if (later.begin > earlier.end + 1 || earlier.begin > later.end + 1) return 0;
  return earlier.begin < later.begin ? kSequenceBonus : -kSequenceBonus;
}

// Words that name an option once do not give it to two slots, as from and to.
float twin_score(const Choice& a, const Choice& b) {
  float score = 0;
  for (const Mention* first : a.values) {
    for (const Mention* second : b.values) {
      const bool is_same = first->value.json.is_string() && first->value.json == second->value.json;
      if (is_same && first->words.overlaps(second->words)) score -= kOverlapCost;
    }
  }
  return score;
}

// The slot of `a` comes before that of `b`.
float pair_score(const Choice& a, const Choice& b, std::size_t calls) {
  if (is_option(*a.slot) && is_option(*b.slot)) return twin_score(a, b);
  // An option may rest on the words of another slot's value.
  if (is_option(*a.slot) || is_option(*b.slot) || a.values.empty()) return 0;
  const bool has_list = takes_several(*a.slot) || takes_several(*b.slot);
  float score = 0;
  for (const Mention* first : a.values) {
    for (const Mention* second : b.values) {
      if (!first->words.overlaps(second->words)) continue;
      // A list gives the words up, and loses what they were worth to it.
      score -= has_list ? (takes_several(*a.slot) ? first : second)->alone : kOverlapCost;
    }
  }
  if (has_list || a.values.size() != b.values.size()) return score;
  if (a.slot->kind == b.slot->kind) score += sequence_score(a.values[0]->words, b.values[0]->words);
  return calls > 1 && a.values.size() == calls ? score + order_score(a, b) : score;
}

// Takes from a list the words that a single-valued slot has won.
Mentions remainder(const Choice& list, const Path& path) {
  Mentions values = list.values;
  for (const Choice* other : path.said) {
    if (takes_several(*other->slot) || is_option(*other->slot)) continue;
    for (const Mention* won : other->values) {
      std::erase_if(values, [&](const Mention* own) { return own->words.overlaps(won->words); });
    }
  }
  return values;
}

// The best ways to go on from these paths with one more slot.
Task<std::vector<Path>> extended(const std::vector<Path>& paths, const std::vector<Choice>& choices,
                                 std::size_t calls) {
  std::vector<Path> best;
  for (const Path& path : paths) {
    for (const Choice& choice : choices) {
      float score = path.score + choice.score;
      for (const Choice* earlier : path.said) score += pair_score(*earlier, choice, calls);
      if (best.size() == kBeam && score <= best.back().score) continue;
      const auto worse = std::ranges::find_if(best, [&](const Path& p) { return p.score < score; });
      Path& longer = *best.insert(worse, {path.choices, path.said, score});
      longer.choices.push_back(&choice);
      if (!choice.values.empty()) longer.said.push_back(&choice);
      best.resize(std::min(best.size(), kBeam));
    }
    co_await Pause{};
  }
  co_return best;
}

void weigh_agreement(Arrangement& best, const std::vector<Path>& paths) {
  const auto same = [](const Mention* a, const Mention* b) {
    return a->value.json == b->value.json;
  };
  float total = 0;
  for (const Path& path : paths) total += std::exp(path.score - best.score);
  for (const Path& path : paths) {
    const float weight = std::exp(path.score - best.score) / total;
    bool agrees = true;
    for (std::size_t i = 0; i < path.choices.size(); ++i) {
      if (std::ranges::equal(path.choices[i]->values, paths[0].choices[i]->values, same)) {
        best.agreement[i] += weight;
      } else {
        agrees = false;
      }
    }
    if (agrees) best.probability += weight;
  }
}

}  // namespace

bool differ(const Mentions& values) {
  return std::ranges::any_of(
      values, [&](const Mention* other) { return other->value.json != values[0]->value.json; });
}

bool is_series(const Mentions& values, const Words& words) {
  for (std::size_t i = 1; i < values.size(); ++i) {
    if (!english::are_in_series(values[i - 1]->words, values[i]->words, words)) return false;
  }
  return values.size() > 1;
}

Task<Arrangement> arrange(const Findings& found, const std::vector<Mentions>& lists,
                          std::size_t calls) {
  std::vector<std::vector<Choice>> choices(found.slots.size());
  std::vector<Path> paths(1);
  for (std::size_t i = 0; i < found.slots.size(); ++i) {
    const forms::Slot& slot = found.slot(i);
    if (takes_several(slot)) {
      Choice& list = choices[i].emplace_back(Choice{lists[i], 0, &slot});
      for (const Mention* value : list.values) list.score += value->alone;
    } else {
      choices[i] = choices_of(slot, found.slots[i], found.input.words, calls);
    }
    paths = co_await extended(paths, choices[i], calls);
  }
  Arrangement arrangement{{}, paths[0].score, std::vector<float>(found.slots.size())};
  weigh_agreement(arrangement, paths);
  for (const Choice* choice : paths[0].choices) {
    const bool yields = takes_several(*choice->slot) && !is_option(*choice->slot);
    arrangement.values.push_back(yields ? remainder(*choice, paths[0]) : choice->values);
  }
  co_return arrangement;
}

}  // namespace offhand::pointer
