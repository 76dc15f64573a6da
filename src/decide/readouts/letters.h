#pragma once

#include "model/services.h"

namespace offhand::tasks {

// Tev1's readout, which any chat model can be given: the options get letters, and an option's
// logit is that of its letter as the first token of the reply.
extern const Method<Decider> kLetterDecisions;

}  // namespace offhand::tasks
