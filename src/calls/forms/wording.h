#pragma once

#include <span>
#include <string>
#include <string_view>

#include "calls/forms/facets.h"
#include "calls/forms/form.h"

// What a slot's name and description say about how its values are written.
namespace offhand::forms {

// Makes a text slot a date or a time, if its format, pattern or description asks for one.
void choose_layout(Slot& slot, const Facets& facets);

// Gives a numeric slot the unit that it states. `siblings` are the slots of its object, with
// itself.
void choose_unit(Slot& slot, const Json* maximum, std::span<const Slot> siblings);

}  // namespace offhand::forms
