#pragma once

#include "decide/lesson.h"

namespace offhand::tasks {

Job teach(contract::TeachRequest request, Scorers scorers, Lessons& lessons, JobStatus& status);

}  // namespace offhand::tasks
