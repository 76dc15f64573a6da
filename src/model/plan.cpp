#include "model/plan.h"

#include <algorithm>
#include <array>
#include <span>
#include <utility>

#include "arch/config.h"
#include "arch/decoder_shape.h"
#include "base/error.h"
#include "model/services.h"
#include "weights/tensor_store.h"

namespace offhand::model {
namespace {

constexpr std::size_t kPackVersion = 1;
constexpr std::size_t kAdapterVersion = 1;
constexpr std::size_t kMaxComponents = 16;
constexpr std::size_t kMaxTokenizerBytes = std::size_t{128} << 20;
constexpr std::array<std::string_view, 5> kTasks = {"evaluate", "call", "extract", "embed",
                                                    "generate"};

// By the `model_type` of a config.json, or the type of its decision head.
constexpr std::pair<std::string_view, const arch::Architecture*> kArchitectures[] = {
    {"bert", &arch::kBert},   {"deberta-v2", &arch::kDeberta},
    {"t5", &arch::kT5},       {"modernbert", &arch::kModernBert},
    {"llama", &arch::kLlama}, {"qwen2", &arch::kLlama},
    {"qwen3", &arch::kLlama}, {"qwen3_5", &arch::kQwen35},
    {"kev", &arch::kKev},     {"needle", &arch::kNeedle}};

constexpr std::uint64_t kMegabyte = 1'000'000;
// What wasm32 can address, less room for the heap's own gaps.
constexpr std::uint64_t kAddressable = 4000 * kMegabyte;
// Measured: the program's data, stack and inbox, and what a tokenizer takes for each byte of its
// file. That is more with the token trie, or if the file is compact, as a reader's is.
constexpr std::uint64_t kProgramBytes = 2 * kMegabyte;
constexpr std::uint64_t kTokenizerFactor = 2;
constexpr std::uint64_t kLargeTokenizerFactor = 4;

Json member(const Json& object, const char* key) {
  const auto found = object.find(key);
  return found == object.end() ? Json() : *found;
}

const arch::Architecture* architecture_of(const Json& config) {
  const std::string type = arch::Config(&config).text("model_type", "");
  // A decision head may make a network of its own out of its base.
  for (const std::string& name :
       {arch::Config(&config).section("decision").text("type", ""), type}) {
    for (const auto& [known, architecture] : kArchitectures) {
      if (name == known) return architecture;
    }
  }
  throw bad_model("This version cannot run models of type \"" + type + "\". Update Offhand.");
}

ComponentPlan read_component(const Json& entry, std::size_t index) {
  const auto model = entry.find("model");
  if (model == entry.end() || !model->contains("tensors") || !model->at("tensors").is_array()) {
    throw bad_model("A component of the manifest has no table of tensors.");
  }
  ComponentPlan component;
  component.index = index;
  component.config = member(*model, "config");
  component.settings = member(entry, "settings");
  component.chat = member(*model, "chat");
  component.source = member(entry, "source");
  for (const Json& tensor : model->at("tensors")) {
    component.tensors.push_back(weights::TensorInfo::from_json(tensor));
  }
  if (weights::is_adapter(component.config)) {
    component.settings = member(component.config, "settings");
    return component;
  }
  component.tokenizer_bytes = arch::Config(&*model).size("tokenizer_bytes", {}, kMaxTokenizerBytes);
  component.architecture = architecture_of(component.config);
  component.config[arch::kUnquantized] = std::ranges::all_of(
      component.tensors, [](const auto& tensor) { return tensor.encoding.is_float(); });
  return component;
}

Role role_named(const std::string& name) {
  if (name == "pointer") return Role::pointer;
  if (name == "decisions") return Role::decisions;
  if (name == "extractor") return Role::extractor;
  throw bad_model(R"(An adapter's role is "pointer", "extractor" or "decisions", not ")" + name +
                  "\".");
}

const ComponentPlan& find_base(const arch::Config& pin, std::span<const ComponentPlan> all) {
  const std::string hash = pin.text("sha256", "");
  if (hash.empty()) throw bad_model("An adapter's config.json must give its base's sha256.");
  for (const ComponentPlan& component : all) {
    const arch::Config file =
        arch::Config(&component.source).section("files").section("model.safetensors");
    if (component.architecture != nullptr && file.text("sha256", "") == hash) return component;
  }
  throw Error(ErrorCode::model_unavailable, "adapter_base",
              "An adapter was trained on " + pin.text("repo", "weights") + " with SHA-256 " + hash +
                  ", which this model does not hold. Use that base, as \"standard-1\" does for "
                  "Flan-T5, or train the adapter again.");
}

// Finds an adapter's network among `all` by the hash that it is pinned to, and checks that the two
// fit. Throws `model_unavailable` if they do not, or if an adapter already planned has its place.
AdapterPlan plan_adapter(const ComponentPlan& adapter, std::span<const ComponentPlan> all) {
  const arch::Config config(&adapter.config);
  if (config.size("version") > kAdapterVersion) {
    throw Error(ErrorCode::model_unavailable, "pack_version",
                "This adapter was made for a newer Offhand. Update Offhand.");
  }
  const std::string name = config.text("role", "");
  const Role role = role_named(name);
  const ComponentPlan& base = find_base(config.section("base"), all);
  const arch::Architecture& kind = *base.architecture;
  if (role == Role::extractor && !kind.reads) {
    throw bad_model("An extractor adapter needs a DeBERTa model as its base.");
  }
  if (!kind.scores && !kind.reads && !(role == Role::pointer && kind.embeds)) {
    throw bad_model("A " + name + " adapter needs a " + (role == Role::pointer ? "BERT, " : "") +
                    "DeBERTa or T5 model as its base.");
  }
  for (const ComponentPlan& other : all) {
    if (other.adapter && other.adapter->role == role && other.adapter->base == base.index) {
      throw bad_model("The model has two " + name + " adapters for one base. Keep one.");
    }
  }
  return {role, base.index, nn::Adapter::check(adapter.tensors, base.tensors)};
}

std::vector<ComponentPlan> read_components(const Json& manifest) {
  const arch::Config header(&manifest);
  const auto entries = manifest.find("components");
  if (header.text("format", "") != "offhand-pack" || entries == manifest.end() ||
      !entries->is_array() || entries->empty() || entries->size() > kMaxComponents) {
    throw bad_model("This is not the manifest of an Offhand pack.");
  }
  if (header.size("version") > kPackVersion) {
    throw Error(ErrorCode::model_unavailable, "pack_version",
                "This pack was made by a newer Offhand. Update Offhand, or pack the model again.");
  }
  std::vector<ComponentPlan> components;
  for (const Json& entry : *entries) {
    components.push_back(read_component(entry, components.size()));
    const arch::Architecture* kind = components.back().architecture;
    if (entries->size() > 1 && kind != nullptr && !kind->embeds && !kind->scores && !kind->reads) {
      throw bad_model(
          "Only BERT, DeBERTa and T5 models take adapters, or share a pack with another model.");
    }
  }
  for (ComponentPlan& component : components) {
    if (component.architecture == nullptr) component.adapter = plan_adapter(component, components);
  }
  return components;
}

template <class Service>
const Method<Service>* choose_method(std::span<const Method<Service>* const> methods,
                                     std::string_view task, const std::vector<ComponentPlan>& all) {
  for (const Method<Service>* method : methods) {
    for (const ComponentPlan& component : all) {
      if (method->needs(component, task, all)) return method;
    }
  }
  return nullptr;
}

bool serves(const Plan& plan, const ComponentPlan& component, std::string_view task,
            const std::vector<ComponentPlan>& all) {
  if (task == "evaluate")
    return plan.decider != nullptr && plan.decider->needs(component, task, all);
  if (task == "call" || task == "extract") {
    return plan.caller != nullptr && plan.caller->needs(component, task, all);
  }
  if (component.adapter) return false;
  return task == "embed" ? component.architecture->embeds : component.architecture->generates;
}

std::vector<std::string> choose_tasks(const Plan& plan,
                                      const std::vector<ComponentPlan>& components,
                                      const PlanOptions& options) {
  std::vector<std::string> offered;
  for (const std::string_view task : kTasks) {
    if (std::ranges::any_of(
            components, [&](const auto& each) { return serves(plan, each, task, components); })) {
      offered.emplace_back(task);
    }
  }
  for (const std::string& task : options.tasks.value_or(offered)) {
    if (std::ranges::find(offered, task) != offered.end()) continue;
    throw Error(ErrorCode::ineligible, "unsupported_task",
                "This model cannot do \"" + task + "\". Take it out of `tasks`, or load another.");
  }
  return options.tasks.value_or(offered);
}

// Fills in the plan's figures for a context length.
void measure(Plan& plan, std::size_t context_length) {
  plan.memory = {.workspace = kProgramBytes};
  plan.extent = {};
  plan.context_length = 0;
  for (const ComponentPlan& component : plan.components) {
    plan.memory.weights += weights::TensorStore::resident_bytes(component.tensors);
    if (component.adapter) {
      plan.extent.rank = std::max(plan.extent.rank, component.adapter->rank);
      continue;
    }
    const arch::Footprint footprint =
        component.architecture->footprint(arch::Config(&component.config), context_length);
    const bool has_trie =
        component.architecture->generates &&
        (plan.has_task("generate") || (plan.fills() && plan.components.size() == 1));
    const std::uint64_t factor =
        has_trie || component.architecture->reads ? kLargeTokenizerFactor : kTokenizerFactor;
    plan.memory.kv_cache += footprint.cache_bytes;
    plan.memory.workspace += footprint.job_bytes + component.tokenizer_bytes * factor;
    plan.extent = {std::max(plan.extent.rows, footprint.extent.rows),
                   std::max(plan.extent.widest_input, footprint.extent.widest_input),
                   std::max(plan.extent.row_floats, footprint.extent.row_floats), plan.extent.rank};
    plan.context_length = std::max(plan.context_length, footprint.context_length);
  }
  plan.memory.workspace += nn::Workspace::resident_bytes(plan.extent);
}

std::string megabytes(std::uint64_t bytes) {
  return std::to_string((bytes + kMegabyte - 1) / kMegabyte) + " MB";
}

// Under the plan's own, which does not fit. It leaves the plan measured for some other length.
std::size_t longest_context(Plan& plan, std::uint64_t limit) {
  std::size_t fits = 0;
  for (std::size_t too_long = plan.context_length; too_long - fits > 1;) {
    const std::size_t middle = (fits + too_long) / 2;
    measure(plan, middle);
    (plan.memory.total() <= limit ? fits : too_long) = middle;
  }
  return fits;
}

// A cache that grows is estimated at its first size, and must stop growing at the limit.
void limit_growth(Plan& plan, std::uint64_t limit) {
  measure(plan, plan.context_length);
  measure(plan, plan.memory.total() > limit ? longest_context(plan, limit) : 0);
}

[[noreturn]] void refuse(Plan& plan, std::uint64_t limit) {
  const std::uint64_t needed = plan.memory.total();
  const std::string problem = "With a context of " + std::to_string(plan.context_length) +
                              " tokens this model needs about " + megabytes(needed) +
                              " of memory, and the limit is " + megabytes(limit) + ". ";
  const std::size_t fits = longest_context(plan, limit);
  const std::string way_out =
      fits > 0 ? "A contextLength of " + std::to_string(fits) + " would fit."
               : "No context is short enough: the weights alone take " +
                     megabytes(plan.memory.weights) + ". Load fewer tasks or a smaller model.";
  throw Error(ErrorCode::model_unavailable, "out_of_memory", problem + way_out)
      .with("needed", needed)
      .with("limit", limit)
      .with("context_length", fits);
}

}  // namespace

