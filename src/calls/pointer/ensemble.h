#pragma once

#include <list>
#include <memory>

#include "calls/forms/response.h"
#include "calls/pointer/grouping.h"
#include "calls/pointer/retrieval.h"

namespace offhand::pointer {

// A subject with the passes that each model would make over it.
struct ReadPlan {
  Subject subject;
  std::vector<Pointer::Plan> plans;

  [[nodiscard]] bool is_abridged() const { return plans.back().layout.is_abridged; }
};

// Maps the odds of a probability to those that held on requests it was not trained on.
struct Calibration {
  float slope = 1, shift = 0;
  [[nodiscard]] float of(float probability) const;
};

// A model's pointers or its extractor, and what is cached about tools.
class Ensemble {
 public:
  // `encoder` is null for an extractor, which has no tools to choose from.
  Ensemble(std::span<const model::Adapted* const> adapters, model::SentenceEncoder* encoder,
           nn::Workspace& workspace);

  // Throws `ineligible` for a text that is unreadable, or too much work beside any schema.
  Task<> admit(std::string_view text, const std::string& pointer) const;

  Task<std::shared_ptr<const forms::Form>> form_of(const contract::Tool& tool);
  Retriever& retriever() { return *retriever_; }
  [[nodiscard]] const Tuning& tuning() const { return tuning_; }
  // The pointer on a reader, which checks its own values. Null if the pointers are on other models.
  [[nodiscard]] const model::Adapted* reader() const { return reader_; }

  Task<ReadPlan> plan(const Subject& subject, const Input& input, Work& work) const;
  // The smallest model reads first. The others are spared a tool that it rules out.
  Task<Evidence> read(const ReadPlan& read_plan, const Input& input, Work& work) const;

  // Calibrates the picks' confidences, and returns the filling's.
  float calibrate(Filling& filling, Purpose purpose) const;
  // The calibrated call, over the request's defaults and the call that it continues, if any.
  Task<forms::Call> finish(const contract::CallRequest& request, std::size_t tool,
                           const forms::Form& form, Filling& filling, const Input& input,
                           const contract::Pending* pending = nullptr) const;

 private:
  const model::Component& admitter_;  // Whose tokenizer says what is readable.
  std::list<Pointer> pointers_;       // The smallest first.
  std::optional<Retriever> retriever_;
  std::list<std::pair<std::uint64_t, std::shared_ptr<const forms::Form>>> forms_;  // Latest first.
  const model::Adapted* reader_ = nullptr;
  Tuning tuning_;
  Calibration field_, call_, record_;
};

// Every slot of a tool's form. A record's schema stands for a tool.
Subject whole(Purpose purpose, const contract::Tool& tool, const forms::Form& form);

}  // namespace offhand::pointer
