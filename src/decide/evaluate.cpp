#include "decide/evaluate.h"

#include <algorithm>
#include <memory>
#include <optional>
#include <vector>

#include "contract/answer.h"
#include "contract/request.h"
#include "decide/doubt.h"
#include "decide/head_json.h"
#include "decide/question_reader.h"
#include "decide/readings.h"
#include "decide/shown_question.h"
#include "decide/teach.h"
#include "decide/training_set.h"
#include "model/eligibility.h"

namespace offhand::decide {
namespace {

// How one question will be answered. Its parts refer to each other, so it stays where it is made.
struct QuestionPlan {
  contract::Question shown;
  std::optional<QuestionReader> reader;     // None if it goes by spelling alone.
  std::optional<TrainingSet> training_set;  // Examples that are still to be learned.
  std::optional<Head> head;
  model::Unread unread;
  std::optional<bool> is_english;  // The answer, if that is what it asks.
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

// How sure the test for English is taken to be. A list of dishes can mislead it.
constexpr float kLanguageLogit = 3;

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

// Far too many words are refused before any is tokenized.
void require_room_for_instructions(const contract::EvaluateRequest& request) {
  model::Work least;
  for (const contract::Question& question : request.questions) {
    if (!question.head)
      least.add(std::min(model::least_tokens(question.instructions), model::kMaxStateTokens));
  }
}

// Tokenizes a request and runs no model. Throws `ineligible` unless all of it can be read.
Task<DecisionPlan> plan_decisions(const contract::EvaluateRequest& request, Scorers scorers,
                                  TrainingCache& cache) {
  require_room_for_heads(request);
  if (scorers.trees || scorers.prompts) require_room_for_instructions(request);
  DecisionPlan plan;
  plan.limit = scorers.max_state_tokens();
  model::Work work;
  const model::Component& lead = scorers.lead();
  std::optional<model::Legibility> legibility;
  for (const contract::Question& asked : request.questions) {
    co_await Pause{};
    QuestionPlan& question = *plan.questions.emplace_back(std::make_unique<QuestionPlan>());
    question.shown = as_shown(asked);
    if (asked.head) question.head = parse_head(*asked.head, question.shown);
    if (question.head && !question.head->model) {
      require_spellable(request.state, "/state");
      continue;
    }
    if (!legibility) {
      plan.state = std::make_unique<Document>(request.state, "/state", scorers);
      co_await Pause{};
      legibility.emplace(lead.settings(), lead.tokenizer(), request.state);
    }
    // The reader hardly tells languages apart.
    if (!is_taught(asked) && asks_if_english(asked)) question.is_english = legibility->is_english();
    if (question.is_english.has_value()) continue;
    QuestionReader& reader = question.reader.emplace(question.shown, scorers, is_taught(asked));
    co_await reader.prepare();
    if (question.head) require_model(*question.head, reader);
    plan.queries.push_back(reader.admit(*plan.state, work));
  }
  plan.input_tokens = work.tokens();

  for (const auto& question : plan.questions) {
    if (!question->reader) continue;
    const Head* head = question->head ? &*question->head : nullptr;
    question->unread = co_await admit_unread(*legibility, question->shown, head, lead);
    co_await Pause{};
  }

  for (const auto& question : plan.questions) {
    if (question->shown.examples.empty()) continue;
    const QuestionReader* reader = question->reader ? &*question->reader : nullptr;
    TrainingSet& training_set = question->training_set.emplace(
        question->shown, std::move(question->head), reader, scorers, cache);
    question->head = training_set.known_head();
    if (!question->head) co_await training_set.admit(work);
    co_await Pause{};
  }
  plan.work = work.tokens();
  co_return plan;
}

model::Job answer_questions(contract::EvaluateRequest request, Scorers scorers,
                            TrainingCache& cache, model::JobStatus& status) {
  DecisionPlan plan = co_await plan_decisions(request, scorers, cache);
  std::vector<const Head*> heads;
  for (const auto& question : plan.questions) {
    if (question->training_set && !question->head) {
      question->head = co_await question->training_set->learn(status);
    }
    if (question->reader) heads.push_back(question->head ? &*question->head : nullptr);
  }
  std::vector<Reading> readings = co_await read_queries(plan.queries, heads, scorers);
  for (const Reading& reading : readings) plan.input_tokens -= reading.spare_tokens;

  Json response = {{"answers", Json::object()}, {"usage", model::usage_json(plan.input_tokens, 0)}};
  for (std::size_t i = 0, next = 0; i < plan.questions.size(); ++i) {
    const contract::Question& asked = request.questions[i];
    const QuestionPlan& question = *plan.questions[i];
    Reading reading;
    const char* scored_by = "spelling";
    if (question.reader) {
      scored_by = plan.queries[next].reader->is_encoder_alone() ? "encoder" : "prompt";
      reading = std::move(readings[next++]);
    } else if (question.is_english.has_value()) {
      reading.logits = {0, *question.is_english ? kLanguageLogit : -kLanguageLogit};
    } else {
      reading = unread(request.state, asked.options.size());
      reading.logits = question.head->logits(features_of(reading, scorers));
    }
    if (const std::optional<Head>& head = question.head; head && !head->anchors.empty()) {
      follow_anchors(reading.logits, head->anchors, request.state, features_of(reading, scorers),
                     head->is_for_tags);
    }
    std::vector<double> probabilities = probabilities_of(asked, reading.logits);
    pull_towards_even(probabilities, asked.type, question.unread.doubt);
    Json answer = contract::answer_json(asked, probabilities);
    answer["scored_by"] = scored_by;
    if (question.head) answer["taught"] = true;
    if (!question.unread.parts.empty()) answer["unread"] = question.unread.parts;
    if (question.training_set) question.training_set->name_unread(answer);
    if (!reading.passages.empty()) answer["passages"] = reading.passages;
    append_member(response["answers"], asked.id, std::move(answer));
    co_await Pause{};
  }
  co_return response;
}

// A model with a reader decides with that, and not with a prompted model that it also has.
bool is_judge(const model::ComponentPlan& component, const std::vector<model::ComponentPlan>& all) {
  if (component.adapter) return false;
  const bool has_reader = std::ranges::any_of(all, [](const model::ComponentPlan& each) {
    return each.architecture != nullptr && each.architecture->reads;
  });
  return has_reader ? component.architecture->reads : component.architecture->scores;
}

class BlendedDecider final : public model::Decider {
 public:
  explicit BlendedDecider(const model::Parts& parts) {
    for (std::size_t i = 0; i < parts.components.size() && !trees_ && !prompts_; ++i) {
      const model::ComponentPlan& component = parts.plan.components[i];
      if (!is_judge(component, parts.plan.components)) continue;
      if (component.architecture->reads) {
        trees_.emplace(parts.components[i]);
      } else {
        prompts_.emplace(parts.components[i]);
      }
    }
    scorers_ = {trees_ ? &*trees_ : nullptr, prompts_ ? &*prompts_ : nullptr, parts.encoder};
  }

