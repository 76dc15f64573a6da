#pragma once

#include <string>
#include <string_view>

#include "base/json.h"

namespace offhand::contract {

// Content as a model reads it. A string is itself, an object is `key: value` lines, an array is
// `- item` lines, and nesting is indentation. There are no braces, which Flan-T5 cannot read.
Task<std::string> render_content(const Json& content);

// True when there is nothing but white space, Unicode's included.
bool is_blank(std::string_view text);

}  // namespace offhand::contract
