#pragma once

#include "calls/pointer/check.h"

namespace offhand::pointer {

// The calls to one tool that the pointer and the check like best together. Where the check doubts
// a call, its rivals are the best that the pointer can do without each of its values in turn:
// another value, two fields swapped, a value left out, or one call fewer.
Task<std::vector<Filling>> checked_calls(const contract::Tool& tool, Findings found, Check& check);

}  // namespace offhand::pointer
