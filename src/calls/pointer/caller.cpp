#include "calls/pointer/caller.h"

#include <algorithm>

#include "calls/pointer/call_job.h"
#include "model/job.h"

namespace offhand::pointer {
namespace {

std::string annotation(const Json& schema, const char* key) {
  const auto found = schema.find(key);
  return found != schema.end() && found->is_string() ? found->get<std::string>() : "";
}

model::Job extract_record(contract::ExtractRequest request, Ensemble& ensemble) {
  const forms::Form form = forms::read_form(request.schema, "/schema");
  ensemble.admit(request.text, "/text");
  const Input input({request.text}, request.conventions, "/text");
  const std::string title = annotation(request.schema, "title");
  const std::string description = annotation(request.schema, "description");

  Filling filling;
  Work work;
  bool is_abridged = false;
  if (input.words.size() > 0) {
    const ReadPlan read_plan =
        ensemble.plan(whole(Purpose::record, title, description, form), input, work);
    const Evidence evidence = co_await ensemble.read(read_plan, input, work);
    filling = fill_once(find_mentions(read_plan.subject, evidence, input, ensemble.tuning()));
    is_abridged = read_plan.is_abridged();
  }
  const float confidence = ensemble.calibrate(filling, Purpose::record);
  Json response = forms::extract_response(forms::build_record(form, filling.picks, request.text),
                                          confidence, model::usage_json(work.done, 0));
  if (is_abridged) append_member(response, "abridged", Json::array({"/schema"}));
  co_return response;
}

// In the order of their networks.
std::vector<model::Adapted> pointers_of(const model::Parts& parts) {
  std::vector<model::Adapted> pointers;
  for (const model::Component& component : parts.components) {
    if (const model::Adapted* pointer = component.adapted(model::Role::pointer))
      pointers.push_back(*pointer);
  }
  return pointers;
}

class PointingCaller final : public model::Caller {
 public:
  explicit PointingCaller(const model::Parts& parts)
      : pointers_(pointers_of(parts)), ensemble_(pointers_, *parts.encoder, parts.workspace) {}

  model::Job call(contract::CallRequest request, const model::JobContext& /*context*/,
                  model::JobStatus& /*status*/) override {
    return find_calls(std::move(request), ensemble_);
  }

  model::Job extract(contract::ExtractRequest request, const model::JobContext& /*context*/,
                     model::JobStatus& /*status*/) override {
    return extract_record(std::move(request), ensemble_);
  }

  void add_limits(Json& limits) const override { limits["pointer_work"] = kMaxWork; }

 private:
  std::vector<model::Adapted> pointers_;
  Ensemble ensemble_;
};

bool embeds(const model::ComponentPlan& component) {
  return !component.adapter && component.architecture->embeds;
}

// An adapter that someone tuned on BERT or T5 takes the place of the reader's.
bool needs(const model::ComponentPlan& component, std::string_view /*task*/,
           const std::vector<model::ComponentPlan>& all) {
  const auto points = [&](const model::ComponentPlan& each, bool on_reader) {
    return each.adapter && each.adapter->role == model::Role::pointer &&
           all[each.adapter->base].architecture->reads == on_reader;
  };
  if (std::ranges::none_of(all, embeds)) return false;
  const bool on_reader =
      std::ranges::none_of(all, [&](const auto& each) { return points(each, false); });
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
