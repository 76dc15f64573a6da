#include "calls/pointer/mentions.h"

#include <algorithm>

#include "calls/pointer/logits.h"
#include "english/commands.h"

namespace offhand::pointer {
namespace {

constexpr float kFloor = -7;  // A span that scores less is never chosen.
constexpr std::size_t kLongestValue = 256;
constexpr std::size_t kMostSpans = 2000;
// The network may mark a word or two more or less than a reader of numbers or dates does.
constexpr std::size_t kSlack = 2;
constexpr float kSlackCost = 1;
// Where two tokenizers cannot tell "Paris" from "Paris.", the sign is left out.
constexpr float kEdgeSignCost = 0.3F;
// Training leans toward "the text does not say". These undo as much of that as held-out rows ask.
constexpr float kSpanBoldness = 1.4F;
constexpr float kOptionBoldness = 0.9F;
constexpr float kNamedBonus = 1.5F;  // For an option that the text names outright.

void sort_best_first(std::vector<Mention>& mentions) {
  std::ranges::stable_sort(mentions, std::greater(), &Mention::score);
}

float span_score(const Track& track, std::size_t first, std::size_t last) {
  return track.words[first].opening + track.words[last].closing;
}

Mention mention_at(const Track& track, Range words, float score) {
  return {words, {}, score, kNever, track.words[words.begin].shared > 0};
}

bool is_balanced(std::string_view text) {
  const auto count = [&](char sign) { return std::ranges::count(text, sign); };
  return count('(') == count(')') && count('[') == count(']') && count('"') % 2 == 0;
}

std::vector<Mention> copied_spans(const forms::Slot& slot, const Track& track, const Words& words) {
  std::vector<Mention> spans;
  for (std::size_t first = 0; first < words.size(); ++first) {
    for (std::size_t last = first; last < std::min(words.size(), first + kLongestValue); ++last) {
      float score = span_score(track, first, last);
      if (!(score > kFloor)) continue;
      const Range span{first, last + 1};
      if (words.is(first, "'|\"|,|:")) score -= kEdgeSignCost;
      if (words.is(last, "'|\"|,|:|.|?|!|;|$|-|/")) score -= kEdgeSignCost;
      if (!is_balanced(words.text_of(span))) score -= 4 * kEdgeSignCost;
      spans.push_back(mention_at(track, span, score));
      if (spans.size() < 2 * kMostSpans) continue;
      sort_best_first(spans);
      spans.resize(kMostSpans);
    }
  }
  std::vector<Mention> valid;
  for (Mention& span : spans) {
    const Range bytes = words.bytes_of(span.words);
    auto value = forms::text_value(slot, words.text(), bytes.begin, bytes.end);
    if (!value) continue;
    span.value = std::move(*value);
    valid.push_back(std::move(span));
  }
  return valid;
}

std::vector<Mention> read_values(const forms::Slot& slot, const Track& track, const Input& input) {
  const auto distance = [](std::size_t a, std::size_t b) { return a > b ? a - b : b - a; };
  std::vector<Mention> mentions;
  for (forms::Value& value : forms::candidates(slot, input.readings)) {
    const Range span = input.words.covering({value.begin, value.end});
    const std::size_t limit = std::min(input.words.size(), span.end + kSlack);
    float best = kNever;
    for (std::size_t first = span.begin - std::min(span.begin, kSlack); first < span.end; ++first) {
      for (std::size_t last = std::max(first, span.begin); last < limit; ++last) {
        // Words that it marked beyond the reading may be another value, so they cost more.
        const std::size_t beyond = (first < span.begin ? 1 : 0) + (last >= span.end ? 1 : 0);
        const std::size_t off = distance(first, span.begin) + distance(last + 1, span.end);
        const auto cost = static_cast<float>(std::min(off, kSlack) + beyond);
        best = std::max(best, span_score(track, first, last) - kSlackCost * cost);
      }
    }
    if (best > kFloor)
      mentions.emplace_back(mention_at(track, span, best)).value = std::move(value);
  }
  return mentions;
}

// Each becomes a mention unless a better one overlaps it, whose rival it then is.
std::vector<Mention> without_overlaps(std::vector<Mention> spans) {
  sort_best_first(spans);
  std::vector<Mention> kept;
  for (Mention& span : spans) {
    const auto better = std::ranges::find_if(
        kept, [&](const Mention& other) { return other.words.overlaps(span.words); });
    if (better == kept.end()) {
      kept.push_back(std::move(span));
    } else if (better->value.json != span.value.json) {
      better->rivals = log_add(better->rivals, span.score);
    }
  }
  return kept;
}

// Whether the option's own words start at this word.
bool names(const Words& words, std::size_t first, const Words& label) {
  if (label.size() == 0 || first + label.size() > words.size()) return false;
  for (std::size_t i = 0; i < label.size(); ++i) {
    if (words[first + i] != label[i]) return false;
  }
  return true;
}

// Each option once in each clause that gives evidence for it, at the word that gives most.
std::vector<Mention> chosen_options(const forms::Slot& slot, const Track* tracks,
                                    const Input& input) {
  std::vector<Mention> mentions;
  for (std::size_t option = 0; option < slot.options.size(); ++option) {
    Track track = tracks[option];
    const Json& value = slot.options[option].value;
    const Words label(english::words_of(slot.options[option].label), Words::Split::spans);
    bool is_named = false;
    for (std::size_t word = 0; word < input.words.size(); ++word) {
      const bool switches =
          value.is_boolean() && english::switches(input.words, word, value.get<bool>());
      if (!switches && !names(input.words, word, label)) continue;
      track.words[word].evidence += kNamedBonus;
      is_named = true;
    }
    if (is_named) track.evidence += kNamedBonus;
    std::vector<Mention> own;
    for (const Range clause : input.clauses) {
      std::size_t peak = clause.begin;
      float sum = kNever;
      for (std::size_t word = clause.begin; word < clause.end; ++word) {
        sum = log_add(sum, track.words[word].evidence);
        if (track.words[word].evidence > track.words[peak].evidence) peak = word;
      }
      own.push_back(mention_at(track, {peak, peak + 1}, sum));
    }
    sort_best_first(own);
    own[0].score = track.evidence;
    // A list has each option once.
    own.resize(slot.is_list ? 1 : own.size());
    for (Mention& mention : own) {
      const Range bytes = input.words.bytes_of(mention.words);
      mention.value = {bytes.begin, bytes.end, slot.options[option].value};
      mention.score = std::min(mention.score, track.evidence);
      if (mention.score > kFloor) mentions.push_back(std::move(mention));
    }
  }
  if (!slot.is_list) return without_overlaps(std::move(mentions));
  sort_best_first(mentions);
  return mentions;
}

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
void set_prices(std::vector<Claim>& claims) {
  Floats demand(claims.size());
  for (std::size_t i = 0; i < claims.size(); ++i) {
    const std::size_t end = claims[i].mention->words.end;
    for (std::size_t j = i + 1; j < claims.size() && claims[j].mention->words.begin < end; ++j) {
      demand[i] = log_add(demand[i], claims[j].need);
      demand[j] = log_add(demand[j], claims[i].need);
    }
    claims[i].price = kExclusion * demand[i];
  }
}

// Lowers each mention's score by how much other slots need its words. A slot needs them less if it
// has other good values for all its `calls`. This is belief propagation over a matching of slots to
// words.
void settle_claims(const forms::Form& form, std::vector<SlotMentions>& found, std::size_t calls) {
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
    set_prices(claims);
  }
  for (const Claim& claim : claims) {
    claim.mention->score -= claim.price;
    claim.mention->rivals -= claim.price;
  }
}

}  // namespace

