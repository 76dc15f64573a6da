#include "decide/calibration.h"

#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>

using namespace offhand;
using contract::QuestionType;

namespace {

// Each row's untaught logits, `copies` times over.
decide::Calibration calibrated(QuestionType type, const std::vector<arch::Floats>& logits,
                               const std::vector<contract::Example>& examples, int copies) {
  std::vector<decide::Features> features;
  features.reserve(logits.size());
  for (const arch::Floats& row : logits) features.push_back({row, {}});
  std::vector<decide::Sample> samples;
  for (int copy = 0; copy < copies; ++copy) {
    for (std::size_t i = 0; i < logits.size(); ++i) samples.push_back({&features[i], &examples[i]});
  }
  return decide::calibrate(samples, {type, logits[0].size(), true}).finish();
}

std::size_t favourite(const arch::Floats& logits) {
  return std::ranges::max_element(logits) - logits.begin();
}

}  // namespace

TEST_CASE("a few examples move a threshold that is on the wrong side of them all") {
  const std::vector<arch::Floats> logits = {{0, 1}, {0, 4}};
  const auto fitted = calibrated(QuestionType::noul, logits, {{"", 0}, {"", 1}}, 3);
  CHECK(favourite(fitted.logits(logits[0])) == 0);
  CHECK(favourite(fitted.logits(logits[1])) == 1);
}

TEST_CASE("examples that were answered well move it little, though they are all alike") {
  const auto fitted = calibrated(QuestionType::noul, {{0, 5}}, {{"", 1}}, 6);
  CHECK(std::abs(fitted.shifts[1] - fitted.shifts[0]) < 0.1F);
}

TEST_CASE("how rare an answer is among the examples moves it little") {
  const std::vector<arch::Floats> logits(5, {0, 0});
  const auto fitted =
      calibrated(QuestionType::noul, logits, {{"", 0}, {"", 0}, {"", 0}, {"", 0}, {"", 1}}, 4);
  CHECK(std::abs(fitted.shifts[1] - fitted.shifts[0]) < 0.2F);
}

TEST_CASE("a score that keeps to the middle is spread over its scale") {
  const std::vector<arch::Floats> logits = {{1, 2, -1}, {0, 2, 0}, {-1, 2, 1}};
  const auto fitted = calibrated(QuestionType::score, logits, {{"", 0}, {"", 1}, {"", 2}}, 3);
  CHECK(fitted.stretch > 0.2F);
  for (std::size_t level = 0; level < 3; ++level) {
    CHECK(favourite(fitted.logits(logits[level])) == level);
  }
}

TEST_CASE("each tag has its own threshold") {
  const auto fitted = calibrated(QuestionType::tags, {{-1, 1, -6}, {-6, 6, -6}, {-6, -6, 6}},
                                 {{"", 0, {0}}, {"", 0, {1}}, {"", 0, {2}}}, 6);
  CHECK(fitted.shifts[0] > 1);
  CHECK(fitted.shifts[1] < -1);
  CHECK(std::abs(fitted.shifts[2]) < 0.1F);
}
