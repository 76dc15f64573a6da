#include "arch/kev.h"

#include <algorithm>

#include "decide/readouts/kev_prompt.h"
#include "decide/readouts/methods.h"
#include "decide/readouts/readout.h"
#include "model/eligibility.h"
#include "model/job.h"

namespace offhand::decide {
namespace {

class KevReadout final : public Readout {
 public:
  explicit KevReadout(const model::Parts& parts)
      : kev_(static_cast<arch::Kev&>(parts.components.front().network())),
        prompt_(parts.components.front().tokenizer()),
        decision_(arch::Config(&parts.plan.components.front().config).section("decision")) {}

  void add_limits(Json& limits) const override { limits["tokens"] = kev_.max_tokens(); }

 private:
  struct Branches final : Reading {
    explicit Branches(KevReadout& readout) : readout(readout) {}

    Task<std::vector<arch::Floats>> logits(model::JobStatus& status) override {
      const model::Turns::Ticket ticket(readout.turns_);
      while ((status.is_waiting = !ticket.is_up())) co_await Pause{};
      std::vector<arch::Floats> all;
      const std::size_t shared = text.size();
      for (std::size_t i = 0; i < branches.size(); ++i) {
        text.resize(shared);
        text.insert(text.end(), branches[i].tokens.begin(), branches[i].tokens.end());
        all.push_back(co_await readout.kev_.point(text, shared, branches[i].ends));
        for (float& logit : all.back()) logit /= temperatures[i];
      }
      co_return all;
    }

    KevReadout& readout;
    arch::Tokens text;  // The state, with its delimiter.
    std::vector<KevPrompt::Branch> branches;
    arch::Floats temperatures;
  };

  Task<std::unique_ptr<Reading>> prepare(const contract::EvaluateRequest& shown) override {
    auto reading = std::make_unique<Branches>(*this);
    const std::size_t room = kev_.max_tokens() - 1;  // After the state's delimiter.
    reading->limit = room;
    for (const contract::Question& question : shown.questions) {
      reading->temperatures.push_back(checkpoint_temperature(decision_, question));
      reading->branches.push_back(prompt_.branch(question));
      const std::size_t length = reading->branches.back().tokens.size();
      if (length > room) {
        throw model::too_long("With its options, the question", length, room,
                              model::kShortenOrEnlarge, contract::question_pointer(question));
      }
      reading->work.add(length);
      reading->limit = std::min(reading->limit, room - length);
      co_await Pause{};
    }
    reading->text = prompt_.state(shown);
    reading->state_tokens = reading->text.size() - 1;
    if (reading->state_tokens > reading->limit) {
      throw model::too_long("Beside the longest question, the state", reading->state_tokens,
                            reading->limit, model::kShortenOrEnlarge, "/state");
    }
    reading->work.add(reading->text.size());
    co_return reading;
  }

  arch::Kev& kev_;
  KevPrompt prompt_;
  arch::Config decision_;
  model::Turns turns_;
};

bool kev_decider_needs(const model::ComponentPlan& component, std::string_view /*task*/,
                       const std::vector<model::ComponentPlan>& /*all*/) {
  return component.architecture == &arch::kKev;
}

std::unique_ptr<model::Decider> create_kev_decider(const model::Parts& parts) {
  return std::make_unique<KevReadout>(parts);
}

}  // namespace

const model::Method<model::Decider> kKevDecisions = {kev_decider_needs, create_kev_decider};

}  // namespace offhand::decide
