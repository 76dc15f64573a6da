#pragma once

#include <vector>

#include "english/clauses.h"

namespace offhand::pointer {

// The clauses that say not to do something, by starting with "don't" or the like.
// The models notice most of them, and a call that was forbidden is too costly to leave to that.
std::vector<Range> prohibitions(const Words& words, const std::vector<Range>& clauses);

}  // namespace offhand::pointer
