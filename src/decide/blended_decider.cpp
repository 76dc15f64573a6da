#include "decide/blended_decider.h"

#include "decide/decision_plan.h"
#include "decide/evaluate.h"
#include "decide/teach.h"

namespace offhand::tasks {
namespace {

class BlendedDecider final : public Decider {
 public:
  explicit BlendedDecider(const Parts& parts) : encoder_(parts.encoder) {
    for (std::size_t i = 0; i < parts.components.size() && !prompts_; ++i) {
      if (parts.plan.components[i].adapter) continue;
      if (parts.components[i].network().scorer() != nullptr) prompts_.emplace(parts.components[i]);
    }
  }

  Job evaluate(contract::EvaluateRequest request, JobStatus& status) override {
    return tasks::evaluate(std::move(request), scorers(), lessons_, status);
  }

  Job teach(contract::TeachRequest request, JobStatus& status) override {
    return tasks::teach(std::move(request), scorers(), lessons_, status);
  }

  Json preflight(const contract::EvaluateRequest& request) override {
    const DecisionPlan plan = plan_decisions(request, scorers(), lessons_);
    return eligible_json(plan.state ? plan.state->tokens : 0, plan.limit, plan.work);
  }

  void add_limits(Json& limits) const override {
    limits["tokens"] = encoder_ != nullptr ? kMaxStateTokens : prompts_->max_tokens();
    limits["examples"] = contract::kMaxExamples;
  }

 private:
  Scorers scorers() { return {prompts_ ? &*prompts_ : nullptr, encoder_}; }

  SentenceEncoder* encoder_;
  std::optional<PromptScorer> prompts_;
  Lessons lessons_;
};

bool needs(const ComponentPlan& component, std::string_view /*task*/,
           const std::vector<ComponentPlan>& /*all*/) {
  if (component.adapter) return component.adapter->role == Role::decisions;
  return component.architecture->scores || component.architecture->embeds;
}

std::unique_ptr<Decider> create(const Parts& parts) {
  return std::make_unique<BlendedDecider>(parts);
}

}  // namespace

const Method<Decider> kBlendedDecisions = {needs, create};

}  // namespace offhand::tasks
