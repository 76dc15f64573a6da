#pragma once

#include <vector>

#include "calls/pointer/mentions.h"

namespace offhand::pointer {

using Mentions = std::vector<const Mention*>;  // In spoken order.

// Which values each slot takes if the text makes some number of calls.
struct Arrangement {
  std::vector<Mentions> values;
  float score = 0;
  // Among the best arrangements, the weight of those with the same values: in each slot, and in
  // all.
  std::vector<float> agreement;
  float probability = 0;
};

// The slots choose together, so that no words serve two of them and the calls are worded alike.
// `lists` has the values of each slot that takes several in one call, which are already settled.
Task<Arrangement> arrange(const Findings& found, const std::vector<Mentions>& lists,
                          std::size_t calls);

inline bool takes_several(const forms::Slot& slot) {
  return slot.is_list || slot.group;
}

// Whether they are not all one value.
bool differ(const Mentions& values);

// Whether they are said as a list, as in "3 m, 5 m and 8 m".
bool is_series(const Mentions& values, const Words& words);

}  // namespace offhand::pointer
