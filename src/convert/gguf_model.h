#pragma once

#include <vector>

#include "convert/gguf.h"
#include "convert/source_model.h"

namespace offhand::convert {

struct GgufModel {
  SourceModel model;
  std::vector<SourceTensor> tensors;
};

// Restates a GGUF file as the checkpoint that it was made from: its configuration, its tokenizer,
// and its tensors' names and values.
GgufModel read_gguf_model(const GgufHeader& header);

// A GGUF file of modern-bert whose last layers are Laya's decision head. `decision` has the type
// and the temperatures, or is null if the file has no such head, which is refused.
GgufModel read_gguf_laya(const GgufHeader& header, Json decision);

// A GGUF file of qwen35, with Kev's pointer head if `decision`, which may be null, says so.
GgufModel read_gguf_qwen35(const GgufHeader& header, Json decision);

}  // namespace offhand::convert
