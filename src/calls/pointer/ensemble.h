#pragma once

#include <list>
#include <memory>

#include "calls/pointer/grouping.h"
#include "calls/pointer/retrieval.h"

namespace offhand::pointer {

// The most tokens that one model reads for one request, over all its passes.
inline constexpr std::size_t kMaxWork = 40'000;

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

// What `call` and `extract` share: a model's pointers, and what is cached about tools.
class Ensemble {
 public:
  Ensemble(std::span<const model::Adapted> adapters, model::SentenceEncoder& encoder,
           nn::Workspace& workspace);

  // Throws `ineligible` for a text that is unreadable or far too long.
  void admit(std::string_view text, const std::string& pointer) const;

  std::shared_ptr<const forms::Form> form_of(const contract::Tool& tool);
  Retriever& retriever() { return retriever_; }

  // Adds the plan's tokens to `work`, and throws `ineligible` if that passes `kMaxWork`.
  ReadPlan plan(Subject subject, const Input& input, std::size_t& work,
                const std::string& pointer) const;
  // The smallest model reads first. The others are spared a tool that it rules out.
  Task<Evidence> read(const ReadPlan& read_plan, const Input& input, std::size_t& tokens) const;

  // Calibrates the picks' confidences, and returns the filling's.
  float calibrate(Filling& filling, Purpose purpose) const;

 private:
  model::SentenceEncoder& encoder_;
  std::list<Pointer> pointers_;  // The smallest first.
  Retriever retriever_;
  std::list<std::pair<std::uint64_t, std::shared_ptr<const forms::Form>>> forms_;  // Latest first.
  Calibration field_, call_, record_;
};

// Every slot of a form.
Subject whole(Purpose purpose, std::string_view name, std::string_view description,
              const forms::Form& form);

}  // namespace offhand::pointer
