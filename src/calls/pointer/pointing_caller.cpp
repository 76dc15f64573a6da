#include "calls/pointer/pointing_caller.h"

#include <algorithm>

#include "calls/pointer/call.h"
#include "calls/pointer/extract.h"

namespace offhand::tasks {
namespace {

// In the order of their networks.
std::vector<Adapted> pointers_of(const Parts& parts) {
  std::vector<Adapted> pointers;
  for (const Component& component : parts.components) {
    if (const Adapted* pointer = component.adapted(Role::pointer)) pointers.push_back(*pointer);
  }
  return pointers;
}

class PointingCaller final : public Caller {
 public:
  explicit PointingCaller(const Parts& parts)
      : pointers_(pointers_of(parts)), filler_(pointers_, *parts.encoder, parts.workspace) {}

  Job call(contract::CallRequest request, const JobContext& /*context*/,
           JobStatus& /*status*/) override {
    return tasks::call(std::move(request), filler_);
  }

  Job extract(contract::ExtractRequest request, const JobContext& /*context*/,
              JobStatus& /*status*/) override {
    return tasks::extract(std::move(request), filler_);
  }

  void add_limits(Json& limits) const override { limits["pointer_work"] = pointer::kMaxWork; }

 private:
  std::vector<Adapted> pointers_;
  pointer::Filler filler_;
};

bool embeds(const ComponentPlan& component) {
  return !component.adapter && component.architecture->embeds;
}

bool needs(const ComponentPlan& component, std::string_view /*task*/,
           const std::vector<ComponentPlan>& all) {
  if (std::ranges::none_of(all, embeds)) return false;
  return std::ranges::any_of(all, [&](const ComponentPlan& each) {
    return each.adapter && each.adapter->role == Role::pointer &&
           (component.index == each.index || component.index == each.adapter->base ||
            embeds(component));
  });
}

std::unique_ptr<Caller> create(const Parts& parts) {
  return std::make_unique<PointingCaller>(parts);
}

}  // namespace

const Method<Caller> kPointedCalls = {needs, create};

}  // namespace offhand::tasks
