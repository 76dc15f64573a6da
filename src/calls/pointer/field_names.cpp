#include "calls/pointer/field_names.h"

#include <algorithm>

#include "english/words.h"

namespace offhand::pointer {
namespace {

constexpr std::size_t kLongestLabel = 4;  // In words.
constexpr std::size_t kMostLabelBytes = 200;
constexpr const char* kAbbreviations = "qty desc|descr amt no|num|nr|# tel dept";
constexpr const char* kInFull[] = {"quantity", "description", "amount",
                                   "number",   "phone",       "department"};

using Stems = std::vector<std::string>;

Stems stems_of(std::string_view label) {
  const english::Words words(english::words_of(label), english::Words::Split::spans);
  Stems stems;
  for (std::size_t i = 0; i < words.size(); ++i) {
    const int abbreviation = words.index(i, kAbbreviations);
    std::string stem(abbreviation >= 0 ? kInFull[abbreviation] : words[i]);
    if (stem.size() > 3 && stem.ends_with('s')) stem.pop_back();
    const bool is_word = abbreviation >= 0 || words.is_letters(i) || words.is_digits(i);
    if (is_word && !words.is(i, "the|of|a|an|is|in|has")) stems.push_back(std::move(stem));
  }
  return stems;
}

std::string_view before_brackets(std::string_view label) {
  return label.substr(0, label.find_first_of("(["));
}

// None for a description that is too long to be a label.
Stems stems_as_label(std::string_view description) {
  return description.size() <= kMostLabelBytes ? stems_of(description) : Stems();
}

Stems key_stems(const forms::Slot& slot) {
  return stems_of(std::string_view(slot.name).substr(slot.name.rfind('.') + 1));
}

}  // namespace

Likeness likeness_of(std::string_view label, const forms::Slot& slot) {
  const Stems stems = stems_of(before_brackets(label)), key = key_stems(slot);
  if (stems.empty()) return Likeness::none;
  if (stems == key || stems == stems_as_label(before_brackets(slot.description)))
    return Likeness::same;
  const bool shares = std::ranges::find_first_of(stems, key) != stems.end();
  return shares ? Likeness::shares_word : Likeness::none;
}

bool names_array(std::string_view label, const forms::Slot& slot) {
  const std::string_view name =
      std::string_view(slot.name).substr(0, slot.group ? slot.name.rfind('.') : SIZE_MAX);
  const Stems stems = stems_of(label), key = stems_of(name.substr(name.rfind('.') + 1));
  const auto is_named = [&](const std::string& stem) {
    return std::ranges::find(stems, stem) != stems.end();
  };
  return !key.empty() && std::ranges::all_of(key, is_named);
}

FieldNames::FieldNames(const forms::Form& form) {
  for (const forms::Slot& slot : form.slots) {
    for (std::string& stem : key_stems(slot)) stems_.insert(std::move(stem));
    Stems described = stems_as_label(slot.description);
    if (described.size() == 1) stems_.insert(std::move(described[0]));
  }
}

bool FieldNames::has_like(std::string_view label) const {
  const Stems stems = stems_of(before_brackets(label));
  return stems.size() <= kLongestLabel &&
         std::ranges::any_of(stems, [&](const std::string& stem) { return stems_.contains(stem); });
}

}  // namespace offhand::pointer
