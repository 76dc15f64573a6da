#pragma once

#include "convert/gguf_model.h"

namespace offhand::weights {

// A GGUF file of modern-bert whose last layers are Laya's decision head. `decision` has the type
// and the temperatures, or is null if the file has no such head, which is refused.
GgufModel read_gguf_laya(const GgufHeader& header, Json decision);

}  // namespace offhand::weights
