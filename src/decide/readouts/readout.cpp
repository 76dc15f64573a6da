#include "decide/readouts/readout.h"

#include "contract/answer.h"
#include "decide/shown_question.h"
#include "model/eligibility.h"

namespace offhand::tasks {
namespace {

Error cannot_be_taught(const std::string& pointer) {
  return refusal("cannot_be_taught",
                 "This model takes no examples and no head. Leave them out, or use a preset that "
                 "has an encoder: standard, tiny or multilingual.",
                 pointer);
}

}  // namespace

std::unique_ptr<Readout::Reading> Readout::admit(const contract::EvaluateRequest& request) {
  require_countable(request.state, "/state");
  contract::EvaluateRequest shown{request.state, {}, {}, request.structured_state};
  for (const contract::Question& question : request.questions) {
    const std::string pointer = contract::question_pointer(question);
    if (question.head) throw cannot_be_taught(pointer + "/head");
    if (!question.examples.empty()) throw cannot_be_taught(pointer + "/examples");
    require_countable(wording(question), pointer);
    shown.questions.push_back(as_shown(question));
  }
  return prepare(shown);
}

Job Readout::evaluate(contract::EvaluateRequest request, JobStatus& status) {
  const std::unique_ptr<Reading> reading = admit(request);
  const std::vector<arch::Floats> logits = co_await reading->logits(status);
  Json response = {{"answers", Json::object()}, {"usage", usage_json(reading->work.tokens(), 0)}};
  for (std::size_t i = 0; i < logits.size(); ++i) {
    const contract::Question& asked = request.questions[i];
    Json answer = contract::answer_json(asked, probabilities_of(asked, logits[i]));
    answer["scored_by"] = "prompt";
    append_member(response["answers"], asked.id, std::move(answer));
  }
  co_return response;
}

Job Readout::teach(contract::TeachRequest /*request*/, JobStatus& /*status*/) {
  throw cannot_be_taught("/examples");
}

Json Readout::preflight(const contract::EvaluateRequest& request) {
  const std::unique_ptr<Reading> reading = admit(request);
  return eligible_json(reading->state_tokens, reading->limit, reading->work.tokens());
}

}  // namespace offhand::tasks
