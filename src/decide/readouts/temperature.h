#pragma once

#include "arch/config.h"
#include "contract/request.h"

namespace offhand::tasks {

// The checkpoint's own temperature for this type of question and this many options, or 1.
// `decision` is that section of its configuration. Throws `bad_model` unless it is above 0.
float checkpoint_temperature(const arch::Config& decision, const contract::Question& question);

}  // namespace offhand::tasks
