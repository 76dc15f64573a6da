#pragma once

#include "model/family.h"

namespace offhand::wasm {

// The models that this binary runs.
const tasks::Family& family();

}  // namespace offhand::wasm
