#include "decide/calibration.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "kernels/vector_ops.h"
#include "model/vectors.h"

namespace offhand::decide {
namespace {

using arch::Floats;
using contract::QuestionType;

// Of the normal priors.
constexpr float kShiftPrecision = 1.5F;
constexpr float kTiltPrecision = 0.7F;
constexpr float kStretchPrecision = 1;
constexpr int kCalibrationRounds = 24;

// Newton's method on one parameter at a time.
class Calibrator {
 public:
  Calibrator(std::span<const Sample> samples, FitMethod method)
      : samples_(samples), method_(method), own_(uncalibrated(samples, method)) {}

  Task<Calibration> fit() {
    for (int round = 0; round < kCalibrationRounds; ++round) {
      // Where the logits are far out, the curvature is no guide to a step's length.
      longest_step_ = 4.0F / static_cast<float>(round + 4);
      move_shifts();
      if (method_.type == QuestionType::score) {
        move_along_scale(tilt_, kTiltPrecision, [](const Floats& /*logits*/) { return 1.0F; });
        move_along_scale(own_.stretch, kStretchPrecision, lean);
      }
      co_await Pause{};
    }
    co_return current();
  }

 private:
  [[nodiscard]] Calibration current() const {
    Calibration calibration = own_;
    if (tilt_ != 0) model::add_scaled(calibration.shifts, level_places(method_.options), tilt_);
    return calibration;
  }

  void move(float& parameter, float precision, float gradient, float curvature) const {
    parameter -= std::clamp((gradient + precision * parameter) / (curvature + precision),
                            -longest_step_, longest_step_);
  }

  void move_shifts() {
    const Calibration calibration = current();
    Floats gradient(method_.options);
    Floats curvature(method_.options);
    for (const Sample& sample : samples_) {
      const Floats p = chances(method_.type, calibration.logits(sample.features->untaught));
      for (std::size_t option = 0; option < p.size(); ++option) {
        gradient[option] += p[option] - sample.truth(method_.type, option);
        // Doubled, since the shifts all move at once.
        curvature[option] += 2 * p[option] * (1 - p[option]);
      }
    }
    for (std::size_t option = 0; option < method_.options; ++option) {
      move(own_.shifts[option], kShiftPrecision, gradient[option], curvature[option]);
    }
  }

  // For a parameter that adds `factor` times each level's place to its logit.
  void move_along_scale(float& parameter, float precision, float (*factor)(const Floats&)) {
    const Calibration calibration = current();
    const Floats places = level_places(method_.options);
    float gradient = 0;
    float curvature = 0;
    for (const auto& [features, example] : samples_) {
      const Floats p = chances(method_.type, calibration.logits(features->untaught));
      const float mean = kernels::dot(p, places.data());
      const float own = factor(features->untaught);
      gradient += own * (mean - places[example->answer]);
      for (std::size_t level = 0; level < p.size(); ++level) {
        const float distance = own * (places[level] - mean);
        curvature += p[level] * distance * distance;
      }
    }
    move(parameter, precision, gradient, curvature);
  }

  std::span<const Sample> samples_;
  FitMethod method_;
  Calibration own_;  // Without the tilt.
  float tilt_ = 0;   // Levels are in order, so their shifts have a part in common.
  float longest_step_ = 1;
};

}  // namespace

Floats Calibration::logits(const Floats& untaught) const {
  Floats calibrated = stretched(untaught, stretch);
  model::add_scaled(calibrated, shifts, 1);
  model::add_scaled(calibrated, offsets, 1);
  return calibrated;
}

Floats chances(QuestionType type, Floats logits) {
  const float total = kernels::log_sum_exp(logits);
  for (float& logit : logits) {
    logit = type == QuestionType::tags ? 1 / (1 + std::exp(-logit)) : std::exp(logit - total);
  }
  return logits;
}

Calibration uncalibrated(std::span<const Sample> samples, FitMethod method) {
  Floats counts(method.options, 1);
  for (const Sample& sample : samples) {
    for (const std::size_t option : sample.example->options(method.type)) ++counts[option];
  }
  const float mean =
      std::accumulate(counts.begin(), counts.end(), 0.0F) / static_cast<float>(counts.size());
  for (float& count : counts) count = std::log(count / mean);
  return {std::move(counts), Floats(method.options)};
}

Task<Calibration> calibrate(std::span<const Sample> samples, FitMethod method) {
  Calibrator calibrator(samples, method);
  co_return co_await calibrator.fit();
}

}  // namespace offhand::decide
