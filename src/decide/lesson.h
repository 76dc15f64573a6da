#pragma once

#include <span>

#include "decide/fit.h"

namespace offhand::decide {

// The head that some examples teach: a fit, and anchors for the examples that it leaves in doubt.
// So it gives each example its answer, and of two answers to one text, the later.
//
// With a `base`, the head also holds all that the base does. It is the base itself if that already
// gives each example its answer, so teaching the same examples again changes nothing.
Task<Head> learn_head(std::span<const Sample> samples, FitMethod method, const Head* base);

}  // namespace offhand::decide
