#include <algorithm>
#include <array>
#include <string>
#include <utility>

#include "convert/gguf_model.h"
#include "convert/gguf_names.h"
#include "convert/gguf_tokenizer.h"

namespace offhand::convert {
namespace {

constexpr auto kLayaOuterNames = std::to_array<Rename>({
    {"token_embd", "encoder.embeddings.tok_embeddings"},
    {"token_embd_norm", "encoder.embeddings.norm"},
    {"output_norm", "encoder.final_norm"},
    {"token_types", "type_emb"},
    {"cls.norm", "scorer.0"},
    {"cls", "scorer.1"},
    {"cls.output", "scorer.3"},
});

constexpr auto kEncoderNames = std::to_array<Rename>({
    {"attn_norm", "attn_norm"},
    {"attn_qkv", "attn.Wqkv"},
    {"attn_output", "attn.Wo"},
    {"ffn_norm", "mlp_norm"},
    {"ffn_up", "mlp.Wi"},
    {"ffn_down", "mlp.Wo"},
});

constexpr auto kHeadNames = std::to_array<Rename>({
    {"attn_norm", "norm1"},
    {"attn_qkv", "self_attn.in_proj"},
    {"attn_output", "self_attn.out_proj"},
    {"ffn_norm", "norm2"},
    {"ffn_up", "linear1"},
    {"ffn_down", "linear2"},
});

std::string laya_key(const char* name) {
  return std::string("modern-bert.") + name;
}

std::string makers_name(const GgufHeader& header, const std::string& name,
                        std::uint32_t encoder_layers) {
  GgufName parts(name);
  std::string path;
  std::span<const Rename> table = kLayaOuterNames;
  if (parts.layer && *parts.layer < encoder_layers) {
    path = "encoder.layers." + std::to_string(*parts.layer) + ".";
    table = kEncoderNames;
  } else if (parts.layer) {
    path = "head.layers." + std::to_string(*parts.layer - encoder_layers) + ".";
    table = kHeadNames;
    // PyTorch's attention calls these in_proj_weight and in_proj_bias.
    if (parts.stem == "attn_qkv" && !parts.suffix.empty()) parts.suffix[0] = '_';
  }
  const std::optional<std::string> renamed = parts.renamed(table);
  if (!renamed) throw unknown_tensor(header, name);
  return path + *renamed;
}

Json read_encoder(const GgufHeader& header, std::uint32_t layers) {
  Json config;
  config["model_type"] = "modernbert";
  config["vocab_size"] = header.rows_of("token_embd.weight");
  config["hidden_size"] = header.count(laya_key("embedding_length"));
  config["intermediate_size"] = header.first(laya_key("feed_forward_length"));
  config["num_hidden_layers"] = layers;
  config["num_attention_heads"] = header.first(laya_key("attention.head_count"));
  config["max_position_embeddings"] = header.count(laya_key("context_length"));
  config["norm_eps"] = header.number(laya_key("attention.layer_norm_epsilon"), 1e-5);
  config["hidden_activation"] = header.text(laya_key("hidden_activation"), "gelu");
  config["local_attention"] = header.count(laya_key("attention.sliding_window"), 128);
  config["global_attn_every_n_layers"] =
      header.count(laya_key("attention.sliding_window_pattern"), 3);
  config["global_rope_theta"] = header.number(laya_key("rope.freq_base"), 160000);
  config["local_rope_theta"] = header.number(laya_key("rope.freq_base_swa"), 10000);
  return config;
}

void add_limits(const GgufHeader& header, Json& decision) {
  // Only the prompt's template tells Julia from Laya, whose default criteria it lacks.
  const std::string prompt = header.text("tokenizer.chat_template.systemone", "");
  const bool is_julia = !prompt.empty() && prompt.find("the statement holds") == std::string::npos;
  if (is_julia) decision["variant"] = "julia";
  // The file omits the length that the model was trained to. Laya's follows from its other limit.
  const std::uint32_t head_tokens = header.count(laya_key("decision.max_head_tokens"));
  std::uint32_t length = header.count(laya_key("context_length"));
  if (!is_julia && head_tokens == 192) length = std::min(length, 512U);
  if (!is_julia && head_tokens == 256) length = std::min(length, 1024U);
  decision["max_len"] = length;
  decision["head_max_len"] = head_tokens;
}

void add_special_tokens(const GgufHeader& header, Json& decision) {
  // Later kinds win. GGUF misspells "separator".
  constexpr auto kKinds = std::to_array<Rename>({{"bos", "cls_token"},
                                                 {"cls", "cls_token"},
                                                 {"eos", "sep_token"},
                                                 {"seperator", "sep_token"},
                                                 {"mask", "mask_token"}});
  for (const auto& [kind, name] : kKinds) {
    const std::string text = gguf_special_token(header, std::string(kind));
    if (!text.empty()) decision[std::string(name)] = text;
  }
}

}  // namespace

GgufModel read_gguf_laya(const GgufHeader& header, Json decision) {
  if (decision.is_null()) {
    throw bad_model(header.file() +
                    " is a plain modern-bert encoder, which is not supported. Offhand runs "
                    "modern-bert only with Laya's decision head.");
  }
  const std::uint32_t layers = header.count(laya_key("block_count"));
  const std::uint32_t head_layers = header.count(laya_key("decision.block_count"));
  if (head_layers >= layers) throw damaged(header.file(), "its head leaves the encoder no layers");
  decision["head_layers"] = head_layers;
  add_limits(header, decision);
  add_special_tokens(header, decision);
  Json config = read_encoder(header, layers - head_layers);
  config["decision"] = std::move(decision);
  std::vector<SourceTensor> tensors = header.tensors();
  for (SourceTensor& tensor : tensors) {
    tensor.name = makers_name(header, tensor.name, layers - head_layers);
  }
  return {{std::move(config), gguf_tokenizer_json(header), nullptr}, std::move(tensors)};
}

}  // namespace offhand::convert
