#include "calls/pointer/proposals.h"

#include <algorithm>
#include <set>

#include "calls/pointer/field_names.h"
#include "english/fields.h"
#include "layout/blocks.h"

namespace offhand::pointer {
namespace {

// Log-odds.
constexpr float kFormatBonus = 4;  // For a text's only match. It is less where many things match.
constexpr float kNamedFormat = 2;
constexpr float kLongValue = 2, kLikelyPassage = 0.5F;
constexpr float kTick = 2;
constexpr float kOnlyDate = 3;
constexpr float kPlausibleReply = -1, kHistoryCost = 3;

constexpr std::size_t kMostChunks = 8;       // As in an IBAN with its spaces.
constexpr std::size_t kLongestMatch = 2048;  // In bytes.
constexpr std::size_t kLongestLabelBytes = 64;
constexpr std::size_t kLongValueWords = 40;

// The stretches between spaces and the signs that set a value off, less closing punctuation.
std::vector<Range> chunks_of(std::string_view text) {
  constexpr std::string_view kBreaks = " \t\r\n<>[]()\",;|";
  std::vector<Range> chunks;
  for (std::size_t at = text.find_first_not_of(kBreaks); at != text.npos;) {
    std::size_t end = std::min(text.find_first_of(kBreaks, at), text.size());
    // An address may have brackets of its own, as in "Mercury_(planet)".
    if (text.substr(end, 1) == "(" && text.substr(at, end - at).find("://") != text.npos) {
      const std::size_t close = text.find_first_of(kBreaks, end + 1);
      if (close != text.npos && text[close] == ')')
        end = std::min(text.find_first_of(kBreaks, close + 1), text.size());
    }
    const std::string_view chunk = text.substr(at, end - at);
    const std::size_t kept = chunk.find_last_not_of(".!?:'*`") + 1;
    if (kept > 0) chunks.push_back({at + chunk.find_first_not_of("'*`"), at + kept});
    at = text.find_first_not_of(kBreaks, end);
  }
  return chunks;
}

// The longest from each chunk on, which may start after a label such as "mailto:" or "#".
std::vector<forms::Value> matches_of(const forms::Slot& slot, std::string_view text) {
  const std::vector<Range> chunks = chunks_of(text);
  std::vector<forms::Value> matches;
  for (std::size_t first = 0; first < chunks.size(); ++first) {
    const Range chunk = chunks[first];
    if (!matches.empty() && chunk.begin < matches.back().end) continue;
    const std::size_t label = layout::slice(text, chunk).find_first_of(":#=") + 1;
    std::optional<forms::Value> best;
    for (std::size_t last = first; last < std::min(chunks.size(), first + kMostChunks); ++last) {
      const Range bytes{chunk.begin, chunks[last].end};
      if (bytes.size() > kLongestMatch || layout::slice(text, bytes).find('\n') != text.npos) break;
      // To the standard, "email=al@example.com" is one address.
      const std::size_t begin = bytes.begin + (slot.format == "email" ? label : 0);
      auto value = forms::text_value(slot, text, begin, bytes.end);
      if (!value && label > 0)
        value = forms::text_value(slot, text, bytes.begin + label, bytes.end);
      if (value) best = std::move(value);
    }
    // To the standard, "Note:this" is a URI.
    const bool is_uri = slot.format == "uri";
    if (best &&
        (!is_uri || layout::slice(text, {best->begin, best->end}).find("://") != text.npos)) {
      matches.push_back(std::move(*best));
    }
  }
  return matches;
}

// Its key says no more than its format does, so any match is the one that is meant.
bool names_only_format(const forms::Slot& slot) {
  const Words key = english::key_words(slot.name);
  const bool is_nested = slot.name.find('.') != slot.name.npos;
  for (std::size_t i = 0; i < key.size(); ++i) {
    if (!key.is(i,
                "e|mail|email|emails|address|addresses|url|urls|uri|link|links|website|uuid|id|"
                "ip|ips|value|contact")) {
      return false;
    }
  }
  return !is_nested && english::index_in("email uri uuid ipv4 ipv6", slot.format) >= 0;
}

void add_matches(const forms::Slot& slot, const Input& input, std::vector<Proposed>& proposals) {
  // A format that the grammar does not know, or a loose pattern, proposes nothing.
  if (slot.format.empty() || slot.validator->accepts(Json("some words"), slot.place)) return;
  std::vector<forms::Value> matches = matches_of(slot, input.said.text);
  std::set<std::string> distinct;
  for (const forms::Value& match : matches) distinct.insert(match.json.dump());
  const float bonus = std::max(0.0F, kFormatBonus - std::log2(static_cast<float>(distinct.size())));
  const bool is_meant = names_only_format(slot) && (distinct.size() == 1 || slot.is_list);
  for (forms::Value& match : matches) {
    proposals.push_back({std::move(match), bonus, is_meant ? kNamedFormat : kNever});
  }
}

void add_long_values(const forms::Slot& slot, const Input& input,
                     std::vector<Proposed>& proposals) {
  if (slot.is_list || slot.group) return;
  for (const auto& [key, bytes] : input.keyed) {
    if (input.words.covering(bytes).size() < kLongValueWords) continue;
    if (likeness_of(layout::slice(input.said.text, key), slot) != Likeness::same) continue;
    if (auto value = forms::text_value(slot, input.said.text, bytes.begin, bytes.end)) {
      proposals.push_back({std::move(*value), kLongValue, kLongValue, 1});
      return;
    }
  }
  // With no key it is a run of long paragraphs.
  std::vector<Range> runs;
  bool is_open = false;
  for (const Range block : layout::find_blocks(input.said.text)) {
    const bool is_long = input.words.covering(block).size() >= kLongValueWords / (is_open ? 4 : 1);
    if (is_long) (is_open ? runs.back() : runs.emplace_back(block)).end = block.end;
    is_open = is_long;
  }
  const Words key = english::key_words(slot.name);
  const bool is_meant = runs.size() == 1 && key.is(key.size() - 1, "body|message|content|text");
  for (const Range run : runs) {
    if (auto value = forms::text_value(slot, input.said.text, run.begin, run.end)) {
      proposals.push_back(
          {std::move(*value), 0, is_meant ? kLikelyPassage : kNever, kLongValueWords});
    }
  }
}

}  // namespace

std::vector<Proposed> proposals_for(const forms::Slot& slot, const Input& input) {
  std::vector<Proposed> proposals;
  add_matches(slot, input, proposals);
  add_long_values(slot, input, proposals);
  return proposals;
}

void favour_only_date(std::vector<Mention>& mentions, const forms::Slot& slot, const Input& input) {
  if (!slot.required || slot.group || slot.kind < forms::SlotKind::date) return;
  // Its readings overlap, as those of a day, its time and both do.
  const std::vector<english::When>& dates = input.readings.dates;
  std::size_t end = dates.empty() ? 0 : dates[0].end;
  for (const english::When& each : dates) {
    if (each.begin > end) return;
    end = std::max<std::size_t>(end, each.end);
  }
  for (Mention& mention : mentions)
    mention.score += mention.kind == Mention::Kind::value ? kOnlyDate : 0;
}

void favour_keyed(std::vector<Mention>& mentions, const forms::Slot& slot, const Input& input,
                  float bonus) {
  // The key of a nested field, such as "name", does not say whose it is.
  if (slot.is_list || slot.name.find('.') != slot.name.npos) return;
  for (Mention& mention : mentions) {
    const std::size_t start =
        mention.value.begin - std::min(mention.value.begin, kLongestLabelBytes);
    std::string_view key = layout::slice(input.said.text, {start, mention.value.begin});
    const std::size_t edge = key.substr(0, key.find_last_not_of(" \t$") + 1).find_last_of("\n\t");
    if (edge == key.npos && start > 0) continue;
    key.remove_prefix(edge + 1);
    if (mention.kind == Mention::Kind::value && likeness_of(key, slot) == Likeness::same)
      mention.score += bonus;
  }
}

void apply_boxes(Floats& evidence, const forms::Slot& slot, const Json& option,
                 std::span<const Range> named, const Input& input) {
  for (const auto& [bytes, words, is_ticked] : input.boxes) {
    const Range label = input.words.covering(bytes);
    bool supports = is_ticked;
    if (option.is_boolean()) {
      // Any further word may turn its meaning, which is the model's to judge.
      if (likeness_of(layout::slice(input.said.text, words), slot) != Likeness::same) continue;
      supports = is_ticked == option.get<bool>();
      if (supports) evidence[label.begin] = std::max(evidence[label.begin], 0.0F);
    }
    for (std::size_t word = label.begin; word < label.end; ++word) {
      evidence[word] = supports ? evidence[word] + kTick : kNever;
    }
  }
  const auto is_unticked = [&](Range place) { return evidence[place.begin] <= kNever; };
  if (!option.is_boolean() && !named.empty() && std::ranges::all_of(named, is_unticked)) {
    std::ranges::fill(evidence, kNever);
  }
}

void prefer_reply(std::vector<Mention>& mentions, const Input& input) {
  const auto is_quoted = [&](const Mention& mention) {
    const auto after =
        std::ranges::upper_bound(input.history, mention.value.begin, {}, &Range::end);
    return after != input.history.end() && after->holds(mention.value.begin);
  };
  const auto is_reply = [&](const Mention& each) {
    return each.score > kPlausibleReply && !is_quoted(each);
  };
  if (std::ranges::none_of(mentions, is_reply)) return;
  for (Mention& mention : mentions) mention.score -= is_quoted(mention) ? kHistoryCost : 0;
}

}  // namespace offhand::pointer
