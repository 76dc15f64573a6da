#pragma once

#include <memory>
#include <vector>

#include "model/services.h"
#include "model/work.h"

namespace offhand::tasks {

// A decider whose one network reads the state with a question, and gives each option a logit.
class Readout : public Decider {
 public:
  // A request as tokens.
  struct Reading {
    virtual ~Reading() = default;
    // For each question, each option's logit with the temperature applied.
    virtual Task<std::vector<arch::Floats>> logits(JobStatus& status) = 0;

    std::size_t state_tokens = 0;
    std::size_t limit = 0;  // On the state's tokens, beside the longest of these questions.
    Work work;
  };

  Job evaluate(contract::EvaluateRequest request, JobStatus& status) final;
  Job teach(contract::TeachRequest request, JobStatus& status) final;
  Json preflight(const contract::EvaluateRequest& request) final;

 private:
  // Runs no model, and throws `ineligible` unless all of the request can be read. Each choice's
  // labels are sorted in `shown`, which is gone when this returns.
  virtual std::unique_ptr<Reading> prepare(const contract::EvaluateRequest& shown) = 0;

  std::unique_ptr<Reading> admit(const contract::EvaluateRequest& request);
};

}  // namespace offhand::tasks
