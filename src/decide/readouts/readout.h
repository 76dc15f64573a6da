#pragma once

#include <memory>
#include <vector>

#include "arch/config.h"
#include "model/services.h"
#include "model/work.h"

namespace offhand::decide {

// A decider whose one network reads the state with a question, and gives each option a logit.
class Readout : public model::Decider {
 public:
  // A request as tokens.
  struct Reading {
    virtual ~Reading() = default;
    // For each question, each option's logit with the temperature applied.
    virtual Task<std::vector<arch::Floats>> logits(model::JobStatus& status) = 0;

    std::size_t state_tokens = 0;
    std::size_t limit = 0;  // On the state's tokens, beside the longest of these questions.
    model::Work work;
  };

  model::Job evaluate(contract::EvaluateRequest request, model::JobStatus& status) final;
  model::Job teach(contract::TeachRequest request, model::JobStatus& status) final;
  model::Job preflight(const contract::EvaluateRequest& request) final;

 private:
  // Runs no model, and throws `ineligible` unless all of the request can be read. In `shown`,
  // which is gone when this returns, each choice's labels are sorted and each tag is a noul.
  virtual Task<std::unique_ptr<Reading>> prepare(const contract::EvaluateRequest& shown) = 0;

  Task<std::unique_ptr<Reading>> admit(const contract::EvaluateRequest& request);
};

// The checkpoint's own temperature for this type of question and this many options, or 1.
// `decision` is that section of its configuration. Throws `bad_model` unless it is above 0.
float checkpoint_temperature(const arch::Config& decision, const contract::Question& question);

}  // namespace offhand::decide
