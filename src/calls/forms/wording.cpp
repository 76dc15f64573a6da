#include "calls/forms/wording.h"

#include <algorithm>

#include "base/calendar.h"
#include "english/fields.h"

namespace offhand::forms {
namespace {

using english::Dimension;
using english::Unit;
using english::Words;

constexpr Moment kSample{20780, 52500, 60};  // 2026-11-23T14:35:00+01:00

bool accepts(const Slot& slot, std::string text) {
  return slot.validator->accepts(Json(std::move(text)), slot.place);
}

// The slot takes this layout, and not just any figures.
bool demands_layout(const Slot& slot, const char* layout) {
  std::string sample = write_moment(kSample, layout);
  if (!accepts(slot, sample) || accepts(slot, sample.substr(3))) return false;
  for (char& letter : sample) letter = letter >= '0' && letter <= '9' ? letter : '0';
  return !accepts(slot, sample);
}

const char* layout_by_pattern(const Slot& slot) {
  for (const char* layout :
       {english::kIsoDate, "CY/M/D", "M/D/CY", "D/M/CY", "D.M.CY", "D-M-CY", "h:m", "h:m:s",
        "h:m:sZ", "h:m:sU", "I:m P", english::kIsoDateTime, "CY-M-DTh:m:sU", "CY-M-DTh:m:s",
        "CY-M-DTh:m", "CY-M-D h:m:s", "CY-M-D h:m"}) {
    if (demands_layout(slot, layout)) return layout;
  }
  return "";
}

// Whether a slot that holds a unit can hold one of this dimension.
bool holds_unit_of(const Slot& slot, Dimension dimension) {
  const auto names_one = [&](const SlotOption& option) {
    const Words label(option.label);
    std::size_t at = 0;
    const bool is_system = english::names_unit_system(label) && dimension > Dimension::months;
    return is_system || english::read_unit(label, at).dimension == dimension;
  };
  return slot.kind == SlotKind::text || std::ranges::any_of(slot.options, names_one);
}

bool wants_fraction(const Slot& slot, const Json* maximum, const Words& key, const Words& words) {
  if (slot.kind == SlotKind::integer) return false;
  if (maximum != nullptr && maximum->is_number()) return maximum->get<double>() <= 1;
  return english::is_fraction(key, words);
}

}  // namespace

void choose_layout(Slot& slot, const Facets& facets) {
  const int format = english::index_in("date time date-time duration", facets.text("format"));
  if (format == 3) {
    slot.kind = SlotKind::number;
    slot.layout = kDurationLayout;
    slot.unit = {Dimension::time};
    return;
  }
  const bool has_pattern = facets.find("pattern") != nullptr;
  if (format < 0)
    slot.layout =
        english::layout_of_description(english::key_words(slot.name), Words(slot.description));
  if (format >= 0)
    slot.layout = format == 0 ? english::kIsoDate : format == 1 ? "h:m:sZ" : english::kIsoDateTime;
  if (has_pattern && (slot.layout.empty() || !accepts(slot, write_moment(kSample, slot.layout)))) {
    slot.layout = layout_by_pattern(slot);
  }
  if (slot.layout.empty()) return;
  const bool has_day = slot.layout.find('M') != std::string::npos;
  const bool has_time = slot.layout.find('m') != std::string::npos;
  slot.kind = !has_time ? SlotKind::date : has_day ? SlotKind::date_time : SlotKind::time;
}

Siblings::Siblings(std::span<Slot> slots) : slots_(slots) {
  for (const Slot& slot : slots) {
    const Words key = english::key_words(slot.name);
    has_hour_ |= slot.kind == SlotKind::integer && english::names_hour(key);
    if (english::names_unit_field(key)) unit_slots_.push_back(&slot);
  }
}

bool Siblings::has_unit_slot(Dimension dimension) {
  const auto [known, is_new] = has_unit_slot_.try_emplace(dimension);
  if (is_new) {
    known->second = std::ranges::any_of(
        unit_slots_, [&](const Slot* slot) { return holds_unit_of(*slot, dimension); });
  }
  return known->second;
}

void Siblings::choose_unit(Slot& slot, const Json* maximum) {
  const Words key = english::key_words(slot.name);
  const Words description(slot.description);
  if (slot.kind == SlotKind::integer && english::names_hour(key)) slot.layout = "h";
  if (has_hour_ && english::names_minute(key)) slot.layout = "m";
  slot.takes_range_end = slot.is_list || english::names_range_end(key, description);
  slot.unit = english::unit_of_key(key);
  if (slot.unit.dimension == Dimension::none) {
    const Unit unit = english::unit_of_description(description);
    if (!has_unit_slot(unit.dimension)) slot.unit = unit;
  }
  if (slot.unit.dimension == Dimension::none || slot.unit.dimension == Dimension::ratio) {
    if (wants_fraction(slot, maximum, key, description)) slot.unit = {Dimension::ratio};
  }
  chosen_.insert(slot.unit.dimension);
}

void Siblings::find_terms() {
  std::map<Dimension, std::set<double>> all;
  for (const Slot& slot : slots_) all[slot.unit.dimension].insert(slot.unit.size);
  for (Slot& slot : slots_) {
    const Dimension dimension = slot.unit.dimension;
    slot.takes_term |= all[dimension].size() > 1 && chosen_.contains(dimension);
  }
}

}  // namespace offhand::forms
