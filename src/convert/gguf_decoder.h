#pragma once

#include <string>

#include "convert/gguf_model.h"

namespace offhand::convert {

// A GGUF file of llama, qwen2 or qwen3. Llama 3's RoPE scaling survives only as a vector of
// divisors, named `rope_freqs.weight`.
GgufModel read_gguf_decoder(const GgufHeader& header, const std::string& architecture);

// What these have in common with other decoders: the keys of config.json, and the tensors' names.
// "blk.3.attn_q.weight" becomes "model.layers.3.self_attn.q_proj.weight".
Json gguf_decoder_config(const GgufHeader& header, const std::string& architecture);
std::string gguf_decoder_name(const GgufHeader& header, const std::string& name);

}  // namespace offhand::convert
