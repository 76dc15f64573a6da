#pragma once

#include <string>

#include "base/json.h"
#include "convert/gguf.h"

namespace offhand::convert {

// The tokenizer.json that the file's BPE vocabulary came from.
std::string gguf_tokenizer_json(const GgufHeader& header);

// The text of the token of a `kind` such as "bos" or "mask". Empty if the file names none.
std::string gguf_special_token(const GgufHeader& header, const std::string& kind);

// The ids that end a text: those that the file names, and those that llama.cpp knows by spelling.
Json gguf_end_tokens(const GgufHeader& header);

// {template, bos_token, eos_token}, or null if the file has no chat template.
Json gguf_chat(const GgufHeader& header);

}  // namespace offhand::convert
