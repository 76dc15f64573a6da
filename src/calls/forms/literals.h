#pragma once

#include <string_view>
#include <vector>

#include "calls/forms/values.h"

namespace offhand::forms {

// The outermost bracketed values of a text, in its order: JSON, or as Python writes it, with single
// quotes, tuples, `True` and `None`.
std::vector<Value> read_literals(std::string_view text);

}  // namespace offhand::forms
