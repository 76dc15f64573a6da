#include "calls/pointer/mentions.h"

#include <algorithm>

#include "calls/pointer/logits.h"
#include "calls/pointer/matching.h"
#include "calls/pointer/proposals.h"
#include "english/commands.h"
#include "kernels/vector_ops.h"

namespace offhand::pointer {
namespace {

constexpr float kFloor = -7;  // A span that scores less is never chosen.
// In words. Of the spans that start at one word and are longer, only the best is tried.
constexpr std::size_t kUsualValue = 64;
constexpr std::size_t kMostSpans = 2000;
// The network may mark a word or two more or less than a reader of numbers or dates does.
constexpr std::size_t kSlack = 2;
constexpr float kSlackCost = 1;
constexpr float kPartRead = 0.3F;  // The certainty of a reading that leaves out words of its value.
constexpr float kUnread = -0.4F;
// Where two tokenizers cannot tell "Paris" from "Paris.", the sign is left out.
constexpr float kEdgeSignCost = 0.3F;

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
  std::vector<std::size_t> best_last(words.size() + 1, words.size() - 1);  // From each word on.
  for (std::size_t word = words.size(); word-- > 0;) {
    const bool is_better = track.words[word].closing >= track.words[best_last[word + 1]].closing;
    best_last[word] = is_better ? word : best_last[word + 1];
  }
  std::vector<Mention> spans;
  for (std::size_t first = 0; first < words.size(); ++first) {
    for (std::size_t next = first; next < std::min(words.size(), first + kUsualValue + 1); ++next) {
      const std::size_t last = next < first + kUsualValue ? next : best_last[next];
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

// The best score of a span that is about the same words as a reading.
float reading_score(const Track& track, Range span) {
  const auto distance = [](std::size_t a, std::size_t b) { return a > b ? a - b : b - a; };
  const std::size_t limit = std::min(track.words.size(), span.end + kSlack);
  float best = kNever;
  const auto offer = [&](std::size_t first, std::size_t last) {
    // Words that it marked beyond the reading may be another value, so they cost more.
    const std::size_t beyond = (first < span.begin ? 1 : 0) + (last >= span.end ? 1 : 0);
    const std::size_t off = distance(first, span.begin) + distance(last + 1, span.end);
    const auto cost = static_cast<float>(std::min(off, kSlack) + beyond);
    best = std::max(best, span_score(track, first, last) - kSlackCost * cost);
  };
  // Starts from this word on all cost the same, so only the best of them is tried.
  const std::size_t inner = span.begin + kSlack;
  for (std::size_t last = span.begin, best_inner = inner; last < limit; ++last) {
    const std::size_t starts_end = std::min(last + 1, span.end);
    for (std::size_t first = span.begin - std::min(span.begin, kSlack);
         first < std::min(inner, starts_end); ++first) {
      offer(first, last);
    }
    if (starts_end <= inner) continue;
    if (track.words[starts_end - 1].opening > track.words[best_inner].opening)
      best_inner = starts_end - 1;
    offer(best_inner, last);
  }
  return best;
}

Mention best_span(const Track& track) {
  Mention best{{}, {}, kNever};
  for (std::size_t first = 0, last = 0; last < track.words.size(); ++last) {
    if (track.words[last].opening > track.words[first].opening) first = last;
    const float score = span_score(track, first, last);
    if (score > best.score) best = mention_at(track, {first, last + 1}, score);
  }
  return best;
}

// Whether the words that the model points at say more than the reading does. Around a number that
// is another figure, since its unit may be any word.
bool reads_part(const forms::Slot& slot, Range reading, Range pointed, const Words& words) {
  for (std::size_t word = pointed.begin; word < pointed.end; ++word) {
    const bool is_telling = !slot.layout.empty() && slot.kind >= forms::SlotKind::date &&
                            words.is_letters(word) &&
                            !words.is(word,
                                      "on|at|the|by|in|for|from|of|to|until|till|around|"
                                      "about|is|this|a|sharp|starting|due");
    if (!reading.holds(word) && (words.is_digits(word) || is_telling)) return true;
  }
  return false;
}

std::vector<Mention> read_values(const forms::Slot& slot, const Track& track, const Input& input,
                                 float boldness) {
  std::vector<Mention> mentions;
  for (forms::Value& value : forms::candidates(slot, input.readings)) {
    const Range span = input.words.covering({value.begin, value.end});
    if (const float score = reading_score(track, span); score > kFloor)
      mentions.emplace_back(mention_at(track, span, score)).value = std::move(value);
  }
  const Mention pointed = best_span(track);
  const auto covers = [&](const Mention& each) {
    return each.words.overlaps(pointed.words) &&
           !reads_part(slot, each.words, pointed.words, input.words);
  };
  if (pointed.score + boldness < 0 || std::ranges::any_of(mentions, covers)) return mentions;
  // No rule reads all of the likeliest value, so that counts against whatever is read.
  for (Mention& mention : mentions) {
    const float lead =
        pointed.score - span_score(track, mention.words.begin, mention.words.end - 1);
    const bool is_rival = mention.words.overlaps(pointed.words) || !(slot.is_list || slot.group);
    if (is_rival) mention.value.certainty *= std::max(kPartRead, 2 * sigmoid(-lead));
  }
  const auto is_there = [&](const Mention& each) { return each.words.overlaps(pointed.words); };
  if (std::ranges::none_of(mentions, is_there)) {
    // Too faint to be chosen over nothing, but it costs a record that lacks the value its
    // confidence.
    mentions.push_back(pointed);
    mentions.back().score = std::min(pointed.score + boldness, kUnread) - boldness;
    mentions.back().kind = Mention::Kind::unfit;
  }
  return mentions;
}

// The numbers that it points at and the slot does not take, such as one out of bounds.
std::vector<Mention> refused_numbers(const Track& track, const std::vector<Mention>& valid,
                                     const Input& input) {
  std::vector<Mention> refused;
  for (const english::Number& number : input.readings.numbers) {
    const Range span = input.words.covering({number.begin, number.end});
    const auto is_here = [&](const Mention& other) {
      return other.kind == Mention::Kind::value && other.words.overlaps(span);
    };
    if (const float score = reading_score(track, span);
        score > 0 && std::ranges::none_of(valid, is_here)) {
      refused.push_back(mention_at(track, span, score));
    }
  }
  return refused;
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

// Once in each clause that gives evidence, at the word that gives most. The best has it all.
std::vector<Mention> by_clause(const Floats& evidence, const Track& track, const Json& value,
                               const Input& input, std::optional<float> total = {}) {
  std::vector<Mention> mentions;
  for (const Range clause : input.clauses) {
    const std::span own = std::span(evidence).subspan(clause.begin, clause.size());
    const std::size_t peak = clause.begin + (std::ranges::max_element(own) - own.begin());
    mentions.emplace_back(mention_at(track, {peak, peak + 1}, kernels::log_sum_exp(own))).value = {
        input.words.begin(peak), input.words.end(peak), value};
  }
  sort_best_first(mentions);
  mentions[0].score = total.value_or(kernels::log_sum_exp(evidence));
  for (Mention& mention : mentions) mention.score = std::min(mention.score, mentions[0].score);
  std::erase_if(mentions, [](const Mention& mention) { return !(mention.score > kFloor); });
  return mentions;
}

// For each word, the mean of one score over a slot's tracks.
Floats votes(std::span<const Track> tracks, float WordScores::* score) {
  Floats mean(tracks[0].words.size());
  for (const Track& track : tracks) {
    for (std::size_t word = 0; word < mean.size(); ++word) {
      mean[word] += track.words[word].*score / static_cast<float>(tracks.size());
    }
  }
  return mean;
}

class SlotFinder {
 public:
  // A slot of options has a track for each.
  SlotFinder(const forms::Slot& slot, std::span<const Track> tracks, const Input& input,
             const Tuning& tuning)
      : slot_(slot), tracks_(tracks), input_(input), tuning_(tuning) {}

  // A record only leaves out what cannot fill it, and has no calls to spread options over.
  std::vector<Mention> find(bool is_record) {
    const bool has_options = slot_.kind == forms::SlotKind::options;
    if (has_options) {
      for (std::size_t option = 0; option < tracks_.size(); ++option) add_option(option, is_record);
    } else if (slot_.kind == forms::SlotKind::text) {
      add(copied_spans(slot_, tracks_[0], input_.words), tuning_.span_boldness);
      if (is_record) add_proposals();
    } else {
      add(read_values(slot_, tracks_[0], input_, tuning_.span_boldness), tuning_.span_boldness);
      if (is_record) favour_only_date(found_, slot_, input_);
    }
    if (!is_record) add_unfit();
    if (!is_record && has_options) add_every();
    if (!has_options || !slot_.is_list) found_ = without_overlaps(std::move(found_));
    if (is_record && !has_options) favour_keyed(found_, slot_, input_, tuning_.keyed_bonus);
    if (is_record && !slot_.is_list && !slot_.group) prefer_reply(found_, input_);
    for (Mention& mention : found_) mention.alone = mention.score;
    return std::move(found_);
  }

 private:
  void add(std::vector<Mention> mentions, float boldness,
           Mention::Kind kind = Mention::Kind::value) {
    for (Mention& mention : mentions) {
      mention.score += boldness + (slot_.required ? tuning_.required_boldness : 0);
      mention.kind = std::max(mention.kind, kind);
      found_.push_back(std::move(mention));
    }
  }

  void add_proposals() {
    for (Proposed& each : proposals_for(slot_, input_)) {
      const Range span = input_.words.covering({each.value.begin, each.value.end});
      float score = reading_score(tracks_[0], span) + tuning_.span_boldness + each.bonus;
      for (const Mention& part : found_) {
        if (part.words.size() < each.telling_part || !span.holds(part.words.begin)) continue;
        score = std::max(score, part.score + each.bonus);
      }
      score = std::max(score, each.least);
      if (score > kFloor)
        found_.emplace_back(mention_at(tracks_[0], span, score)).value = std::move(each.value);
    }
  }

  void add_option(std::size_t option, bool is_record) {
    Floats evidence = votes(tracks_.subspan(option, 1), &WordScores::evidence);
    const Json& value = slot_.options[option].value;
    const std::vector<Range> named = places_naming(slot_.options[option], input_.words);
    float bonus = 0;
    for (std::size_t word = 0; word < evidence.size(); ++word) {
      const bool switches = !tuning_.is_on_reader && value.is_boolean() &&
                            english::switches(input_.words, word, value.get<bool>());
      if (!switches && !std::ranges::binary_search(named, word, {}, &Range::begin)) continue;
      bonus = tuning_.named_bonus;
      evidence[word] += bonus;
    }
    const bool has_boxes = is_record && !input_.boxes.empty();
    if (has_boxes) apply_boxes(evidence, slot_, value, named, input_);
    std::optional<float> total;
    if (!tuning_.is_on_reader && !has_boxes) total = tracks_[option].evidence + bonus;
    add(by_clause(evidence, tracks_[option], value, input_, total), tuning_.option_boldness);
  }

  void add_unfit() {
    if (slot_.kind == forms::SlotKind::integer || slot_.kind == forms::SlotKind::number) {
      add(refused_numbers(tracks_[0], found_, input_), 0, Mention::Kind::unfit);
    }
    add(by_clause(votes(tracks_, &WordScores::unfit), tracks_[0], nullptr, input_),
        tuning_.unfit_boldness, Mention::Kind::unfit);
  }

  void add_every() {
    Json kept = Json::array();
    for (std::size_t option = 0; option < tracks_.size(); ++option) {
      if (kernels::log_sum_exp(votes(tracks_.subspan(option, 1), &WordScores::excepted)) < 0) {
        kept.push_back(slot_.options[option].value);
      }
    }
    if (kept.empty() || kept[0].is_boolean()) return;
    add(by_clause(votes(tracks_, &WordScores::every), tracks_[0], kept, input_),
        tuning_.option_boldness, Mention::Kind::every);
  }

  const forms::Slot& slot_;
  std::span<const Track> tracks_;
  const Input& input_;
  const Tuning& tuning_;
  std::vector<Mention> found_;
};

}  // namespace

std::vector<Range> places_naming(const forms::SlotOption& option, const Words& words) {
  const std::string text = english::words_of(option.label);
  const Words label(text, Words::Split::spans);
  std::vector<Range> places;
  for (std::size_t first = 0; label.size() > 0 && first + label.size() <= words.size(); ++first) {
    std::size_t same = 0;
    while (same < label.size() && words[first + same] == label[same]) ++same;
    if (same == label.size()) places.push_back({first, first + same});
  }
  return places;
}

Task<Findings> find_mentions(const Subject& subject, const Evidence& evidence, const Input& input,
                             const Tuning& tuning) {
  Findings found{*subject.form, input, tuning, evidence.verdict};
  std::span tracks(evidence.tracks);
  found.boundaries = votes(tracks.first(1), &WordScores::boundary);
  tracks = tracks.subspan(1);
  for (const std::size_t index : subject.slots) {
    const forms::Slot& slot = subject.form->slots[index];
    const std::size_t count = std::max<std::size_t>(slot.options.size(), 1);
    SlotFinder finder(slot, tracks.first(count), input, tuning);
    found.slots.push_back({index, finder.find(subject.purpose == Purpose::record)});
    tracks = tracks.subspan(count);
    co_await Pause{};
  }
  const auto& counts = evidence.verdict.counts;
  const std::size_t calls = 1 + (std::ranges::max_element(counts) - counts.begin());
  co_await settle_claims(*subject.form, found.slots,
                         subject.purpose == Purpose::record ? 1 : calls);
  for (SlotMentions& each : found.slots) sort_best_first(each.best_first);
  co_return found;
}

}  // namespace offhand::pointer
