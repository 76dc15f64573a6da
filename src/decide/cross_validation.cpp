#include "decide/cross_validation.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <numeric>
#include <tuple>

#include "contract/answer.h"
#include "decide/shown_question.h"

namespace offhand::decide {
namespace {

using contract::Example;
using contract::Question;
using Options = std::vector<std::size_t>;

constexpr std::size_t kFolds = 10;
// A threshold has three decimals, so the number that is shown gives the figures that are shown.
constexpr double kThresholdSteps = 1000;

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

// One example as a head saw it that was taught without it. Options are in the caller's order.
struct HeldOut {
  std::vector<double> probabilities;
  Options picked;
  Options right;
};

HeldOut judge(const Question& asked, const Example& example, const arch::Floats& logits) {
  HeldOut held{probabilities_of(asked, logits), {}, example.options(asked.type)};
  if (asked.type != contract::QuestionType::tags) {
    held.picked = {contract::most_likely(asked, held.probabilities)};
    return held;
  }
  for (std::size_t tag = 0; tag < logits.size(); ++tag) {
    if (held.probabilities[tag] >= 0.5) held.picked.push_back(tag);
  }
  return held;
}

Json prediction_json(const Question& asked, const HeldOut& held) {
  const Json answer = contract::answer_json(asked, held.probabilities);
  Json prediction = {{"answer", nullptr}, {"confidence", answer["confidence"]}};
  if (asked.type == contract::QuestionType::tags) {
    double least = 1;
    for (const double each : held.probabilities) least = std::min(least, std::max(each, 1 - each));
    prediction["answer"] = answer["tags"];
    prediction["probability"] = least;
  } else {
    prediction["answer"] = contract::example_answer(asked, held.picked[0]);
    prediction["probability"] = held.probabilities[held.picked[0]];
  }
  return prediction;
}

Json share_json(std::size_t count, std::size_t of) {
  return of == 0 ? Json() : Json(static_cast<double>(count) / static_cast<double>(of));
}

// Counts of the examples that have one answer, of those that were given it, and of both.
struct Tally {
  std::size_t right = 0;
  std::size_t picked = 0;
  std::size_t both = 0;

  [[nodiscard]] double f1() const {
    return 2 * static_cast<double>(both) / static_cast<double>(right + picked);
  }
  void add_to(Json& figures) const {
    figures["recall"] = share_json(both, right);
    figures["precision"] = share_json(both, picked);
  }
};

// The probability with the best F1, halfway between the last example that it takes and the next.
// `ranked` has each example's probability, in steps, and whether the answer is its own.
Json threshold_json(std::vector<std::pair<int, bool>> ranked, std::size_t right) {
  if (right == 0 || right == ranked.size()) return nullptr;
  std::ranges::sort(ranked, std::greater());
  Tally tally{.right = right};
  Tally best = tally;
  int threshold = 0;
  for (const auto& [step, is_right] : ranked) {
    ++tally.picked;
    tally.both += is_right ? 1 : 0;
    const int next = tally.picked < ranked.size() ? ranked[tally.picked].first : step - 1;
    if (next == step || tally.f1() <= best.f1()) continue;
    best = tally;
    threshold = (step + next + 1) / 2;
  }
  Json figures = {{"probability", threshold / kThresholdSteps}};
  best.add_to(figures);
  return figures;
}

Json answer_figures(const Question& asked, const std::vector<HeldOut>& all, std::size_t option) {
  Tally tally;
  std::vector<std::pair<int, bool>> ranked;
  for (const auto& [probabilities, picked, right] : all) {
    const bool is_right = std::ranges::binary_search(right, option);
    const bool is_picked = std::ranges::binary_search(picked, option);
    tally.right += is_right ? 1 : 0;
    tally.picked += is_picked ? 1 : 0;
    tally.both += is_right && is_picked ? 1 : 0;
    ranked.emplace_back(static_cast<int>(probabilities[option] * kThresholdSteps), is_right);
  }
  Json figures = {{"answer", contract::example_answer(asked, option)}, {"examples", tally.right}};
  tally.add_to(figures);
  figures["threshold"] = threshold_json(std::move(ranked), tally.right);
  return figures;
}

Task<Json> report_json(const Question& asked, const std::vector<HeldOut>& all) {
  Json predictions = Json::array();
  std::map<Options, std::size_t> by_answer;
  std::size_t right = 0;
  std::size_t commonest = 0;
  for (const HeldOut& held : all) {
    predictions.push_back(prediction_json(asked, held));
    right += held.picked == held.right ? 1 : 0;
    commonest = std::max(commonest, ++by_answer[held.right]);
    co_await Pause{};
  }
  Json answers = Json::array();
  for (std::size_t option = 0; option < asked.options.size(); ++option) {
    answers.push_back(answer_figures(asked, all, option));
    co_await Pause{};
  }
  co_return Json{{"accuracy", share_json(right, all.size())},
                 {"baseline", share_json(commonest, all.size())},
                 {"answers", std::move(answers)},
                 {"predictions", std::move(predictions)}};
}

}  // namespace

// Whole fits, since the weights that a fit chooses by leaving examples out have seen them all.
Task<Json> cross_validate(const Question& asked, const TrainingSet& training_set,
                          const std::vector<Features>& features) {
  const std::vector<Example>& examples = training_set.examples();
  const std::vector<std::size_t> folds = deal_folds(examples);
  std::vector<HeldOut> all(examples.size());
  for (std::size_t fold = 0; fold < kFolds; ++fold) {
    std::vector<Sample> others;
    for (std::size_t i = 0; i < examples.size(); ++i) {
      if (folds[i] != fold) others.push_back({&features[i], &examples[i]});
    }
    if (others.size() == examples.size()) continue;
    const Head head = co_await training_set.fit_on(others);
    for (std::size_t i = 0; i < examples.size(); ++i) {
      if (folds[i] != fold) continue;
      all[i] =
          judge(asked, asked.examples[i], head.anchored_logits(features[i], examples[i].state));
      co_await Pause{};
    }
  }
  co_return co_await report_json(asked, all);
}

}  // namespace offhand::decide
