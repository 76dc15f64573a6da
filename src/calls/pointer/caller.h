#pragma once

#include "model/services.h"

namespace offhand::pointer {

// Fills in calls and records with the pointer adapters, their networks and a sentence encoder.
extern const model::Method<model::Caller> kPointedCalls;

}  // namespace offhand::pointer
