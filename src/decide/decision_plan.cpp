#include "decide/decision_plan.h"

#include "decide/head_json.h"
#include "decide/shown_question.h"

namespace offhand::tasks {
namespace {

// A head takes about 14 KB of memory for each option.
constexpr std::size_t kMaxTaughtOptions = 4096;

bool is_taught(const contract::Question& question) {
  return question.head || !question.examples.empty();
}

void require_room_for_heads(const contract::EvaluateRequest& request) {
  std::size_t options = 0;
  for (const contract::Question& question : request.questions) {
    if (is_taught(question)) options += question.options.size();
  }
  if (options <= kMaxTaughtOptions) return;
  throw Error(ErrorCode::ineligible, "too_much_work",
              "The taught questions have " + std::to_string(options) +
                  " options in all, and one request takes " + std::to_string(kMaxTaughtOptions) +
                  ". Send fewer of them at once.");
}

}  // namespace

DecisionPlan plan_decisions(const contract::EvaluateRequest& request, Scorers scorers,
                            Lessons& lessons) {
  require_room_for_heads(request);
  DecisionPlan plan;
  plan.limit = scorers.max_state_tokens();
  Work work;
  for (const contract::Question& asked : request.questions) {
    QuestionPlan& question = *plan.questions.emplace_back(std::make_unique<QuestionPlan>());
    question.shown = as_shown(asked);
    if (asked.head) question.head = parse_head(*asked.head, question.shown);
    if (question.head && !question.head->model) {
      require_spellable(request.state, "/state");
      continue;
    }
    if (!plan.state) plan.state = std::make_unique<Document>(request.state, "/state", scorers);
    const QuestionReader& reader =
        question.reader.emplace(question.shown, scorers, is_taught(asked));
    if (question.head) require_model(*question.head, reader.fingerprint(), question.shown);
    plan.queries.push_back(reader.admit(*plan.state, work));
  }
  plan.input_tokens = work.tokens();

  for (const auto& question : plan.questions) {
    if (question->shown.examples.empty()) continue;
    Lesson& lesson =
        question->lesson.emplace(question->shown, &*question->reader, scorers, lessons);
    question->head = lesson.known_head();
    if (!question->head) lesson.admit(work);
  }
  plan.work = work.tokens();
  return plan;
}

}  // namespace offhand::tasks
