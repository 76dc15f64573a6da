#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "base/calendar.h"
#include "english/words.h"

namespace offhand::english {

// Whose rules move a zone's clocks forward in summer.
enum class Daylight : std::uint8_t { none, america, europe, australia, new_zealand };

struct Zone {
  int minutes = 0;  // Ahead of UTC, outside summer.
  Daylight daylight = Daylight::none;
  bool says_standard = false;  // As "EST" does, which people also write in summer.
  float certainty = 1;

  // Sets the offset of a time on this zone's clocks, and returns how certain that is.
  float place(Moment& moment) const;
};

// The zone that follows a time at word `at`, which then moves past it. One that is not known has
// the `local` offset and little certainty. After a `stamp`, such as a time with seconds, "-05:00"
// is an offset and not the end of a range.
std::optional<Zone> take_zone(const Words& words, std::size_t& at, int local, bool stamp);

}  // namespace offhand::english
