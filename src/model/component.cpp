#include "model/component.h"

#include "arch/config.h"
#include "base/error.h"
#include "model/plan.h"
#include "weights/hash.h"

namespace offhand::model {
namespace {

// A prime, so that the samples fall on every column.
constexpr std::size_t kSampleStride = 1021;

using weights::mix;
using weights::mix_bytes;

arch::Config embedding_input(const ComponentPlan& plan) {
  return arch::Config(&plan.config).section("embedding_input");
}

std::string passage_prefix(const arch::Config& prompts, const std::string& from_recipe) {
  if (prompts.has("passage")) return prompts.text("passage", "");
  const std::string usual = prompts.text("default", from_recipe);
  // The e5 models' files name no prompts, and e5 pairs these two. Others have the first alone.
  if ((prompts.has("query") ? from_recipe : usual) == "query: ") return "passage: ";
  return usual == prompts.text("query", "") ? "" : usual;
}

Settings read_settings(const ComponentPlan& plan) {
  const arch::Config settings(&plan.settings);
  const arch::Config input = embedding_input(plan);
  const arch::Config prompts = input.section("prompts");
  const std::string from_recipe = settings.text("text_prefix", "");
  const std::string usual = prompts.text("default", from_recipe);
  return {usual,
          prompts.text("query", usual),
          passage_prefix(prompts, from_recipe),
          input.size("max_tokens", SIZE_MAX),
          settings.texts("scripts"),
          settings.number("similarity_weight", 10),
          settings.number("score_prior_weight", 0.5F),
          plan.settings};
}

}  // namespace

Component::Component(const ComponentPlan& plan, kernels::Device* device)
    : settings_(read_settings(plan)),
      pooling_(plan.config.contains("embedding") ? plan.config["embedding"].dump() : ""),
      has_own_prefix_(embedding_input(plan).section("prompts").has("default") ||
                      plan.settings.contains("recognised_as")),
      tokenizer_bytes_(plan.tokenizer_bytes),
      tensors_(plan.tensors, device) {
  set_source(plan.source);
}

void Component::set_source(const Json& source) {
  source_hash_.reset();
  if (!source.contains("files")) return;
  for (const auto& file : source["files"].items()) {
    const std::string hash = arch::Config(&file.value()).text("sha256", "");
    // A sum, since the order of the files means nothing.
    if (file.key().ends_with(".safetensors") && !hash.empty()) {
      source_hash_ = source_hash_.value_or(0) + mix_bytes(0, hash);
    }
  }
}

std::string_view Component::fill(std::string_view bytes) {
  if (!has_text()) {
    const std::string_view part = bytes.substr(0, tokenizer_bytes_ - tokenizer_json_.size());
    tokenizer_json_.reserve(tokenizer_bytes_);
    tokenizer_json_ += part;
    bytes.remove_prefix(part.size());
    if (tokenizer_json_.size() < tokenizer_bytes_) return bytes;
    // Before the weights, which then fill the space that parsing frees.
    tokenizer_.emplace(tokenizer_json_);
    std::string().swap(tokenizer_json_);
  }
  const std::string_view rest = tensors_.fill(bytes);
  sample(bytes.substr(0, bytes.size() - rest.size()));
  return rest;
}

void Component::sample(std::string_view bytes) {
  for (; next_sample_ < bytes.size(); next_sample_ += kSampleStride) {
    sampled_hash_ = mix(sampled_hash_, static_cast<std::uint8_t>(bytes[next_sample_]));
  }
  next_sample_ -= bytes.size();
}

std::uint64_t Component::fingerprint(Basis basis) const {
  const bool by_source = basis == Basis::source && source_hash_;
  std::uint64_t hash = mix_bytes(by_source ? *source_hash_ : sampled_hash_, pooling_);
  if (by_source || has_own_prefix_) hash = mix_bytes(hash, settings_.text_prefix);
  const Adapted* decisions = adapted(Role::decisions);
  return decisions == nullptr ? hash : mix(hash, decisions->own.fingerprint(basis));
}

void Component::build(const ComponentPlan& plan, nn::Workspace& workspace,
                      std::size_t context_length) {
  network_ =
      plan.architecture->create(arch::Config(&plan.config), tensors_, workspace, context_length);
  const arch::Generator* generator = network_->generator();
  if (generator != nullptr && generator->head().outputs() < tokenizer_->size()) {
    throw bad_model("The tokenizer has more tokens than the model.");
  }
}

void Component::attach(const ComponentPlan& plan, Component& base) {
  adapter_.emplace(plan.tensors, tensors_, base.tensors_);
  base.adapted_[static_cast<std::size_t>(plan.adapter->role)].emplace(
      Adapted{base, *adapter_, tensors_, settings_.raw, *this});
}

const Adapted* Component::adapted(Role role) const {
  const std::optional<Adapted>& adapted = adapted_[static_cast<std::size_t>(role)];
  return adapted ? &*adapted : nullptr;
}

}  // namespace offhand::model
