#pragma once

#include "model/services.h"

namespace offhand::tasks {

// Laya's readout. Each question is one sequence, and each option's logit is read at its mask:
//   CLS question SEP MASK option MASK option ... SEP state SEP
extern const Method<Decider> kMarkerDecisions;

}  // namespace offhand::tasks
