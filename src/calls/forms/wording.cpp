#include "calls/forms/wording.h"

#include <algorithm>

#include "base/calendar.h"
#include "english/words.h"

namespace offhand::forms {
namespace {

using text::Dimension;
using text::Unit;
using text::Words;

constexpr const char* kDate = "CY-M-D";
constexpr const char* kDateTime = "CY-M-DTh:m:sZ";
constexpr Moment kSample{20780, 52500, 60};  // 2026-11-23T14:35:00+01:00

// The words of a slot's own key: "trip.distanceKm" has "distance" and "km".
Words key_words(const Slot& slot) {
  std::string spaced;
  char last = 0;
  for (const char letter : std::string_view(slot.name).substr(slot.name.rfind('.') + 1)) {
    if (letter >= 'A' && letter <= 'Z' && last >= 'a' && last <= 'z') spaced += ' ';
    spaced += letter == '_' || letter == '-' ? ' ' : letter;
    last = letter;
  }
  return Words(spaced);
}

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
  for (const char* layout : {kDate, "CY/M/D", "M/D/CY", "D/M/CY", "D.M.CY", "D-M-CY", "h:m",
                             "h:m:s", "h:m:sZ", "h:m:sU", "I:m P", kDateTime, "CY-M-DTh:m:sU",
                             "CY-M-DTh:m:s", "CY-M-DTh:m", "CY-M-D h:m:s", "CY-M-D h:m"}) {
    if (demands_layout(slot, layout)) return layout;
  }
  return "";
}

// "MM/DD/YYYY hh:mm", from word `at` on.
std::string spelled_layout(const Words& words, std::size_t at) {
  static constexpr const char* kFields[] = {"CY", "Y", "M", "D", "h", "s", "DTh", "sU"};
  std::string layout;
  int fields = 0;
  for (;; ++fields) {
    const int field = words.index(at, "yyyy yy mm dd hh|thh ss ddthh ssz");
    if (field < 0) break;
    const bool is_minute = field == 2 && (layout.ends_with("h:") || words.is(at + 2, "ss"));
    layout += is_minute ? "m" : kFields[field];
    const bool linked = words.links(++at, "-|/|.|:");
    if (!words.is(linked ? at + 1 : at, "yyyy|yy|mm|dd|hh|ss|ddthh|ssz")) {
      if (linked && words.is(at + 1, "mmm|mon|month")) return "";
      continue;
    }
    layout += linked ? words[at++] : " ";
  }
  // "mm:ss" is a length of time.
  if (fields < 2 || layout.starts_with('m')) return "";
  if (const std::size_t hour = layout.find('h'); hour != layout.npos && words.is(at, "am|a")) {
    layout[hour] = 'I';
    layout += " P";
  }
  return layout;
}

std::string layout_by_description(const Slot& slot) {
  const Words words(slot.description);
  const Words key = key_words(slot);
  if (key.has("duration|range|interval|period|format")) return "";
  bool is_iso = false;
  for (std::size_t at = 0; at < words.size(); ++at) {
    if (words.is(at, "yyyymmdd")) return "CYMD";
    const std::size_t before = words.links(at - 1, "-|/|.|:") ? at - 2 : at - 1;
    if (words.is(before, "yyyy|yy|mm|dd|hh|mmm")) continue;
    if (std::string layout = spelled_layout(words, at); !layout.empty()) return layout;
    is_iso = is_iso || words.is(at, "8601|3339") ||
             (words.is(at, "iso") && words.is(at + 1, "date|datetime|timestamp"));
  }
  if (!is_iso || words.has("duration")) return "";
  const char* times = "time|datetime|timestamp";
  const bool only_date =
      (key.has("date") || words.has("date")) && !key.has(times) && !words.has(times);
  return only_date ? kDate : kDateTime;
}

Unit unit_of_key(const Words& key) {
  for (std::size_t first = 0; first < key.size(); ++first) {
    std::size_t at = first;
    const Unit unit = text::read_unit(key, at);
    if (unit.dimension == Dimension::none || key.is(first - 1, "per")) continue;
    // These name a place in the calendar, a rank or a bound more often than a unit.
    if (key.is(first, "second|minute|hour|day|night|week|month|year")) continue;
    if (key.is(first, "min") && !key.has("duration|time|delay|timeout", 0, first)) continue;
    if (key[first].size() > 1 || (first > 0 && at == key.size())) return unit;
  }
  return {};
}

Unit unit_of_description(const Words& words) {
  for (std::size_t first = 0; first < words.size(); ++first) {
    const bool introduced = first == 0 || words.is(first - 1, "in|(|[|many") ||
                            (words.is(first - 1, "of") && words.is(first - 2, "number|amount"));
    std::size_t at = first;
    const Unit unit = introduced ? text::read_unit(words, at) : Unit{};
    if (unit.dimension == Dimension::none || words.links(at, ".")) continue;
    if (first == 0 && (!words[0].ends_with('s') || words[0].size() < 3)) continue;
    if (words.joined(first - 1) && words.is(first, "s")) continue;  // "item(s)"
    // "in metres or feet" leaves it to the user.
    const bool has_rival =
        words.take(at, "or|,") && text::read_unit(words, at).dimension == unit.dimension;
    return has_rival ? Unit{} : unit;
  }
  return {};
}

// Some slot of the same object says which unit an amount of this dimension is in.
bool has_unit_slot(std::span<const Slot> siblings, Dimension dimension) {
  for (const Slot& other : siblings) {
    if (!key_words(other).has("unit|units|uom|scale")) continue;
    if (other.kind == SlotKind::text) return true;
    for (const SlotOption& option : other.options) {
      const Words label(option.label);
      std::size_t at = 0;
      const bool is_system = label.is(0, "metric|imperial") && dimension > Dimension::months;
      if (is_system || text::read_unit(label, at).dimension == dimension) return true;
    }
  }
  return false;
}

bool wants_fraction(const Slot& slot, const Json* maximum, const Words& key, const Words& words) {
  if (slot.kind == SlotKind::integer) return false;
  if (maximum != nullptr && maximum->is_number()) return maximum->get<double>() <= 1;
  const auto says = [&](const char* list) { return key.has(list) || words.has(list); };
  bool shows_fraction = says("decimal|fraction");
  for (std::size_t at = 0; at < words.size(); ++at) {
    if (!words.is(at, "0")) continue;
    shows_fraction = shows_fraction || (words.links(at + 1, ".") && words.is_digits(at + 2));
    if (words.is(at + 1, "to|and|-|,") && words.is_digits(at + 2)) return words.is(at + 2, "1");
  }
  if (shows_fraction) return true;
  return !says("%|percent|percentage|pct") && says("probability|rate|rates|yield|return|level");
}

}  // namespace

