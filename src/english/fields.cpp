#include "english/fields.h"

namespace offhand::english {
namespace {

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

}  // namespace

Words key_words(std::string_view name) {
  std::string spaced;
  char last = 0;
  for (const char letter : name.substr(name.rfind('.') + 1)) {
    if (letter >= 'A' && letter <= 'Z' && last >= 'a' && last <= 'z') spaced += ' ';
    spaced += letter == '_' || letter == '-' ? ' ' : letter;
    last = letter;
  }
  return Words(spaced);
}

std::string layout_of_description(const Words& key, const Words& words) {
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
  return only_date ? kIsoDate : kIsoDateTime;
}

Unit unit_of_key(const Words& key) {
  for (std::size_t first = 0; first < key.size(); ++first) {
    std::size_t at = first;
    const Unit unit = read_unit(key, at);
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
    const Unit unit = introduced ? read_unit(words, at) : Unit{};
    if (unit.dimension == Dimension::none || words.links(at, ".")) continue;
    if (first == 0 && (!words[0].ends_with('s') || words[0].size() < 3)) continue;
    if (words.joined(first - 1) && words.is(first, "s")) continue;  // "item(s)"
    // "in metres or feet" leaves it to the user.
    const bool has_rival =
        words.take(at, "or|,") && read_unit(words, at).dimension == unit.dimension;
    return has_rival ? Unit{} : unit;
  }
  return {};
}

bool names_unit_field(const Words& key) {
  return key.has("unit|units|uom|scale");
}

bool names_unit_system(const Words& label) {
  return label.is(0, "metric|imperial");
}

bool names_hour(const Words& key) {
  return key.is(key.size() - 1, "hour") && !key.has("per");
}

bool names_minute(const Words& key) {
  return key.is(key.size() - 1, "minute|minutes");
}

bool is_fraction(const Words& key, const Words& words) {
  const auto says = [&](const char* list) { return key.has(list) || words.has(list); };
  bool shows_fraction = says("decimal|fraction");
  for (std::size_t at = 0; at < words.size(); ++at) {
    if (!words.is(at, "0")) continue;
    shows_fraction = shows_fraction || (words.links(at + 1, ".") && words.is_digits(at + 2));
    if (words.is(at + 1, "to|and|-|,") && words.is_digits(at + 2)) return words.is(at + 2, "1");
  }
  if (shows_fraction) return true;
  if (says("%|percent|percentage|pct")) return false;
  return says("probability|rate|rates|yield|return") ||
         (says("level") && says("confidence|significance|alpha|credible|tolerance"));
}

bool names_range_end(const Words& key, const Words& words) {
  const char* ends =
      "min|minimum|max|maximum|low|lower|lowest|high|higher|highest|upper|start|end|first|last|"
      "least|most";
  return key.has(ends) || key.has("from|to|begin|since|until|range|birth|death|home|away") ||
         words.has(ends, 0, 3);
}

}  // namespace offhand::english
