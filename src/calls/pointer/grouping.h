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
  float check = 0;  // The log of the probability that the check gave it, if there is one.
};

// One filling for each time that the text calls a tool, in spoken order.
struct Fillings {
  std::vector<Filling> calls;
  float score = 0;  // In log-odds, against other readings of the same evidence.
};

// The values of a form that is filled once.
Filling fill_once(const Findings& found);

Task<Fillings> fill_calls(const Findings& found);

}  // namespace offhand::pointer
