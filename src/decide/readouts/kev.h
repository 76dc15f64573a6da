#pragma once

#include "model/services.h"

namespace offhand::tasks {

// Kev reads the state once, and then each question with its options as a branch of its own.
extern const Method<Decider> kKevDecisions;

}  // namespace offhand::tasks
