#pragma once

#include "decide/training_set.h"

namespace offhand::decide {

model::Job teach(contract::TeachRequest request, Scorers scorers, TrainingCache& cache,
                 model::JobStatus& status);

}  // namespace offhand::decide
