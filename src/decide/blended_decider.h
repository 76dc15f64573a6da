#pragma once

#include "model/services.h"

namespace offhand::tasks {

// Blends a prompted model's scores with an encoder's similarities, or uses the one that there is.
extern const Method<Decider> kBlendedDecisions;

}  // namespace offhand::tasks
