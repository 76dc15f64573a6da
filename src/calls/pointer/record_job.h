#pragma once

#include "calls/pointer/ensemble.h"

namespace offhand::pointer {

// The record that a text gives.
Task<Json> find_record(contract::ExtractRequest request, Ensemble& ensemble);

}  // namespace offhand::pointer
