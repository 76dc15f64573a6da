#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "arch/network.h"
#include "base/json.h"
#include "model/component.h"
#include "weights/tensor.h"

namespace offhand::model {

class Decider;
class Caller;
template <class Service>
struct Method;

// The ways to decide and to call, which live above this folder. Of each list, a model gets the
// first that fits it.
struct Methods {
  std::span<const Method<Decider>* const> deciders;
  std::span<const Method<Caller>* const> callers;
};

struct PlanOptions {
  std::optional<std::vector<std::string>> tasks;  // By default, all that the model has.
  std::size_t context_length = 0;                 // 0 for the default.
  std::optional<std::uint64_t> max_memory;
};

struct MemoryEstimate {
  std::uint64_t weights = 0;
  std::uint64_t kv_cache = 0;
  std::uint64_t workspace = 0;  // Everything else: scratch, tokenizers and the program itself.

  [[nodiscard]] std::uint64_t total() const { return weights + kv_cache + workspace; }
};

struct AdapterPlan {
  Role role = Role::pointer;
  std::size_t base = 0;  // The `index` of its network.
  std::size_t rank = 0;  // Its largest.
};

// One entry of a manifest's `components`, checked.
struct ComponentPlan {
  std::size_t index = 0;
  Json config;
  Json settings;
  Json chat;  // Null without a chat template.
  Json source;
  std::size_t tokenizer_bytes = 0;
  std::vector<weights::TensorInfo> tensors;
  const arch::Architecture* architecture = nullptr;  // Null for an adapter.
  std::optional<AdapterPlan> adapter;
};

// What loading a manifest would take. Making one needs no weights.
struct Plan {
  std::vector<std::string> tasks;
  std::vector<ComponentPlan> components;     // Only those that the tasks need.
  const Method<Decider>* decider = nullptr;  // Null if the model cannot evaluate.
  const Method<Caller>* caller = nullptr;    // Null if it can neither call nor extract.
  std::size_t context_length = 0;
  nn::Extent extent;
  MemoryEstimate memory;

  [[nodiscard]] bool has_task(std::string_view task) const;
  [[nodiscard]] bool fills() const { return has_task("call") || has_task("extract"); }
  // Why the model cannot run on a GPU, as a sentence. Empty if it can.
  [[nodiscard]] std::string gpu_problem() const;
};

// Throws `model_unavailable` for a bad manifest or a model that cannot fit, and `ineligible` for a
// task that the model lacks.
Plan make_plan(const Methods& methods, const Json& manifest, const PlanOptions& options);

}  // namespace offhand::model
