#pragma once

#include <cstdint>

#include "base/calendar.h"

namespace offhand {

enum class DateOrder : std::uint8_t { month_first, day_first, year_first };
enum class DecimalMark : std::uint8_t { point, comma };

// What a text's dates and numbers are read against, where the text itself does not say.
struct Conventions {
  Moment now;
  DateOrder date_order = DateOrder::month_first;
  DecimalMark decimal_mark = DecimalMark::point;
};

}  // namespace offhand
