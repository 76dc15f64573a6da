#include "convert/gguf_decoder.h"

#include <algorithm>
#include <array>
#include <utility>

#include "convert/gguf_names.h"
#include "convert/gguf_tokenizer.h"

namespace offhand::convert {
namespace {

constexpr auto kOuterNames = std::to_array<Rename>({
    {"token_embd", "model.embed_tokens"},
    {"output_norm", "model.norm"},
    {"output", "lm_head"},
    {"rope_freqs", "rope_freqs"},
});

constexpr auto kLayerNames = std::to_array<Rename>({
    {"attn_norm", "input_layernorm"},
    {"attn_q", "self_attn.q_proj"},
    {"attn_k", "self_attn.k_proj"},
    {"attn_v", "self_attn.v_proj"},
    {"attn_q_norm", "self_attn.q_norm"},
    {"attn_k_norm", "self_attn.k_norm"},
    {"attn_output", "self_attn.o_proj"},
    {"ffn_norm", "post_attention_layernorm"},
    {"ffn_gate", "mlp.gate_proj"},
    {"ffn_up", "mlp.up_proj"},
    {"ffn_down", "mlp.down_proj"},
});

std::uint32_t read_head_size(const GgufHeader& header, const std::string& prefix) {
  const std::uint32_t heads = std::max(header.largest(prefix + "attention.head_count"), 1U);
  const std::uint32_t size = header.count(prefix + "attention.key_length",
                                          header.count(prefix + "embedding_length") / heads);
  if (size == 0 || size > 1024 || size % 2 != 0 ||
      header.count(prefix + "attention.value_length", size) != size) {
    throw bad_model(
        header.file() +
        " is not supported: its keys and values must be of one even size, up to 1,024.");
  }
  return size;
}

Json read_rope_scaling(const GgufHeader& header, const std::string& prefix) {
  if (!header.has(prefix + "factor")) return nullptr;
  const std::string type = header.has(prefix + "type") ? header.text(prefix + "type") : "linear";
  if (type == "none") return nullptr;
  return {{"rope_type", type}, {"factor", header.number(prefix + "factor")}};
}

}  // namespace

Json gguf_decoder_config(const GgufHeader& header, const std::string& architecture) {
  const std::string prefix = architecture + ".";
  const std::uint32_t heads = header.largest(prefix + "attention.head_count");
  const std::string shared_heads = prefix + "attention.head_count_kv";
  const std::string theta = prefix + "rope.freq_base";
  Json config;
  config["model_type"] = architecture;
  config["vocab_size"] = header.rows_of("token_embd.weight");
  config["hidden_size"] = header.count(prefix + "embedding_length");
  config["intermediate_size"] = header.count(prefix + "feed_forward_length");
  config["num_hidden_layers"] = header.count(prefix + "block_count");
  config["num_attention_heads"] = heads;
  config["num_key_value_heads"] = header.has(shared_heads) ? header.largest(shared_heads) : heads;
  config["head_dim"] = read_head_size(header, prefix);
  config["max_position_embeddings"] = header.count(prefix + "context_length");
  config["rms_norm_eps"] = header.number(prefix + "attention.layer_norm_rms_epsilon");
  config["rope_theta"] = header.has(theta) ? header.number(theta) : 10000.0;
  config["rope_scaling"] = read_rope_scaling(header, prefix + "rope.scaling.");
  config["hidden_act"] = "silu";
  config["attention_bias"] = header.has_tensor("blk.0.attn_output.bias");
  config["mlp_bias"] = header.has_tensor("blk.0.ffn_down.bias");
  config["tie_word_embeddings"] = !header.has_tensor("output.weight");
  config["eos_token_id"] = gguf_end_tokens(header);
  return config;
}

std::string gguf_decoder_name(const GgufHeader& header, const std::string& name) {
  const GgufName parts(name);
  const auto renamed = parts.layer ? parts.renamed(kLayerNames) : parts.renamed(kOuterNames);
  if (!renamed) throw unknown_tensor(header, name);
  return parts.layer ? "model.layers." + std::to_string(*parts.layer) + "." + *renamed : *renamed;
}

GgufModel read_gguf_decoder(const GgufHeader& header, const std::string& architecture) {
  Json config = gguf_decoder_config(header, architecture);
  const auto head = config["head_dim"].get<std::uint32_t>();
  if (header.count(architecture + ".rope.dimension_count", head) != head) {
    throw bad_model(
        header.file() +
        " is not supported: its keys, values and rotary embeddings must be of one size.");
  }
  std::vector<SourceTensor> tensors = header.tensors();
  for (SourceTensor& tensor : tensors) {
    // llama.cpp rotates neighbouring pairs for llama, so its converter reorders queries and keys.
    const bool is_rotated = tensor.name.find(".attn_q.") != std::string::npos ||
                            tensor.name.find(".attn_k.") != std::string::npos;
    if (is_rotated && architecture == "llama") tensor.interleaved_head = head;
    tensor.name = gguf_decoder_name(header, tensor.name);
  }
  return {{std::move(config), gguf_tokenizer_json(header), gguf_chat(header)}, std::move(tensors)};
}

}  // namespace offhand::convert
