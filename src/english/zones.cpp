#include "english/zones.h"

#include <algorithm>
#include <string_view>

#include "english/date_words.h"

namespace offhand::english {
namespace {

struct ZoneRow {
  // Abbreviations of this very offset, and then names of places, whose clocks change in summer.
  const char* names;
  std::int16_t minutes;
  Daylight daylight = Daylight::none;
};

// Of two rows with one name, the commoner is first.
constexpr ZoneRow kZoneRows[] = {
    {"z|ut|utc|zulu|universal|coordinateduniversal", 0},
    {"gmt|wet|greenwichmean uk|london|british|irish|ireland|dublin|lisbon|westerneuropean", 0,
     Daylight::europe},
    {"est et|eastern|useastern|eastcoast|newyork|ny|nyc|boston|toronto|miami", -300,
     Daylight::america},
    {"cst ct|central|uscentral|chicago|dallas|houston", -360, Daylight::america},
    {"mst mt|mountain|usmountain|denver", -420, Daylight::america},
    {"pst pt|pacific|uspacific|westcoast|losangeles|la|california|sanfrancisco|seattle|vancouver",
     -480, Daylight::america},
    {"akst akt|alaska|anchorage", -540, Daylight::america},
    {"ast atlantic|halifax", -240, Daylight::america},
    {"nst newfoundland", -210, Daylight::america},
    {"hst|hawaii|honolulu", -600},
    {"akdt", -480},
    {"pdt|arizona|phoenix", -420},
    {"mdt|mexicocity", -360},
    {"cdt|cot|pet|bogota|lima", -300},
    {"edt|vet", -240},
    {"adt|art|brt|brasilia|saopaulo|argentina|buenosaires", -180},
    {"ndt", -150},
    {"ist|india|indian|delhi|mumbai|bangalore|kolkata", 330},
    {"bst|west|wat|ist|lagos|nigeria|westafrica", 60},
    {"cet|mez centraleuropean|centraleurope|paris|berlin|amsterdam|madrid|rome|brussels|zurich|"
     "vienna|stockholm|warsaw|german|germany|french|france",
     60, Daylight::europe},
    {"cest|mesz|sast|cat|ist|southafrica|johannesburg", 120},
    {"eet easterneuropean|athens|helsinki|kyiv", 120, Daylight::europe},
    {"eest|msk|eat|trt|idt|ast|moscow|istanbul|nairobi|eastafrica|riyadh", 180},
    {"irst|tehran", 210},
    {"gst|gulf|dubai|uae", 240},
    {"pkt|pakistan|karachi", 300},
    {"npt|nepal", 345},
    {"bst|bangladesh|dhaka", 360},
    {"ict|wib|bangkok|jakarta|vietnam", 420},
    {"sgt|hkt|awst|pht|myt|cst|singapore|hongkong|china|beijing|shanghai|taipei|manila|perth|"
     "australianwestern",
     480},
    {"jst|kst|japan|tokyo|korea|seoul", 540},
    {"acst adelaide|australiancentral", 570, Daylight::australia},
    {"brisbane|queensland", 600},
    {"aest aet|sydney|melbourne|canberra|australianeastern", 600, Daylight::australia},
    {"acdt", 630},
    {"aedt", 660},
    {"nzst nzt|nz|newzealand|auckland|wellington", 720, Daylight::new_zealand},
    {"nzdt", 780},
};
// These are zones only in capitals.
constexpr const char* kAlsoWords = "wet|west|cat|eat|art|pet|vet|cot|wat|ut";
// These need no "time" after them, nor does any abbreviation.
constexpr const char* kPlainNames = "eastern|central|mountain|pacific|zulu";

bool is_summer(Daylight daylight, const Moment& moment, int minutes) {
  const int year = date_of(moment.day).year;
  // The change is at this hour of the first Sunday from that date on.
  const auto is_past = [&](int month, int day, int hour) {
    const int sunday = weekday_on_or_after(start_of_month(year, month) + day - 1, 6);
    return moment.day > sunday || (moment.day == sunday && moment.second >= hour * 3600);
  };
  switch (daylight) {
    case Daylight::america:
      return year < 2007 ? is_past(4, 1, 2) && !is_past(10, 25, 2)
                         : is_past(3, 8, 2) && !is_past(11, 1, 2);
    case Daylight::europe:
      return is_past(3, 25, 1 + minutes / 60) && !is_past(10, 25, 2 + minutes / 60);
    case Daylight::australia:
      return is_past(10, 1, 2) || !is_past(4, 1, 3);
    case Daylight::new_zealand:
      return is_past(9, 24, 2) || !is_past(4, 1, 3);
    case Daylight::none:
      break;
  }
  return false;
}

bool is_in_capitals(const Words& words, std::size_t at) {
  return words.is_letters(at) &&
         std::ranges::all_of(words.text_of(at), [](char c) { return c >= 'A' && c <= 'Z'; });
}

// "+5:30", "-0700" or "+2"
std::optional<Zone> take_offset(const Words& words, std::size_t& at) {
  int figures = words.digits(at + 1, 1, 4);
  if (!words.is(at, "+|-") || figures < 0) return std::nullopt;
  std::size_t next = at + 2;
  if (words[at + 1].size() <= 2) {
    figures *= 100;
    if (words.links(next, ":|.") && words.is(next + 1, "00|30|45|5")) {
      figures += words.is(next + 1, "5") ? 30 : words.digits(next + 1, 2, 2);
      next += 2;
    }
  }
  if (figures > 1400 || figures % 100 % 15 != 0 || figures % 100 > 45 || words.links(next, ":") ||
      words.is(next, "am|pm")) {
    return std::nullopt;
  }
  const int sign = words.is(at, "-") ? -1 : 1;
  at = next;
  return Zone{sign * (figures / 100 * 60 + figures % 100)};
}

// "AEST", "Pacific Daylight Time", "London time" or "America/New_York"
std::optional<Zone> take_zone_name(const Words& words, std::size_t& at, int local) {
  const bool has_region = words.is(at, "america|europe|asia|africa|australia|pacific|us|etc") &&
                          words.links(at + 1, "/");
  const std::size_t first = has_region ? at + 2 : at;
  if (!words.is_letters(first)) return std::nullopt;
  Zone zone;
  std::size_t next = first;
  for (const ZoneRow& row : kZoneRows) {
    std::size_t end = first;
    const int kind = take_phrase(words, end, row.names);
    if (kind < 0 || end < next) continue;
    const Zone match{row.minutes, row.daylight, kind == 0};
    if (end > next) {
      zone = match;
    } else if (zone.minutes != local) {  // Of several meanings, the writer's own is the likeliest.
      // Much of Europe shares the offsets of Ireland and Israel, and means India.
      if (row.minutes == local && !words.is(first, "ist")) zone = match;
      zone.certainty = 0.7F;
    }
    next = end;
  }
  if (next == first ||
      (words.is(first, kAlsoWords) && next == first + 1 && !is_in_capitals(words, first)))
    return std::nullopt;
  const bool is_short = next == first + 1 && words[first].size() <= 4 &&
                        (words[first].ends_with('t') || words.is(first, "z|utc|msk|wib|mez|mesz"));
  const bool is_plain = next == first + 1 && words.is(first, kPlainNames);
  const int season = words.index(next, "standard daylight|summer");
  if (season >= 0) words.take(++next, "saving|savings");
  const bool says_time = words.take(next, "time");
  if (!says_time && !has_region && !is_short && season < 0) {
    // "Central Park" and "Pacific Heights" are places.
    const bool names_place = words.is_capital(next) && !starts_line(words, next) &&
                             weekday_at(words, next) < 0 && month_at(words, next) < 0;
    if (!is_plain || names_place) return std::nullopt;
  }
  if (season == 0) zone.says_standard = true;
  if (season == 1 && zone.daylight != Daylight::none) zone = {zone.minutes + 60};
  at = next;
  return zone;
}

// "XYZT", "Samoa time" or "Asia/Yangon"
bool is_unknown_zone(const Words& words, std::size_t at) {
  if (words.is(at, "america|europe|asia|africa|australia") && words.links(at + 1, "/")) return true;
  if (words.is(at, "your|their|his|her") && words.is(at + 1, "time")) return true;
  if (words.is(at, "local|my|our|start|end|the|meeting|arrival|departure")) return false;
  for (std::size_t next = at + 1; next <= at + 3 && words.is_capital(next - 1); ++next) {
    if (words.is(next, "time") && !words.is(next + 1, ":") && !starts_line(words, next))
      return true;
  }
  const std::string_view word = words[at];
  return is_in_capitals(words, at) && word.size() >= 3 && word.size() <= 5 &&
         (word.ends_with('t') || word == "aoe") && weekday_at(words, at) < 0 &&
         month_at(words, at) < 0 && !words.is(at, "next|last|night|out|not|but|that|event");
}

}  // namespace

float Zone::place(Moment& moment) const {
  const bool in_summer = is_summer(daylight, moment, minutes);
  moment.offset_minutes = minutes + (in_summer && !says_standard ? 60 : 0);
  return in_summer && says_standard ? std::min(certainty, 0.7F) : certainty;
}

std::optional<Zone> take_zone(const Words& words, std::size_t& at, int local, bool stamp) {
  if (starts_line(words, at)) return std::nullopt;
  std::size_t next = at;
  const bool bracketed = words.take(next, "(|[");
  const bool is_apart = !bracketed && words.take(next, ",|in");
  const std::size_t name = next;
  std::optional<Zone> zone = take_zone_name(words, next, local);
  const bool is_universal = zone && words.is(next - 1, "utc|gmt|ut");
  // Without seconds or a zone's name, "10:00-11:00" is a range, and so is "0900 -1100".
  const bool is_signed =
      words.joined(next + 1) &&
      (stamp || words.is(next, "+") || (words[next + 1].size() == 4 && words[next + 1][0] == '0'));
  if (is_universal ? words.is(next, "+") || words.joined(next + 1) : !zone && is_signed) {
    if (const std::optional<Zone> offset = take_offset(words, next)) zone = offset;
  }
  if (!zone) {
    if (is_apart || !is_unknown_zone(words, name)) return std::nullopt;
    return Zone{local, Daylight::none, false, 0.3F};
  }
  if (bracketed) words.take(next, ")|]");
  // In "IST (UTC+1)" the figures settle it.
  if (std::size_t gloss = next + 2; words.is(next, "(") && words.is(next + 1, "utc|gmt")) {
    if (const std::optional<Zone> offset = take_offset(words, gloss)) zone = offset;
  }
  at = next;
  return zone;
}

}  // namespace offhand::english
