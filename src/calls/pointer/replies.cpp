#include "calls/pointer/replies.h"

#include <algorithm>
#include <charconv>

#include "calls/pointer/logits.h"
#include "english/commands.h"

namespace offhand::pointer {
namespace {

// Having been asked for a value makes it far likelier that the text gives it.
constexpr float kAskedBonus = 2;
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

}  // namespace

std::vector<std::size_t> slots_under(const forms::Form& form,
                                     std::span<const std::string> pointers) {
  std::vector<std::size_t> slots;
  for (std::size_t slot = 0; slot < form.slots.size(); ++slot) {
    const std::string path = form.slots[slot].path + "/";
    const auto is_above = [&](const std::string& pointer) {
      return path.starts_with(pointer + "/") || path.starts_with(without_indices(pointer) + "/");
    };
    if (std::ranges::any_of(pointers, is_above)) slots.push_back(slot);
  }
  return slots;
}

Filling fill_reply(const Subject& subject, const Evidence& evidence, const Input& input,
                   std::span<const std::string> missing) {
  std::vector<SlotMentions> found = find_mentions(subject, evidence, input);
  Mention* best = nullptr;
  for (SlotMentions& each : found) {
    if (each.best_first.empty()) continue;
    if (best == nullptr || each.best_first[0].score > best->score) best = each.best_first.data();
  }
  if (best != nullptr) {
    best->score += kAskedBonus;
    best->rivals += kAskedBonus;
  }
  Filling filling = fill_once(*subject.form, found, input.words);
  for (forms::Pick& pick : filling.picks) {
    pick.item += first_item(subject.form->slots[pick.slot].path, missing);
  }
  return filling;
}

bool is_reply(const Filling& reply, float reply_logit, float command_logit, const Words& words) {
  if (reply.picks.empty()) return false;
  std::size_t said = 0;
  bool is_bare = true;
  for (std::size_t word = 0; word < words.size(); ++word) {
    if (english::is_padding(words, word)) continue;
    ++said;
    is_bare &= std::ranges::any_of(reply.places, [&](Range place) { return place.holds(word); });
  }
  // A short value with nothing else is the answer, even if it also names a tool's topic.
  if (is_bare && said <= kLongestBareValue && reply_logit > 0) return true;
  return reply_logit > std::max(command_logit, -kAskedBonus);
}

}  // namespace offhand::pointer
