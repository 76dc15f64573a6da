#include "decide/readouts/readout.h"

#include "base/error.h"
#include "contract/answer.h"
#include "contract/request.h"
#include "contract/tags.h"
#include "decide/shown_question.h"
#include "model/eligibility.h"

namespace offhand::decide {
namespace {

Error cannot_be_taught(const std::string& pointer) {
  return model::refusal(
      "cannot_be_taught",
      "This model takes no examples and no head. Leave them out, or use a preset that "
      "has an encoder: standard, tiny or multilingual.",
      pointer);
}

const char* bucket_of(std::size_t options) {
  if (options <= 2) return ":2";
  if (options <= 5) return ":3-5";
  return options <= 10 ? ":6-10" : ":11+";
}

}  // namespace

Task<std::unique_ptr<Readout::Reading>> Readout::admit(const contract::EvaluateRequest& request) {
  model::require_countable(request.state, "/state");
  contract::EvaluateRequest shown{request.state, {}, {}, request.structured_state};
  for (const contract::Question& question : request.questions) {
    const std::string pointer = contract::question_pointer(question);
    if (question.head) throw cannot_be_taught(pointer + "/head");
    if (!question.examples.empty()) throw cannot_be_taught(pointer + "/examples");
    model::require_countable(wording(question), pointer);
  }
  for (const contract::Question& question : contract::with_tags_as_nouls(request.questions)) {
    shown.questions.push_back(as_shown(question));
    co_await Pause{};
  }
  co_return co_await prepare(shown);
}

model::Job Readout::evaluate(contract::EvaluateRequest request, model::JobStatus& status) {
  const std::unique_ptr<Reading> reading = co_await admit(request);
  const std::vector<arch::Floats> logits = co_await reading->logits(status);
  Json response = {{"answers", Json::object()},
                   {"usage", model::usage_json(reading->work.tokens(), 0)}};
  auto next = logits.begin();
  for (const contract::Question& asked : request.questions) {
    std::vector<double> probabilities;
    if (asked.type == contract::QuestionType::tags) {
      for (const contract::Option& tag : asked.options) {
        probabilities.push_back(probabilities_of(contract::tag_noul(asked, tag), *next++)[1]);
      }
    } else {
      probabilities = probabilities_of(asked, *next++);
    }
    Json answer = contract::answer_json(asked, probabilities);
    answer["scored_by"] = "prompt";
    append_member(response["answers"], asked.id, std::move(answer));
    co_await Pause{};
  }
  co_return response;
}

model::Job Readout::teach(contract::TeachRequest /*request*/, model::JobStatus& /*status*/) {
  throw cannot_be_taught("/examples");
}

model::Job Readout::preflight(const contract::EvaluateRequest& request) {
  const std::unique_ptr<Reading> reading = co_await admit(request);
  co_return model::eligible_json(reading->state_tokens, reading->limit, reading->work.tokens());
}

float checkpoint_temperature(const arch::Config& decision, const contract::Question& question) {
  const arch::Config temperatures = decision.section("temperatures");
  const std::string type(contract::type_name(question.type));
  const float temperature = temperatures.number((type + bucket_of(question.options.size())).c_str(),
                                                temperatures.number(type.c_str(), 1));
  if (temperature <= 0) throw bad_model("The model's temperatures must be above 0.");
  return temperature;
}

}  // namespace offhand::decide
