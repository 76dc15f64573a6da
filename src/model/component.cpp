#include "model/component.h"

#include "arch/config.h"
#include "base/error.h"
#include "model/plan.h"

namespace offhand::model {
namespace {

// A prime, so that the samples fall on every column.
constexpr std::size_t kSampleStride = 1021;

// A step of FNV-1a.
std::uint64_t mix(std::uint64_t hash, std::uint64_t value) {
  return (hash ^ value) * 0x100000001B3;
}

Settings read_settings(const Json& raw) {
  const arch::Config settings(&raw);
  return {settings.text("text_prefix", ""), settings.texts("scripts"),
          settings.number("similarity_weight", 10), settings.number("score_prior_weight", 0.5F),
          raw};
}

}  // namespace

Component::Component(const ComponentPlan& plan)
    : settings_(read_settings(plan.settings)),
      tokenizer_bytes_(plan.tokenizer_bytes),
      tensors_(plan.tensors) {}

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
    fingerprint_ = mix(fingerprint_, static_cast<std::uint8_t>(bytes[next_sample_]));
  }
  next_sample_ -= bytes.size();
}

std::uint64_t Component::fingerprint() const {
  const Adapted* decisions = adapted(Role::decisions);
  return decisions == nullptr ? fingerprint_ : mix(fingerprint_, decisions->fingerprint);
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
      Adapted{base, *adapter_, tensors_, settings_.raw, fingerprint_});
}

const Adapted* Component::adapted(Role role) const {
  const std::optional<Adapted>& adapted = adapted_[static_cast<std::size_t>(role)];
  return adapted ? &*adapted : nullptr;
}

}  // namespace offhand::model
