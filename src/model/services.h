#pragma once

// What answers a request. Each kind of model has its own way to decide, and to call.

#include <deque>
#include <memory>
#include <string_view>
#include <vector>

#include "contract/call.h"
#include "contract/request.h"
#include "model/job.h"
#include "model/plan.h"

namespace offhand::model {

class SentenceEncoder;
class TextGenerator;

// `status` and `context` outlive a job. `limits` is the object that `capabilities`
// shows.
class Decider {
 public:
  virtual ~Decider() = default;
  virtual Job evaluate(contract::EvaluateRequest request, JobStatus& status) = 0;
  virtual Job teach(contract::TeachRequest request, JobStatus& status) = 0;
  // The verdict on a request that is eligible. Throws `ineligible` for one that is not.
  virtual Job preflight(const contract::EvaluateRequest& request) = 0;
  virtual void add_limits(Json& limits) const = 0;
};

class Caller {
 public:
  virtual ~Caller() = default;
  virtual Job call(contract::CallRequest request, const JobContext& context, JobStatus& status) = 0;
  virtual Job extract(contract::ExtractRequest request, const JobContext& context,
                      JobStatus& status) = 0;
  virtual void add_limits(Json& limits) const = 0;
};

// A loaded model's parts, which outlive its services.
struct Parts {
  const Plan& plan;
  const std::deque<Component>& components;  // One for each of the plan's.
  nn::Workspace& workspace;
  SentenceEncoder* encoder;       // Null if no network embeds.
  TextGenerator* text_generator;  // Null if no network generates.
};

// One way to provide a service.
template <class Service>
struct Method {
  // Whether it does `task` with this component. If it needs none of `all`, it is not for them.
  bool (*needs)(const ComponentPlan& component, std::string_view task,
                const std::vector<ComponentPlan>& all);
  std::unique_ptr<Service> (*create)(const Parts& parts);
};

}  // namespace offhand::model
