#pragma once

#include "decide/lesson.h"

namespace offhand::tasks {

Job evaluate(contract::EvaluateRequest request, Scorers scorers, Lessons& lessons,
             JobStatus& status);

}  // namespace offhand::tasks
