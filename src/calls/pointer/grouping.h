#pragma once

#include <vector>

#include "calls/forms/record.h"
#include "calls/pointer/mentions.h"

namespace offhand::pointer {

// The values of one call or record.
struct Filling {
  std::vector<forms::Pick> picks;
  std::vector<Range> places;  // The words of each pick.
  // That every pick is right, that each empty slot should be, and that there are this many calls.
  float probability = 1;
  bool lacks_required = false;
};

// The values of a form that is filled once.
Filling fill_once(const forms::Form& form, const std::vector<SlotMentions>& found,
                  const Words& words);

// One filling for each time that the text calls the tool, in spoken order.
std::vector<Filling> fill_calls(const forms::Form& form, const std::vector<SlotMentions>& found,
                                const Verdict& verdict, const Words& words);

}  // namespace offhand::pointer
