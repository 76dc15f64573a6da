#pragma once

#include "kernels/device.h"

namespace offhand::wasm {

// The host's GPU. Only an operation whose arguments say that there is one may use it.
kernels::Device& host_gpu();

// Whether a job has asked for results that were not there, since this was last called.
bool gpu_is_awaited();

}  // namespace offhand::wasm
