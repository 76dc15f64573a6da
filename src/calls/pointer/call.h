#pragma once

#include "calls/pointer/filler.h"
#include "contract/call.h"
#include "model/job.h"

namespace offhand::tasks {

Job call(contract::CallRequest request, pointer::Filler& filler);

}  // namespace offhand::tasks
