#pragma once

#include "calls/forms/response.h"
#include "calls/pointer/ensemble.h"

namespace offhand::pointer {

// The calls that a request makes, or those that it makes of pending ones.
Task<Json> find_calls(contract::CallRequest request, Ensemble& ensemble);

}  // namespace offhand::pointer