  model::Job evaluate(contract::EvaluateRequest request, model::JobStatus& status) override {
    return answer_questions(std::move(request), scorers_, cache_, status);
  }

  model::Job teach(contract::TeachRequest request, model::JobStatus& status) override {
    return decide::teach(std::move(request), scorers_, cache_, status);
  }

  model::Job preflight(const contract::EvaluateRequest& request) override {
    const DecisionPlan plan = co_await plan_decisions(request, scorers_, cache_);
    co_return model::eligible_json(plan.state ? plan.state->tokens : 0, plan.limit, plan.work);
  }

  void add_limits(Json& limits) const override {
    limits["tokens"] = scorers_.max_state_tokens();
    limits["examples"] = contract::kMaxExamples;
  }

 private:
  std::optional<TreeScorer> trees_;
  std::optional<PromptScorer> prompts_;
  Scorers scorers_;
  TrainingCache cache_;
};

bool needs(const model::ComponentPlan& component, std::string_view /*task*/,
           const std::vector<model::ComponentPlan>& all) {
  if (!component.adapter) return component.architecture->embeds || is_judge(component, all);
  return component.adapter->role == model::Role::decisions &&
         is_judge(all[component.adapter->base], all);
}

std::unique_ptr<model::Decider> create(const model::Parts& parts) {
  return std::make_unique<BlendedDecider>(parts);
}

}  // namespace

const model::Method<model::Decider> kBlendedDecisions = {needs, create};

}  // namespace offhand::decide
