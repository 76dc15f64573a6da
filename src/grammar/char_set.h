#pragma once

#include <algorithm>
#include <vector>

#include "text/unicode.h"

namespace offhand::grammar {

using CharRange = text::CodePointRange;
using CharSet = std::vector<CharRange>;

// The code points that are not in `set`, as ascending, separate ranges.
inline CharSet complement(CharSet set) {
  std::ranges::sort(set, {}, &CharRange::first);
  CharSet gaps;
  char32_t next = 0;
  for (const CharRange range : set) {
    if (range.first > next) gaps.push_back({next, range.first - 1});
    next = std::max<char32_t>(next, range.last + 1);
  }
  if (next <= text::kMaxCodePoint) gaps.push_back({next, text::kMaxCodePoint});
  return gaps;
}

inline CharSet normalize(CharSet set) {
  return complement(complement(std::move(set)));
}

}  // namespace offhand::grammar
