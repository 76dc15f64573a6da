#pragma once

#include <string>

#include "base/json.h"

namespace offhand::decide {

// As `json.dumps(value, ensure_ascii=False)` writes it, with a space after each comma and colon.
// Several models were trained on that.
std::string python_json(const Json& value);

// Content for a place that has room only for a string: `text`, unless it was sent as `structured`.
inline std::string as_text(const std::string& text, const Json& structured) {
  return structured.is_null() ? text : python_json(structured);
}

}  // namespace offhand::decide