bool Plan::has_task(std::string_view task) const {
  return std::ranges::find(tasks, task) != tasks.end();
}

std::string Plan::gpu_problem() const {
  for (const ComponentPlan& component : components) {
    if (!component.adapter && !component.architecture->runs_on_gpu) {
      return "Only BERT, DeBERTa, Llama, Qwen2 and Qwen3 networks run on a GPU, and this model "
             "has another kind.";
    }
    for (const weights::TensorInfo& tensor : component.tensors) {
      const bool has_shader =
          tensor.encoding.block == 0 && (component.adapter || tensor.cols % 4 == 0);
      if (has_shader || !weights::belongs_on_gpu(tensor)) continue;
      return "Only rotated and float weights run on a GPU, and " + tensor.name + " has others.";
    }
  }
  return "";
}

Plan make_plan(const Methods& methods, const Json& manifest, const PlanOptions& options) {
  Plan plan;
  std::vector<ComponentPlan> all = read_components(manifest);
  plan.decider = choose_method(methods.deciders, "evaluate", all);
  // Whatever can call can extract.
  plan.caller = choose_method(methods.callers, "extract", all);
  plan.tasks = choose_tasks(plan, all, options);
  // `serves` reads nothing that a move takes away.
  for (ComponentPlan& component : all) {
    const auto is_served = [&](const std::string& task) {
      return serves(plan, component, task, all);
    };
    if (std::ranges::any_of(plan.tasks, is_served)) plan.components.push_back(std::move(component));
  }
  measure(plan, options.context_length);
  const std::uint64_t limit = std::min(options.max_memory.value_or(kAddressable), kAddressable);
  if (plan.memory.total() > limit) refuse(plan, limit);
  if (options.context_length == 0 && plan.components.size() == 1) limit_growth(plan, limit);
  return plan;
}

}  // namespace offhand::model
