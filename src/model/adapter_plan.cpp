#include "model/adapter_plan.h"

#include "arch/config.h"
#include "base/error.h"

namespace offhand::tasks {
namespace {

constexpr std::size_t kAdapterVersion = 1;

Role role_named(const std::string& name) {
  if (name == "pointer") return Role::pointer;
  if (name == "decisions") return Role::decisions;
  throw bad_model("An adapter's role is \"pointer\" or \"decisions\", not \"" + name + "\".");
}

const ComponentPlan& find_base(const arch::Config& pin, std::span<const ComponentPlan> all) {
  const std::string hash = pin.text("sha256", "");
  if (hash.empty()) throw bad_model("An adapter's config.json must give its base's sha256.");
  for (const ComponentPlan& component : all) {
    if (component.architecture != nullptr && component.source_hash == hash) return component;
  }
  throw Error(ErrorCode::model_unavailable, "adapter_base",
              "An adapter was trained on " + pin.text("repo", "weights") + " with SHA-256 " + hash +
                  ", which this model does not hold. Use that base, or train the adapter again.");
}

}  // namespace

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
  if (!kind.scores && (role == Role::decisions || !kind.embeds)) {
    throw bad_model("A " + name + " adapter needs a " +
                    (role == Role::pointer ? "BERT or T5" : "T5") + " model as its base.");
  }
  for (const ComponentPlan& other : all) {
    if (other.adapter && other.adapter->role == role && other.adapter->base == base.index) {
      throw bad_model("The model has two " + name + " adapters for one base. Keep one.");
    }
  }
  return {role, base.index, nn::Adapter::check(adapter.tensors, base.tensors)};
}

}  // namespace offhand::tasks
