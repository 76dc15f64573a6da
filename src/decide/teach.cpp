#include "decide/teach.h"

#include <algorithm>
#include <numeric>
#include <tuple>

#include "contract/answer.h"
#include "decide/doubt.h"
#include "decide/fit.h"
#include "decide/head_json.h"
#include "decide/shown_question.h"

namespace offhand::decide {
namespace {

using contract::Example;
using contract::Question;

constexpr std::size_t kFolds = 10;

// Each answer is spread evenly over the folds. Copies of an example stay together, or each would
// give the other away.
std::vector<std::size_t> deal_folds(const std::vector<Example>& examples) {
  std::vector<std::size_t> order(examples.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, [&](std::size_t a, std::size_t b) {
    const Example& first = examples[a];
    const Example& second = examples[b];
    return std::tie(first.answer, first.tags, first.state) <
           std::tie(second.answer, second.tags, second.state);
  });
  std::vector<std::size_t> folds(examples.size());
  for (std::size_t i = 1; i < order.size(); ++i) {
    const bool is_copy = examples[order[i]].state == examples[order[i - 1]].state;
    folds[order[i]] = (folds[order[i - 1]] + (is_copy ? 0 : 1)) % kFolds;
  }
  return folds;
}

// An answer in the form that an example gives it, and whether it is the example's.
std::pair<Json, bool> predict(const Question& asked, const std::vector<double>& probabilities,
                              const Json& answer, const Example& example) {
  if (asked.type != contract::QuestionType::tags) {
    const std::size_t picked = contract::most_likely(asked, probabilities);
    return {contract::example_answer(asked, picked), picked == example.answer};
  }
  Json right = Json::array();
  for (const std::size_t tag : example.tags) right.push_back(asked.options[tag].label);
  return {answer["tags"], answer["tags"] == right};
}

// Whole fits, since the weights that a fit chooses by leaving examples out have seen them all.
Task<Json> cross_validate(const Question& asked, const Question& shown,
                          const std::vector<Features>& features, FitMethod method) {
  const std::vector<std::size_t> folds = deal_folds(shown.examples);
  Json::array_t predictions(features.size());
  double right = 0;
  for (std::size_t fold = 0; fold < kFolds; ++fold) {
    std::vector<Sample> others;
    for (std::size_t i = 0; i < features.size(); ++i) {
      if (folds[i] != fold) others.push_back({&features[i], &shown.examples[i]});
    }
    if (others.size() == features.size()) continue;
    const Head head = co_await fit_head(others, method);
    for (std::size_t i = 0; i < features.size(); ++i) {
      if (folds[i] != fold) continue;
      const std::vector<double> probabilities = probabilities_of(asked, head.logits(features[i]));
      const Json answer = contract::answer_json(asked, probabilities);
      const auto [predicted, is_right] = predict(asked, probabilities, answer, asked.examples[i]);
      right += is_right ? 1 : 0;
      predictions[i] = {{"answer", predicted}, {"confidence", answer["confidence"]}};
      co_await Pause{};
    }
  }
  co_return Json{{"accuracy", right / static_cast<double>(features.size())},
                 {"predictions", std::move(predictions)}};
}

}  // namespace

model::Job teach(contract::TeachRequest request, Scorers scorers, TrainingCache& cache,
                 model::JobStatus& status) {
  const Question shown = as_shown(request.question);
  std::optional<QuestionReader> reader;
  if (!request.spelling_only) co_await reader.emplace(shown, scorers, true).prepare();
  TrainingSet training_set(shown, reader ? &*reader : nullptr, scorers, cache);
  model::Work work;
  co_await training_set.admit(work);

  const std::vector<Features> features = co_await training_set.features(status);
  Head head = co_await training_set.fit(features);
  if (reader && model::is_for_english(scorers.lead().settings())) {
    head.has_other_languages = co_await teaches_other_languages(shown.examples);
  }
  Json response = {{"head", head_json(head, shown)}};
  training_set.name_unread(response);
  if (request.cross_validate) {
    Json report = co_await cross_validate(request.question, shown, features, training_set.method());
    append_member(response, "cross_validation", std::move(report));
  }
  const std::size_t tokens = reader ? work.tokens() - training_set.spare_tokens() : 0;
  append_member(response, "usage", model::usage_json(tokens, 0));
  co_return response;
}

}  // namespace offhand::decide