void choose_layout(Slot& slot, const Facets& facets) {
  const int format = text::index_in("date time date-time duration", facets.text("format"));
  if (format == 3) {
    slot.kind = SlotKind::number;
    slot.layout = kDurationLayout;
    slot.unit = {Dimension::time};
    return;
  }
  const bool has_pattern = facets.find("pattern") != nullptr;
  if (format < 0) slot.layout = layout_by_description(slot);
  if (format >= 0) slot.layout = format == 0 ? kDate : format == 1 ? "h:m:sZ" : kDateTime;
  if (has_pattern && (slot.layout.empty() || !accepts(slot, write_moment(kSample, slot.layout)))) {
    slot.layout = layout_by_pattern(slot);
  }
  if (slot.layout.empty()) return;
  const bool has_day = slot.layout.find('M') != std::string::npos;
  const bool has_time = slot.layout.find('m') != std::string::npos;
  slot.kind = !has_time ? SlotKind::date : has_day ? SlotKind::date_time : SlotKind::time;
}

void choose_unit(Slot& slot, const Json* maximum, std::span<const Slot> siblings) {
  const Words key = key_words(slot);
  const Words description(slot.description);
  const auto is_hour = [](const Slot& other) {
    const Words words = key_words(other);
    return other.kind == SlotKind::integer && words.is(words.size() - 1, "hour") &&
           !words.has("per");
  };
  if (is_hour(slot)) slot.layout = "h";
  if (key.is(key.size() - 1, "minute|minutes") &&
      std::any_of(siblings.begin(), siblings.end(), is_hour)) {
    slot.layout = "m";
  }
  slot.unit = unit_of_key(key);
  if (slot.unit.dimension == Dimension::none) {
    const Unit unit = unit_of_description(description);
    if (!has_unit_slot(siblings, unit.dimension)) slot.unit = unit;
  }
  if (slot.unit.dimension == Dimension::none || slot.unit.dimension == Dimension::ratio) {
    if (wants_fraction(slot, maximum, key, description)) slot.unit = {Dimension::ratio};
  }
}

}  // namespace offhand::forms
