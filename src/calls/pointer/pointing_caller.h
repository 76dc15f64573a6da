#pragma once

#include "model/services.h"

namespace offhand::tasks {

// Fills in calls and records with the pointer adapters, their networks and a sentence encoder.
extern const Method<Caller> kPointedCalls;

}  // namespace offhand::tasks
