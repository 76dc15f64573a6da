#pragma once

#include <string>
#include <string_view>

#include "english/units.h"
#include "english/words.h"

// What a field's key and description say about how its values are written.
namespace offhand::english {

// Layouts, as `write_moment` takes them.
inline constexpr const char* kIsoDate = "CY-M-D";
inline constexpr const char* kIsoDateTime = "CY-M-DTh:m:sZ";

// The words of a field's own key: "trip.distanceKm" has "distance" and "km".
Words key_words(std::string_view name);

// The layout of a date or a time that a description spells out or names. Empty if it has none.
std::string layout_of_description(const Words& key, const Words& words);

// Of no dimension if none is stated.
Unit unit_of_key(const Words& key);
Unit unit_of_description(const Words& words);

// The key of a field that says which unit its neighbours are in, and an option that such a field
// has.
bool names_unit_field(const Words& key);
bool names_unit_system(const Words& label);

// The keys of a clock's two parts.
bool names_hour(const Words& key);
bool names_minute(const Words& key);

// A field that takes one end of a range, such as `min_price` or `page_to`.
bool names_range_end(const Words& key, const Words& words);

// Whether 5% is to be written as 0.05.
bool is_fraction(const Words& key, const Words& words);

}  // namespace offhand::english
