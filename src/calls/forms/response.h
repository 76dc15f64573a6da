#pragma once

#include <string>
#include <vector>

#include "base/json.h"
#include "calls/forms/record.h"

namespace offhand::forms {

struct Call {
  std::string name;
  Record record;
  float confidence = 1;
};

// To six decimals, which hides that it was a float.
Json confidence_json(float confidence);

// `{outcome, calls, incomplete, confidence, usage}`. No calls is a refusal. Here and below, a
// record that dropped anything has a confidence of at most 0.5, and so has its response.
Json call_response(std::vector<Call> calls, float confidence, Json usage);

// `{value, missing, dropped?, fields, confidence, usage}`.
Json extract_response(Record record, float confidence, Json usage);

}  // namespace offhand::forms
