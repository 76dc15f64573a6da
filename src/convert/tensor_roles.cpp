#include "convert/tensor_roles.h"

#include <algorithm>
#include <initializer_list>
#include <utility>
#include <vector>

#include "base/error.h"
#include "weights/tensor.h"

namespace offhand::convert {
namespace {

std::string model_type(const Json& config) {
  const Json type = config.value("model_type", Json());
  if (!type.is_string()) throw bad_model("config.json does not name its model_type.");
  if (!config.value("quantization_config", Json()).is_null()) {
    throw bad_model(
        "This checkpoint is already quantized (config.json has a quantization_config). Use the "
        "model's float weights or a GGUF file.");
  }
  return type.get<std::string>();
}

// The names of the token embedding, the engine's own first.
std::vector<std::string> embedding_names(const Json& config, bool is_t5, bool own_head) {
  std::vector<std::string> names{"model.embed_tokens.weight"};
  if (is_t5) {
    names = {"shared.weight", "encoder.embed_tokens.weight", "decoder.embed_tokens.weight"};
  }
  if (!own_head && config.value("tie_word_embeddings", Json(is_t5)) == true)
    names.emplace_back("lm_head.weight");
  return names;
}

bool starts_with_any(std::string_view name, std::initializer_list<std::string_view> starts) {
  return std::ranges::any_of(starts, [&](std::string_view each) { return name.starts_with(each); });
}

bool ends_with_any(std::string_view name, std::initializer_list<std::string_view> ends) {
  return std::ranges::any_of(ends, [&](std::string_view each) { return name.ends_with(each); });
}

std::optional<std::string> bert_name(std::string_view name) {
  if (name.starts_with("bert.")) name.remove_prefix(5);
  const bool in_encoder = name.starts_with("embeddings.") || name.starts_with("encoder.");
  if (!in_encoder || name.ends_with("_ids")) return std::nullopt;
  // Checkpoints that were converted from TensorFlow keep its names for a norm's parameters.
  const std::string layer(name.substr(0, name.rfind('.')));
  if (name.ends_with(".gamma")) return layer + ".weight";
  if (name.ends_with(".beta")) return layer + ".bias";
  return std::string(name);
}

std::optional<std::string> deberta_name(std::string_view name) {
  const bool used = starts_with_any(name, {"deberta.", "pooler.", "classifier."}) &&
                    !ends_with_any(name, {"_ids", ".position_embeddings.weight"});
  return used ? std::optional(std::string(name)) : std::nullopt;
}

}  // namespace

TensorRoles::Kind TensorRoles::kind_of(const Json& config) {
  const std::string type = model_type(config);
  if (weights::is_adapter(config)) return Kind::adapter;
  if (type == "bert") return Kind::bert;
  if (type == "deberta-v2") return Kind::deberta;
  if (type == "t5") return Kind::t5;
  if (type == "llama" || type == "qwen2" || type == "qwen3" || type == "qwen3_5") {
    return Kind::decoder;
  }
  if (type == "modernbert" && config.contains("decision")) return Kind::laya;
  throw bad_model("The architecture \"" + type +
                  "\" is not supported. Offhand runs t5, bert, deberta-v2, llama, qwen2, qwen3, "
                  "qwen3_5, modernbert with Laya's decision head, and Needle's .cact files.");
}

TensorRoles::TensorRoles(const Json& config, const std::set<std::string, std::less<>>& names,
                         bool own_head)
    : kind_(kind_of(config)) {
  if (kind_ != Kind::t5 && kind_ != Kind::decoder) return;
  std::set<std::string, std::less<>> usual_names;
  for (const std::string& name : names) usual_names.insert(usual_name(name));
  const std::vector<std::string> aliases = embedding_names(config, kind_ == Kind::t5, own_head);
  embedding_name_ = aliases.front();
  for (const std::string& alias : aliases) {
    if (embedding_source_.empty() && usual_names.contains(alias)) embedding_source_ = alias;
    embedding_aliases_.insert(alias);
  }
}

// A decoder may have been saved inside a model that also sees, or without its language head.
std::string TensorRoles::usual_name(std::string_view name) const {
  if (kind_ != Kind::decoder) return std::string(name);
  for (const std::string_view wrapper : {"model.language_model.", "language_model."}) {
    if (name.starts_with(wrapper)) name.remove_prefix(wrapper.size());
  }
  const bool is_bare = starts_with_any(name, {"embed_tokens.", "layers.", "norm."});
  return (is_bare ? "model." : "") + std::string(name);
}

std::optional<std::string> TensorRoles::pack_name(std::string_view name) const {
  if (kind_ == Kind::adapter) return std::string(name);
  if (kind_ == Kind::bert) return bert_name(name);
  if (kind_ == Kind::deberta) return deberta_name(name);
  std::string usual = usual_name(name);
  if (embedding_aliases_.contains(usual)) {
    return usual == embedding_source_ ? std::optional(embedding_name_) : std::nullopt;
  }
  const bool unused =
      ends_with_any(usual, {".inv_freq", ".EncDecAttention.relative_attention_bias.weight"}) ||
      starts_with_any(usual, {"model.visual.", "visual.", "mtp.", "model.mtp."}) ||
      (kind_ == Kind::laya &&
       !starts_with_any(usual, {"encoder.", "head.", "type_emb.", "scorer."}));
  return unused ? std::nullopt : std::optional(std::move(usual));
}

bool is_convolution(std::string_view pack_name) {
  return pack_name.ends_with(".conv1d.weight");
}

}  // namespace offhand::convert
