#include "calls/pointer/replies.h"

#include <algorithm>
#include <charconv>
#include <set>

#include "calls/pointer/logits.h"
#include "english/commands.h"

namespace offhand::pointer {
namespace {

// Having been asked for a value makes it far likelier that the text gives it.
constexpr float kAskedBonus = 2;
// A value that was not asked for may replace one that was given, so it must be clear.
constexpr float kUnaskedBar = 2;
constexpr std::size_t kLongestBareValue = 3;

// A pointer with "-" for each index, as a slot's path has it.
std::string without_indices(std::string_view pointer) {
  std::string path;
  while (!pointer.empty()) {
    const std::string_view step = pointer.substr(0, pointer.find('/', 1));
    const bool is_index = step.size() > 1 && step.find_first_not_of("/0123456789") == step.npos;
    path += is_index ? "/-" : step;
    pointer.remove_prefix(step.size());
  }
  return path;
}

std::size_t first_item(const std::string& path, std::span<const std::string> missing) {
  const std::size_t index_at = path.find("/-/");
  for (const std::string& pointer : missing) {
    if (index_at == std::string::npos || without_indices(pointer) != path) continue;
    std::size_t index = 0;
    std::from_chars(pointer.data() + index_at + 1, pointer.data() + pointer.size(), index);
    return index;
  }
  return 0;
}

// The calls that the text makes of a pending one, which are several if it lists values. One for an
// array of objects goes to the first item that `missing` names.
Task<std::vector<Filling>> fill_reply(const Subject& subject, Findings& found,
                                      std::span<const std::string> missing) {
  Mention* best = nullptr;
  for (SlotMentions& each : found.slots) {
    if (!subject.asks(each.slot)) {
      std::erase_if(each.best_first, [](const Mention& own) { return own.score < kUnaskedBar; });
    }
    if (each.best_first.empty() || !subject.asks(each.slot)) continue;
    if (best == nullptr || each.best_first[0].score > best->score) best = each.best_first.data();
  }
  if (best != nullptr) {
    best->score += kAskedBonus;
    best->alone += kAskedBonus;
    best->rivals += kAskedBonus;
  }
  std::vector<Filling> calls = (co_await fill_calls(found)).calls;
  for (Filling& call : calls) {
    for (forms::Pick& pick : call.picks) {
      pick.item += first_item(subject.form->slots[pick.slot].path, missing);
    }
  }
  co_return calls;
}

// Whether there is nothing but padding outside these places.
bool is_bare(const Words& words, const std::vector<Range>& places) {
  for (std::size_t word = 0; word < words.size(); ++word) {
    if (!english::is_padding(words, word) && !overlaps_any({word, word + 1}, places)) return false;
  }
  return true;
}

bool is_reply(const Subject& subject, std::span<const Filling> reply, float reply_logit,
              float command_logit, const Input& input) {
  const auto is_asked = [&](const forms::Pick& pick) { return subject.asks(pick.slot); };
  if (std::ranges::none_of(reply[0].picks, is_asked)) return false;
  std::size_t said = 0;
  for (std::size_t word = 0; word < input.words.size(); ++word) {
    if (!english::is_padding(input.words, word)) ++said;
  }
  // A short value with nothing else is the answer, even if it also names a tool's topic.
  if (said <= kLongestBareValue && reply_logit > 0 && is_bare(input.words, reply[0].places))
    return true;
  return reply_logit > std::max(command_logit, -kAskedBonus);
}

Filling option_reply(const forms::Form& form, std::size_t slot, const forms::SlotOption& option,
                     Range place, const Words& words, std::span<const std::string> missing) {
  const Range bytes = words.bytes_of(place);
  Filling reply;
  reply.places.push_back(place);
  reply.picks.push_back({.slot = slot,
                         .item = first_item(form.slots[slot].path, missing),
                         .value = {bytes.begin, bytes.end, option.value},
                         .has_span = false});
  return reply;
}

// A reply that is only the name of an option that was asked for, as a button's is, needs no model.
std::optional<Filling> named_option(const Subject& subject, const Words& words,
                                    std::span<const std::string> missing) {
  std::optional<Filling> reply;
  for (const std::size_t index : subject.asked) {
    for (const forms::SlotOption& option : subject.form->slots[index].options) {
      for (const Range place : places_naming(option, words)) {
        if (!is_bare(words, {place})) continue;
        // An option that is a padding word, such as "on" or "a", may be only that.
        if (reply || (place.size() < words.size() && english::is_padding(words, place.begin)))
          return std::nullopt;
        reply = option_reply(*subject.form, index, option, place, words, missing);
      }
    }
  }
  return reply;
}

// The model does not see the question, so it cannot tell what "no" is said to. It is taken to be
// about the first thing that is missing.
std::optional<Filling> bare_answer(const forms::Form& form, const Words& words,
                                   std::span<const std::string> missing) {
  const std::optional<bool> answer = english::yes_or_no(words);
  if (!answer || missing.empty()) return std::nullopt;
  const std::vector<std::size_t> asked = slots_under(form, missing.first(1));
  if (asked.size() != 1) return std::nullopt;
  const forms::Slot& slot = form.slots[asked[0]];
  const auto option = std::ranges::find(slot.options, Json(*answer), &forms::SlotOption::value);
  if (option == slot.options.end()) return std::nullopt;
  return option_reply(form, asked[0], *option, {0, words.size()}, words, missing);
}

// A field that was missing although it is optional stays so until a reply gives it.
void keep_missing(Filling& filling, const forms::Form& form, const contract::Pending& pending) {
  for (std::size_t index = 0; index < form.slots.size(); ++index) {
    const forms::Slot& slot = form.slots[index];
    if (slot.group ||
        std::ranges::find(filling.picks, index, &forms::Pick::slot) != filling.picks.end())
      continue;
    const std::string pointer = slot.path.substr(0, slot.path.size() - (slot.is_list ? 2 : 0));
    if (std::ranges::find(pending.missing, pointer) != pending.missing.end() &&
        !pending.arguments.contains(Json::json_pointer(pointer))) {
      filling.picks.push_back({.slot = index, .value = {}, .is_unfit = true});
    }
  }
}

// Empty unless the query is likelier to be a reply to the pending call than a new command.
Task<std::vector<Filling>> replies_to(const contract::Pending& pending, const contract::Tool& tool,
                                      const forms::Form& form, const Input& query,
                                      float command_logit, Ensemble& ensemble, Work& work) {
  Subject subject = whole(Purpose::reply, tool, form);
  subject.asked = slots_under(form, pending.missing);
  if (auto answer = bare_answer(form, query.words, pending.missing))
    co_return std::vector{std::move(*answer)};
  if (auto named = named_option(subject, query.words, pending.missing))
    co_return std::vector{std::move(*named)};
  // To the model, any words look like the free text that was asked for.
  if (english::is_hesitation(query.words)) co_return std::vector<Filling>{};
  if (ensemble.reader() == nullptr) subject.slots = subject.asked;
  const ReadPlan plan = co_await ensemble.plan(subject, query, work);
  const Evidence evidence = co_await ensemble.read(plan, query, work);
  Findings found = co_await find_mentions(subject, evidence, query, ensemble.tuning());
  std::vector<Filling> calls = co_await fill_reply(subject, found, pending.missing);
  if (!is_reply(subject, calls, evidence.verdict.called, command_logit, query)) calls.clear();
  co_return calls;
}

}  // namespace

std::vector<std::size_t> slots_under(const forms::Form& form,
                                     std::span<const std::string> pointers) {
  std::set<std::string> paths(pointers.begin(), pointers.end());
  for (const std::string& pointer : pointers) paths.insert(without_indices(pointer));
  std::vector<std::size_t> slots;
  for (std::size_t slot = 0; slot < form.slots.size(); ++slot) {
    std::string path = form.slots[slot].path;
    while (!path.empty() && !paths.contains(path)) path.erase(path.rfind('/'));
    if (paths.contains(path)) slots.push_back(slot);
  }
  return slots;
}

// Words answer the first pending call that they fit, and the others stay as they are. As many
// values as there are calls that lack the same thing go one to each.
Task<std::vector<forms::Call>> read_reply(const contract::CallRequest& request, const Input& query,
                                          float command_logit, Ensemble& ensemble, Work& work) {
  std::vector<forms::Call> continued;
  std::vector<Range> taken;
  const auto is_taken = [&](Range place) { return overlaps_any(place, taken); };
  for (const contract::Pending& pending : request.pending) {
    const contract::Tool& tool = request.tools[pending.tool];
    const std::shared_ptr<const forms::Form> form = co_await ensemble.form_of(tool);
    std::vector<Filling> calls =
        co_await replies_to(pending, tool, *form, query, command_logit, ensemble, work);
    const auto is_alike = [&](const contract::Pending& other) {
      return other.tool == pending.tool && other.missing == pending.missing;
    };
    const auto alike = static_cast<std::size_t>(std::ranges::count_if(request.pending, is_alike));
    const bool pairs_off = alike > 1 && calls.size() == alike;
    std::erase_if(calls, [&](const Filling& call) {
      return pairs_off ? std::ranges::all_of(call.places, is_taken)
                       : std::ranges::any_of(call.places, is_taken);
    });
    if (pairs_off || calls.empty()) calls.resize(1);
    for (Filling& call : calls) {
      taken.insert(taken.end(), call.places.begin(), call.places.end());
      keep_missing(call, *form, pending);
      continued.push_back(
          co_await ensemble.finish(request, pending.tool, *form, call, query, &pending));
    }
  }
  if (taken.empty()) continued.clear();
  co_return continued;
}

}  // namespace offhand::pointer
