#pragma once

#include "convert/source_model.h"

namespace offhand::convert {

// Laya, and models of its layout such as Julia, keep the encoder's settings and the tokenizer in
// subfolders, and the decision head's in rl_agent_config.json or julia_config.json.
bool is_laya_folder(const TextFiles& files);

// The encoder's configuration, with the head's settings under `decision`.
SourceModel read_laya_folder(TextFiles files);

}  // namespace offhand::convert
