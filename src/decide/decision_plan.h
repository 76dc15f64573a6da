#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "contract/request.h"
#include "decide/lesson.h"
#include "decide/question_reader.h"

namespace offhand::tasks {

// How one question will be answered. Its parts refer to each other, so it stays where it is made.
struct QuestionPlan {
  contract::Question shown;
  std::optional<QuestionReader> reader;  // None for a head that runs no model.
  std::optional<Lesson> lesson;          // Examples that are still to be learned.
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

// Tokenizes a request and runs no model. Throws `ineligible` unless all of it can be read.
DecisionPlan plan_decisions(const contract::EvaluateRequest& request, Scorers scorers,
                            Lessons& lessons);

}  // namespace offhand::tasks
