#pragma once

#include "model/services.h"

namespace offhand::decide {

// Laya's readout. Each question is one sequence, and each option's logit is read at its mask:
//   CLS question SEP MASK option MASK option ... SEP state SEP
extern const model::Method<model::Decider> kMarkerDecisions;

// Kev reads the state once, and then each question with its options as a branch of its own.
extern const model::Method<model::Decider> kKevDecisions;

// Tev1's readout, which any chat model can be given: the options get letters, and an option's
// logit is that of its letter as the first token of the reply.
extern const model::Method<model::Decider> kLetterDecisions;

}  // namespace offhand::decide
