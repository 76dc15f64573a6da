#pragma once

#include <span>

#include "model/plan.h"

namespace offhand::tasks {

// Finds an adapter's network among `all` by the hash that it is pinned to, and checks that the two
// fit. Throws `model_unavailable` if they do not, or if an adapter already planned has its place.
AdapterPlan plan_adapter(const ComponentPlan& adapter, std::span<const ComponentPlan> all);

}  // namespace offhand::tasks
