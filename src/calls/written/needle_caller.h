#pragma once

#include "model/services.h"

namespace offhand::tasks {

// `call` and `extract` on Needle 2 and 3.
extern const Method<Caller> kNeedleCalls;

}  // namespace offhand::tasks
