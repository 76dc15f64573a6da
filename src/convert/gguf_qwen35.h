#pragma once

#include "convert/gguf_model.h"

namespace offhand::weights {

// A GGUF file of qwen35, with Kev's pointer head if `decision`, which may be null, says so.
GgufModel read_gguf_qwen35(const GgufHeader& header, Json decision);

}  // namespace offhand::weights
