#include "convert/lora.h"

#include <cmath>
#include <cstring>

#include "convert/source_file.h"

namespace offhand::convert {
namespace {

constexpr int kMaxRank = 512;

Error unsupported(const std::string& what) {
  return bad_model("This adapter has " + what +
                   ", so it is not a plain LoRA. Merge it with PEFT's `merge_and_unload`, and use "
                   "the result.");
}

bool is_set(const Json& value) {
  return value.is_boolean() ? value.get<bool>() : !value.empty();
}

void require_plain(const Json& config) {
  const Json type = config.value("peft_type", Json("LORA"));
  if (type != Json("LORA")) throw unsupported("the peft_type " + type.dump());
  for (const char* key : {"use_dora", "use_qalora", "lora_bias", "fan_in_fan_out", "rank_pattern",
                          "alpha_pattern", "modules_to_save", "trainable_token_indices",
                          "layer_replication", "alora_invocation_tokens"}) {
    if (is_set(config.value(key, Json()))) throw unsupported(key);
  }
  // The other ways to start, such as PiSSA, change the base too.
  const Json start = config.value("init_lora_weights", Json());
  if (start.is_string() && start != Json("gaussian") && start != Json("eva") &&
      start != Json("orthogonal")) {
    throw unsupported("init_lora_weights " + start.dump());
  }
}

Error wrong_base(const std::string& fault) {
  return bad_model("The LoRA does not fit its base model: " + fault +
                   ". Use the base that adapter_config.json names.");
}

}  // namespace

void LowRankFactor::append(std::string_view bytes) {
  if (bytes.empty()) return;
  const std::size_t before = values.size();
  values.resize(before + bytes.size() / sizeof(float));
  std::memcpy(&values[before], bytes.data(), bytes.size());
}

void LowRankUpdate::add_to_row(std::size_t row, std::span<float> values) const {
  for (std::size_t k = 0; k < a.rows; ++k) {
    const float weight = scale * b.values[row * b.cols + k];
    const float* direction = &a.values[k * a.cols];
    for (std::size_t i = 0; i < values.size(); ++i) values[i] += weight * direction[i];
  }
}

Lora::Lora(const Json& config) {
  require_plain(config);
  const Json rank = config.value("r", Json());
  const Json alpha = config.value("lora_alpha", Json());
  if (!rank.is_number_integer() || rank < 1 || rank > kMaxRank || !alpha.is_number()) {
    throw damaged(kLoraConfigFile, "it needs lora_alpha, and a rank r from 1 to 512");
  }
  rank_ = rank.get<std::size_t>();
  const auto divisor = static_cast<float>(rank_);
  scale_ = alpha.get<float>() /
           (is_set(config.value("use_rslora", Json())) ? std::sqrt(divisor) : divisor);
}

LowRankFactor* Lora::factor_for(const std::string& name, const TensorRoles& roles) {
  constexpr std::string_view kWrapper = "base_model.model.";
  const bool is_a = name.ends_with(".lora_A.weight");
  if (!is_a && !name.ends_with(".lora_B.weight")) throw unsupported("the tensor " + name);
  std::string layer = name.substr(0, name.rfind(".lora_"));
  if (layer.starts_with(kWrapper)) layer.erase(0, kWrapper.size());
  const std::optional<std::string> matrix = roles.pack_name(layer + ".weight");
  if (layer == "lm_head" && matrix != "lm_head.weight")
    throw unsupported("an update of a tied head");
  if (!matrix) return nullptr;
  LowRankUpdate& update = updates_[*matrix];
  LowRankFactor& factor = is_a ? update.a : update.b;
  if (factor.rows != 0) throw bad_model("The LoRA updates " + *matrix + " twice.");
  update.scale = scale_;
  return &factor;
}

const LowRankUpdate* Lora::update_for(const weights::TensorInfo& matrix) {
  const auto found = updates_.find(matrix.name);
  if (found == updates_.end()) return nullptr;
  LowRankUpdate& update = found->second;
  if (update.a.rows != rank_ || update.b.cols != rank_) {
    throw bad_model("The LoRA's update of " + matrix.name + " is not two factors of rank " +
                    std::to_string(rank_) + ".");
  }
  if (update.b.rows != matrix.rows || update.a.cols != matrix.cols) {
    throw wrong_base("its update of " + matrix.name + " has another shape");
  }
  update.is_used = true;
  return &update;
}

void Lora::require_all_used() const {
  if (updates_.empty()) throw bad_model("The LoRA holds no update of its base model.");
  for (const auto& [name, update] : updates_) {
    if (!update.is_used) throw wrong_base("the base has no " + name);
  }
}

}  // namespace offhand::convert
