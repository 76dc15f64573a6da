#include "decide/evaluate.h"

#include <memory>
#include <optional>
#include <vector>

#include "contract/answer.h"
#include "contract/request.h"
#include "decide/head_json.h"
#include "decide/long_reading.h"
#include "decide/question_reader.h"
#include "decide/shown_question.h"
#include "decide/teach.h"
#include "decide/training_set.h"

namespace offhand::decide {
namespace {

// How one question will be answered. Its parts refer to each other, so it stays where it is made.
struct QuestionPlan {
  contract::Question shown;
  std::optional<QuestionReader> reader;     // None for a head that runs no model.
  std::optional<TrainingSet> training_set;  // Examples that are still to be learned.
  std::optional<Head> head;
};

struct DecisionPlan {
  std::vector<std::unique_ptr<QuestionPlan>> questions;
  std::unique_ptr<Document> state;  // Null if no model reads it.
  std::vector<Query> queries;       // One for each question that has a reader.
  std::size_t limit = 0;            // On the state's tokens.
  std::size_t input_tokens = 0;     // The work that the state takes.
  std::size_t work = 0;             // With that of examples that are not cached.
};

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

// Tokenizes a request and runs no model. Throws `ineligible` unless all of it can be read.
DecisionPlan plan_decisions(const contract::EvaluateRequest& request, Scorers scorers,
                            TrainingCache& cache) {
  require_room_for_heads(request);
  DecisionPlan plan;
  plan.limit = scorers.max_state_tokens();
  model::Work work;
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
    TrainingSet& training_set =
        question->training_set.emplace(question->shown, &*question->reader, scorers, cache);
    question->head = training_set.known_head();
    if (!question->head) training_set.admit(work);
  }
  plan.work = work.tokens();
  return plan;
}

const char* scored_by(const QuestionPlan& question) {
  if (!question.reader) return "spelling";
  return question.reader->is_prompted() ? "prompt" : "encoder";
}

model::Job answer_questions(contract::EvaluateRequest request, Scorers scorers,
                            TrainingCache& cache, model::JobStatus& status) {
  DecisionPlan plan = plan_decisions(request, scorers, cache);
  for (const auto& question : plan.questions) {
    if (question->training_set && !question->head) {
      question->head = co_await question->training_set->learn(status);
    }
  }
  std::vector<Reading> readings = co_await QuestionReader::read(plan.queries, scorers);

  Json response = {{"answers", Json::object()}, {"usage", model::usage_json(plan.input_tokens, 0)}};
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

class BlendedDecider final : public model::Decider {
 public:
  explicit BlendedDecider(const model::Parts& parts) : encoder_(parts.encoder) {
    for (std::size_t i = 0; i < parts.components.size() && !prompts_; ++i) {
      if (parts.plan.components[i].adapter) continue;
      if (parts.components[i].network().scorer() != nullptr) prompts_.emplace(parts.components[i]);
    }
  }

  model::Job evaluate(contract::EvaluateRequest request, model::JobStatus& status) override {
    return answer_questions(std::move(request), scorers(), cache_, status);
  }

  model::Job teach(contract::TeachRequest request, model::JobStatus& status) override {
    return decide::teach(std::move(request), scorers(), cache_, status);
  }

  Json preflight(const contract::EvaluateRequest& request) override {
    const DecisionPlan plan = plan_decisions(request, scorers(), cache_);
    return model::eligible_json(plan.state ? plan.state->tokens : 0, plan.limit, plan.work);
  }

  void add_limits(Json& limits) const override {
    limits["tokens"] = encoder_ != nullptr ? model::kMaxStateTokens : prompts_->max_tokens();
    limits["examples"] = contract::kMaxExamples;
  }

 private:
  Scorers scorers() { return {prompts_ ? &*prompts_ : nullptr, encoder_}; }

  model::SentenceEncoder* encoder_;
  std::optional<PromptScorer> prompts_;
  TrainingCache cache_;
};

bool needs(const model::ComponentPlan& component, std::string_view /*task*/,
           const std::vector<model::ComponentPlan>& /*all*/) {
  if (component.adapter) return component.adapter->role == model::Role::decisions;
  return component.architecture->scores || component.architecture->embeds;
}

std::unique_ptr<model::Decider> create(const model::Parts& parts) {
  return std::make_unique<BlendedDecider>(parts);
}

}  // namespace

const model::Method<model::Decider> kBlendedDecisions = {needs, create};

}  // namespace offhand::decide
