#include "calls/pointer/caller.h"

#include <algorithm>

#include "calls/pointer/call_job.h"
#include "calls/pointer/record_job.h"
#include "model/job.h"

namespace offhand::pointer {
namespace {

class PointingCaller final : public model::Caller {
 public:
  explicit PointingCaller(const model::Parts& parts) {
    std::vector<const model::Adapted*> pointers;
    for (const model::Component& component : parts.components) {
      if (const auto* pointer = component.adapted(model::Role::pointer))
        pointers.push_back(pointer);
      if (const auto* extractor = component.adapted(model::Role::extractor)) {
        extractor_.emplace(std::span(&extractor, 1), nullptr, parts.workspace);
      }
    }
    if (!pointers.empty()) pointers_.emplace(pointers, parts.encoder, parts.workspace);
  }

  model::Job call(contract::CallRequest request, const model::JobContext& /*context*/,
                  model::JobStatus& /*status*/) override {
    return find_calls(std::move(request), *pointers_);
  }

  model::Job extract(contract::ExtractRequest request, const model::JobContext& /*context*/,
                     model::JobStatus& /*status*/) override {
    return find_record(std::move(request), extractor_ ? *extractor_ : *pointers_);
  }

  void add_limits(Json& limits) const override { limits["pointer_work"] = kMaxWork; }

 private:
  // The plan has loaded whichever its tasks need.
  std::optional<Ensemble> pointers_, extractor_;
};

bool embeds(const model::ComponentPlan& component) {
  return !component.adapter && component.architecture->embeds;
}

// An adapter that someone tuned on BERT or T5 takes the place of both of the reader's.
bool needs(const model::ComponentPlan& component, std::string_view task,
           const std::vector<model::ComponentPlan>& all) {
  const auto points = [&](const model::ComponentPlan& each, bool on_reader) {
    return each.adapter && each.adapter->role == model::Role::pointer &&
           all[each.adapter->base].architecture->reads == on_reader;
  };
  const bool on_reader =
      std::ranges::none_of(all, [&](const auto& each) { return points(each, false); });
  const auto extractor = std::ranges::find_if(all, [](const model::ComponentPlan& each) {
    return each.adapter && each.adapter->role == model::Role::extractor;
  });
  if (task == "extract" && on_reader && extractor != all.end()) {
    return component.index == extractor->index || component.index == extractor->adapter->base;
  }
  if (std::ranges::none_of(all, embeds)) return false;
  return std::ranges::any_of(all, [&](const model::ComponentPlan& each) {
    return points(each, on_reader) && (component.index == each.index ||
                                       component.index == each.adapter->base || embeds(component));
  });
}

std::unique_ptr<model::Caller> create(const model::Parts& parts) {
  return std::make_unique<PointingCaller>(parts);
}

}  // namespace

const model::Method<model::Caller> kPointedCalls = {needs, create};

}  // namespace offhand::pointer
