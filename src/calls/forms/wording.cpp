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

// Some slot of the same object says which unit an amount of this dimension is in.
bool has_unit_slot(std::span<const Slot> siblings, Dimension dimension) {
  for (const Slot& other : siblings) {
    if (!english::names_unit_field(english::key_words(other.name))) continue;
    if (other.kind == SlotKind::text) return true;
    for (const SlotOption& option : other.options) {
      const Words label(option.label);
      std::size_t at = 0;
      const bool is_system = english::names_unit_system(label) && dimension > Dimension::months;
      if (is_system || english::read_unit(label, at).dimension == dimension) return true;
    }
  }
  return false;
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

void choose_unit(Slot& slot, const Json* maximum, std::span<const Slot> siblings) {
  const Words key = english::key_words(slot.name);
  const Words description(slot.description);
  const auto is_hour = [](const Slot& other) {
    return other.kind == SlotKind::integer && english::names_hour(english::key_words(other.name));
  };
  if (is_hour(slot)) slot.layout = "h";
  if (english::names_minute(key) && std::any_of(siblings.begin(), siblings.end(), is_hour)) {
    slot.layout = "m";
  }
  slot.takes_range_end = slot.is_list || english::names_range_end(key, description);
  slot.unit = english::unit_of_key(key);
  if (slot.unit.dimension == Dimension::none) {
    const Unit unit = english::unit_of_description(description);
    if (!has_unit_slot(siblings, unit.dimension)) slot.unit = unit;
  }
  if (slot.unit.dimension == Dimension::none || slot.unit.dimension == Dimension::ratio) {
    if (wants_fraction(slot, maximum, key, description)) slot.unit = {Dimension::ratio};
  }
}

}  // namespace offhand::forms
