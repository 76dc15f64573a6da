#pragma once

#include "base/json.h"
#include "base/task.h"
#include "kernels/device.h"
#include "model/plan.h"

// A GPU is tried before any weights arrive, since they go either to it or to the CPU's memory. So
// each network is rehearsed on both: two layers of its own shapes and encodings, with seeded random
// weights and a random adapter. That also compiles every shader that the model will use.
namespace offhand::model {

// `{error}`: the largest distance between a row of the GPU's states and the CPU's, as a share of
// that row's length. It is null if one is not a number.
Task<Json> check_device(Plan plan, kernels::Device& device);

// `{cpu_ms, gpu_ms}` of a short request to the first network, as if it had all of its layers, and
// on one thread.
Task<Json> race_device(Plan plan, kernels::Device& device, double (*now_ms)());

}  // namespace offhand::model
