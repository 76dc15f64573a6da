#include "decide/evaluate.h"

#include "contract/answer.h"
#include "decide/decision_plan.h"
#include "decide/long_reading.h"
#include "decide/shown_question.h"

namespace offhand::tasks {
namespace {

const char* scored_by(const QuestionPlan& question) {
  if (!question.reader) return "spelling";
  return question.reader->is_prompted() ? "prompt" : "encoder";
}

}  // namespace

Job evaluate(contract::EvaluateRequest request, Scorers scorers, Lessons& lessons,
             JobStatus& status) {
  DecisionPlan plan = plan_decisions(request, scorers, lessons);
  for (const auto& question : plan.questions) {
    if (question->lesson && !question->head) {
      question->head = co_await question->lesson->learn(status);
    }
  }
  std::vector<Reading> readings = co_await QuestionReader::read(plan.queries, scorers);

  Json response = {{"answers", Json::object()}, {"usage", usage_json(plan.input_tokens, 0)}};
  for (std::size_t i = 0, next = 0; i < plan.questions.size(); ++i) {
    const contract::Question& asked = request.questions[i];
    const QuestionPlan& question = *plan.questions[i];
    const Head* head = question.head ? &*question.head : nullptr;
    Reading reading;
    bool is_long = false;
    if (question.reader) {
      const Query& query = plan.queries[next];
      reading = std::move(readings[next++]);
      is_long = query.is_long;
      if (is_long) reading = co_await read_long(query, question.shown, head, scorers);
    } else {
      reading = unread(request.state, asked.options.size());
    }
    if (head != nullptr && !is_long) reading.logits = head->logits(features_of(reading, scorers));
    Json answer = contract::answer_json(asked, probabilities_of(asked, reading.logits));
    answer["scored_by"] = scored_by(question);
    if (question.head) answer["taught"] = true;
    if (is_long) answer["passages"] = reading.passages;
    append_member(response["answers"], asked.id, std::move(answer));
    if (question.head) co_await Pause{};
  }
  co_return response;
}

}  // namespace offhand::tasks
