#pragma once

#include <vector>

#include "convert/gguf.h"
#include "convert/source_model.h"

namespace offhand::weights {

struct GgufModel {
  SourceModel model;
  std::vector<SourceTensor> tensors;
};

// Restates a GGUF file as the checkpoint that it was made from: its configuration, its tokenizer,
// and its tensors' names and values.
GgufModel read_gguf_model(const GgufHeader& header);

}  // namespace offhand::weights
