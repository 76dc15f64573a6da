#pragma once

#include <map>
#include <set>
#include <span>
#include <string>
#include <string_view>

#include "calls/forms/facets.h"
#include "calls/forms/form.h"

// What a slot's name and description say about how its values are written.
namespace offhand::forms {

// Makes a text slot a date or a time, if its format, pattern or description asks for one.
void choose_layout(Slot& slot, const Facets& facets);

// The slots of one object, which together say what its numbers are in.
class Siblings {
 public:
  explicit Siblings(std::span<Slot> slots);

  // Gives a numeric one of them the unit that it states.
  void choose_unit(Slot& slot, const Json* maximum);
  // Then marks feet beside inches, or hours beside minutes.
  void find_terms();

 private:
  bool has_unit_slot(english::Dimension dimension);

  std::span<Slot> slots_;
  bool has_hour_ = false;
  std::vector<const Slot*> unit_slots_;
  std::map<english::Dimension, bool> has_unit_slot_;
  std::set<english::Dimension> chosen_;
};

}  // namespace offhand::forms