std::vector<SlotMentions> find_mentions(const Subject& subject, const Evidence& evidence,
                                        const Input& input) {
  std::vector<SlotMentions> found;
  const Track* track = evidence.tracks.data() + 1;
  for (const std::size_t index : subject.slots) {
    const forms::Slot& slot = subject.form->slots[index];
    if (slot.kind == forms::SlotKind::options) {
      found.push_back({index, chosen_options(slot, track, input)});
      track += slot.options.size();
    } else {
      const bool is_text = slot.kind == forms::SlotKind::text;
      found.push_back({index, without_overlaps(is_text ? copied_spans(slot, *track, input.words)
                                                       : read_values(slot, *track, input))});
      ++track;
    }
  }
  for (SlotMentions& each : found) {
    const bool is_option = subject.form->slots[each.slot].kind == forms::SlotKind::options;
    const float boldness = is_option ? kOptionBoldness : kSpanBoldness;
    for (Mention& mention : each.best_first) {
      mention.score += boldness;
      mention.rivals += boldness;
      mention.alone = mention.score;
    }
  }
  const auto& counts = evidence.verdict.counts;
  const std::size_t calls = 1 + (std::ranges::max_element(counts) - counts.begin());
  settle_claims(*subject.form, found, subject.purpose == Purpose::tool ? calls : 1);
  for (SlotMentions& each : found) sort_best_first(each.best_first);
  return found;
}

}  // namespace offhand::pointer
