#include "model/model.h"

#include <algorithm>
#include <map>

#include "arch/config.h"
#include "contract/limits.h"
#include "kernels/codebook.h"
#include "model/embed.h"
#include "model/work.h"

namespace offhand::model {
namespace {

std::string encoding_name(const weights::Encoding& encoding) {
  if (encoding.is_float()) return "f32";
  if (kernels::is_codebook(encoding)) return "codebook" + std::to_string(encoding.bits);
  return (encoding.block == 0 ? "rotated" : "block") + std::to_string(encoding.bits);
}

// The encodings that hold a twentieth or more of the weights, such as "rotated7" or
// "block4+rotated7".
std::string quantization_name(const Plan& plan) {
  std::map<std::string, std::uint64_t> counts;
  std::uint64_t total = 0;
  for (const ComponentPlan& component : plan.components) {
    if (component.adapter) continue;
    for (const weights::TensorInfo& tensor : component.tensors) {
      counts[encoding_name(tensor.encoding)] += std::uint64_t{tensor.rows} * tensor.cols;
      total += std::uint64_t{tensor.rows} * tensor.cols;
    }
  }
  std::string names;
  for (const auto& [name, count] : counts) {
    if (20 * count >= total) names += (names.empty() ? "" : "+") + name;
  }
  return names;
}

}  // namespace

Model::Model(Plan plan, kernels::Device* device) : plan_(std::move(plan)), workspace_(device) {
  for (const ComponentPlan& component : plan_.components)
    components_.emplace_back(component, device);
}

void Model::feed(std::string_view bytes) {
  for (Component& component : components_) {
    if (!component.is_full()) bytes = component.fill(bytes);
    if (bytes.empty()) return;
  }
  throw bad_model("The pack holds more bytes than its manifest describes.");
}

void Model::take_roles(const Component& component, const ComponentPlan& plan) {
  arch::Network& network = component.network();
  if (!encoder_ && network.embedder() != nullptr) encoder_.emplace(component);
  if (!text_generator_ && network.generator() != nullptr) {
    text_generator_.emplace(component, workspace_, arch::Config(&plan.chat).text("eos_token", ""));
    if (plan.chat.is_object()) {
      chat_ = plan.chat;
      chat_["control_tokens"] = component.tokenizer().control_tokens();
    }
  }
}

Json Model::finish(const Json& sources) {
  if (is_ready_ || !std::ranges::all_of(components_, &Component::is_full)) {
    throw bad_model("The pack holds fewer bytes than its manifest describes.");
  }
  for (std::size_t i = 0; i < sources.size(); ++i) components_.at(i).set_source(sources[i]);
  const std::vector<ComponentPlan>& plans = plan_.components;
  for (std::size_t i = 0; i < plans.size(); ++i) {
    if (!plans[i].adapter) continue;
    const auto base = std::ranges::find(plans, plans[i].adapter->base, &ComponentPlan::index);
    components_[i].attach(plans[i], components_[base - plans.begin()]);
  }
  for (std::size_t i = 0; i < plans.size(); ++i) {
    if (plans[i].adapter) continue;
    components_[i].build(plans[i], workspace_, plan_.context_length);
    take_roles(components_[i], plans[i]);
  }
  const Parts parts{plan_, components_, workspace_, encoder_ ? &*encoder_ : nullptr,
                    text_generator_ ? &*text_generator_ : nullptr};
  if (plan_.has_task("evaluate")) decider_ = plan_.decider->create(parts);
  if (plan_.fills()) caller_ = plan_.caller->create(parts);
  workspace_.reserve(plan_.extent);
  // A model that is loaded for other tasks too may never need the trie.
  if (plan_.has_task("generate") && plan_.tasks.size() == 1) text_generator_->vocabulary();
  is_ready_ = true;

  Json ready = {
      {"tasks", plan_.tasks}, {"limits", limits()}, {"quantization", quantization_name(plan_)}};
  if (chat_.is_object()) ready["chat"] = chat_;
  return ready;
}

Json Model::limits() const {
  Json limits = {{"request_bytes", contract::kMaxRequestBytes}};
  if (decider_) {
    limits["work"] = Work::kLimit;
    limits["questions"] = contract::kMaxQuestions;
    limits["labels"] = contract::kMaxLabels;
    limits["levels"] = contract::kMaxLevels;
    decider_->add_limits(limits);
  }
  if (plan_.has_task("embed")) {
    limits["embed_tokens"] = encoder_->max_embed_tokens();
    limits["texts"] = contract::kMaxTexts;
    limits["passages"] = kMaxPassages;
  }
  if (caller_) caller_->add_limits(limits);
  if (plan_.has_task("generate"))
    limits["context_length"] = text_generator_->generator().limits().prompt;
  return limits;
}

void Model::require(std::string_view task) const {
  if (is_ready_ && plan_.has_task(task)) return;
  throw Error(ErrorCode::ineligible, "unsupported_task",
              "This backend cannot " + std::string(task) + ". Load a model that can" +
                  (task == "generate" ? ", such as the \"chat\" preset" : "") +
                  ", and keep the task in `tasks`.");
}

Decider& Model::decider() {
  require("evaluate");
  return *decider_;
}

Caller& Model::caller(std::string_view task) {
  require(task);
  return *caller_;
}

const Component& Model::reader() const {
  require(plan_.has_task("evaluate") ? "evaluate" : plan_.has_task("call") ? "call" : "extract");
  for (std::size_t i = 0; i < components_.size(); ++i) {
    const arch::Architecture* kind = plan_.components[i].architecture;
    if (kind != nullptr && kind->reads) return components_[i];
  }
  throw Error(ErrorCode::ineligible, "unsupported_task", "This model has no reader.");
}

SentenceEncoder& Model::encoder() {
  require("embed");
  return *encoder_;
}

TextGenerator& Model::text_generator() {
  require("generate");
  return *text_generator_;
}

}  // namespace offhand::model
