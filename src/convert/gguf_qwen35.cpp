#include <algorithm>
#include <array>
#include <string>
#include <utility>

#include "convert/gguf_decoder.h"
#include "convert/gguf_model.h"
#include "convert/gguf_names.h"
#include "convert/gguf_tokenizer.h"
#include "convert/kev_head.h"
#include "weights/element_type.h"

namespace offhand::convert {
namespace {

constexpr std::uint32_t kMaxLayers = 256;
constexpr std::uint64_t kMaxHeadSide = std::uint64_t{1} << 16;

constexpr auto kQwen35LayerNames = std::to_array<Rename>({
    {"post_attention_norm", "post_attention_layernorm"},
    {"attn_qkv", "linear_attn.in_proj_qkv"},
    {"attn_gate", "linear_attn.in_proj_z"},
    {"ssm_alpha", "linear_attn.in_proj_a"},
    {"ssm_beta", "linear_attn.in_proj_b"},
    {"ssm_conv1d", "linear_attn.conv1d"},
    {"ssm_dt", "linear_attn.dt_bias"},
    {"ssm_a", "linear_attn.A_log"},
    {"ssm_norm", "linear_attn.norm"},
    {"ssm_out", "linear_attn.out_proj"},
});

std::string qwen35_key(const char* name) {
  return std::string("qwen35.") + name;
}

// The blocks after these predict further tokens, and are left out.
std::uint32_t count_layers(const GgufHeader& header) {
  const std::uint32_t blocks = header.count(qwen35_key("block_count"));
  const std::uint32_t further = header.count(qwen35_key("nextn_predict_layers"), 0);
  if (further >= blocks || blocks > kMaxLayers) {
    throw damaged(header.file(), "its count of layers cannot be right");
  }
  return blocks - further;
}

Json read_config(const GgufHeader& header, std::uint32_t layers) {
  Json config = gguf_decoder_config(header, "qwen35");
  config["model_type"] = "qwen3_5";
  config["num_hidden_layers"] = layers;
  Json& types = config["layer_types"];
  for (std::uint32_t layer = 0; layer < layers; ++layer) {
    const bool is_linear = header.has_tensor("blk." + std::to_string(layer) + ".ssm_out.weight");
    types.push_back(is_linear ? "linear_attention" : "full_attention");
  }
  const auto head = config["head_dim"].get<std::uint32_t>();
  config["partial_rotary_factor"] =
      static_cast<double>(header.count(qwen35_key("rope.dimension_count"), head / 4)) / head;
  const std::uint32_t value_heads = header.count(qwen35_key("ssm.time_step_rank"));
  config["linear_conv_kernel_dim"] = header.count(qwen35_key("ssm.conv_kernel"));
  config["linear_num_key_heads"] = header.count(qwen35_key("ssm.group_count"));
  config["linear_key_head_dim"] = header.count(qwen35_key("ssm.state_size"));
  config["linear_num_value_heads"] = value_heads;
  config["linear_value_head_dim"] =
      header.count(qwen35_key("ssm.inner_size")) / std::max(value_heads, 1U);
  // Every tensor has its value heads in the same new order, so only their key heads change.
  config["linear_value_heads_tiled"] = header.count(qwen35_key("ssm.v_head_reordered"), 1) != 0;
  return config;
}

SourceTensor as_its_makers_have_it(const GgufHeader& header, SourceTensor tensor) {
  GgufName parts(tensor.name);
  if (parts.stem == "ssm_a") tensor.restoration = Restoration::log_of_negative;
  if (parts.stem.ends_with("_norm") && parts.stem != "ssm_norm") {
    tensor.restoration = Restoration::subtract_one;
  }
  if (parts.stem == "ssm_a" || parts.stem == "ssm_dt") parts.suffix.clear();
  const std::optional<std::string> renamed = parts.renamed(kQwen35LayerNames);
  tensor.name = parts.layer && renamed
                    ? "model.layers." + std::to_string(*parts.layer) + "." + *renamed
                    : gguf_decoder_name(header, tensor.name);
  return tensor;
}

// The file stacks the head's queries on its keys, in one matrix and one bias.
void add_halves(const GgufHeader& header, SourceTensor stacked, const std::string& suffix,
                std::vector<SourceTensor>& tensors) {
  const auto is_small = [](std::uint64_t side) { return side <= kMaxHeadSide; };
  if (stacked.shape.empty() || stacked.shape.size() > 2 || stacked.shape[0] % 2 != 0 ||
      !std::ranges::all_of(stacked.shape, is_small)) {
    throw damaged(header.file(), "its " + stacked.name + " is not two halves");
  }
  stacked.shape[0] /= 2;
  const std::uint64_t count = stacked.shape[0] * (stacked.shape.size() > 1 ? stacked.shape[1] : 1);
  // A type that is not known is refused later, by name.
  const weights::ElementType* type = weights::find_element_type(stacked.type);
  for (const char* half : {"head.q", "head.k"}) {
    stacked.name = half + suffix;
    tensors.push_back(stacked);
    if (type != nullptr) stacked.offset += type->size_of(count);
  }
}

}  // namespace

GgufModel read_gguf_qwen35(const GgufHeader& header, Json decision) {
  const std::uint32_t layers = count_layers(header);
  const bool is_kev = !decision.is_null() && decision["type"] == Json("kev");
  std::vector<SourceTensor> tensors;
  for (const SourceTensor& tensor : header.tensors()) {
    const GgufName parts(tensor.name);
    // Ollama keeps the vision tower in the same file.
    const bool is_unused = tensor.name.starts_with("v.") || tensor.name.starts_with("mm.") ||
                           tensor.name.starts_with("mtp.") || parts.layer >= layers;
    if (is_kev && parts.stem == "cls.output") {
      add_halves(header, tensor, parts.suffix, tensors);
    } else if (!is_unused) {
      tensors.push_back(as_its_makers_have_it(header, tensor));
    }
  }
  SourceModel model{read_config(header, layers), gguf_tokenizer_json(header), gguf_chat(header)};
  if (is_kev) {
    decision["head_dim"] = header.rows_of("cls.output.weight") / 2;
    make_kev(model, std::move(decision));
  } else if (!decision.is_null()) {
    model.config["decision"] = std::move(decision);
  }
  return {std::move(model), std::move(tensors)};
}

}  // namespace offhand::convert
