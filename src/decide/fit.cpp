#include "decide/fit.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "base/task.h"
#include "decide/calibration.h"
#include "kernels/vector_ops.h"
#include "model/vectors.h"

namespace offhand::decide {
namespace {

using arch::Floats;

using Rows = std::vector<std::vector<float>>;

// Kernel ridge regression. Both have a row for each target, and a column for each example.
struct RidgeFit {
  Rows coefficients;
  Rows held_out;  // What a fit to all the other examples predicts.
};

float dot(const std::vector<float>& a, const std::vector<float>& b, std::size_t from,
          std::size_t to) {
  return kernels::dot({a.data() + from, to - from}, b.data() + from);
}

// Row i of `kernel` needs only its first i + 1 entries. `targets` has a column for each example.
Task<RidgeFit> fit_ridge(Rows kernel, const Rows& targets, float penalty) {
  const std::size_t n = kernel.size();
  // Cholesky, in place: kernel + penalty I = L Lᵀ.
  Rows& lower = kernel;
  for (std::size_t i = 0; i < n; ++i) {
    for (std::size_t j = 0; j < i; ++j) {
      lower[i][j] = (lower[i][j] - dot(lower[i], lower[j], 0, j)) / lower[j][j];
    }
    // The pivot is never under the penalty, except by rounding.
    lower[i][i] = std::sqrt(penalty + std::max(lower[i][i] - dot(lower[i], lower[i], 0, i), 0.0F));
    co_await Pause{};
  }

  // The columns of L⁻¹.
  Rows columns(n, std::vector<float>(n));
  for (std::size_t j = 0; j < n; ++j) {
    columns[j][j] = 1 / lower[j][j];
    for (std::size_t i = j + 1; i < n; ++i) {
      columns[j][i] = -dot(lower[i], columns[j], j, i) / lower[i][i];
    }
    co_await Pause{};
  }

  // Leaving an example out moves its prediction by its coefficient over its entry on the inverse's
  // diagonal.
  RidgeFit fit{targets, targets};
  std::vector<float> inverse_row(n);
  for (std::size_t i = 0; i < n; ++i) {
    for (std::size_t j = 0; j < n; ++j) {
      inverse_row[j] = dot(columns[i], columns[j], std::max(i, j), n);
    }
    for (std::size_t target = 0; target < targets.size(); ++target) {
      fit.coefficients[target][i] = dot(inverse_row, targets[target], 0, n);
      fit.held_out[target][i] -= fit.coefficients[target][i] / inverse_row[i];
    }
    co_await Pause{};
  }
  co_return fit;
}

// How much each block counts, and by how many nats the mix must win to be chosen.
struct Mix {
  std::array<float, kBlocks> weights;
  double handicap;
};

// By what the text says, and by how it is written.
constexpr Mix kMeaningMix = {{0.4F, 0.6F, 0.1F, 0.5F, 0}, 0};
constexpr Mix kSpellingMix = {{0, 0, 1, 1, 0.5F}, 3};
// A reader's states hold little that its logits do not.
constexpr Mix kReaderMix = {{0.6F, 0.2F, 0.1F, 0.5F, 0}, 0};
constexpr float kPenalty = 0.3F;
// Keeps the difference between two near copies from being blown up.
constexpr float kLeastVariance = 0.03F;
// With this many examples an option, the targets are halfway from the untaught model's errors to
// the answers themselves.
constexpr float kExamplesToStandAlone = 4;

// The features of the models, which are centred and scaled to unit variance.
constexpr std::size_t kCentredBlocks = kGrams;

// The weights of the untaught logits and of the correction, with a normal prior on each.
struct Weighing {
  std::array<double, 2> weights;
  double loss;
};
constexpr std::array<double, 2> kPriorMean = {1, Head::kUsualTrust};
constexpr std::array<double, 2> kPriorPrecision = {10, 0.1};
constexpr std::array<double, 2> kReaderPrecision = {10, 0.5};
// A base keeps its weight, since it may have seen the examples that would judge it.
constexpr std::array<double, 2> kExtensionPrecision = {1e9, 0.5};
// A few examples cannot show that the correction is worthless, and are meant to take effect.
constexpr double kLeastTrust = 3;
constexpr double kExamplesToDoubt = 40;
constexpr int kNewtonSteps = 16;

class Fitter {
 public:
  Fitter(std::span<const Sample> samples, FitMethod method, const Head* base)
      : samples_(samples),
        method_(method),
        base_(base),
        targets_(method.options, Floats(samples.size())) {
    head_.is_for_tags = method.type == contract::QuestionType::tags;
    head_.bias.resize(method.options);
    for (std::size_t option = 0; option < method.options; ++option) {
      head_.has_examples.push_back(share_of(option) > 0 ? 1 : 0);
      if (head_.has_examples[option] != 0) taught_.push_back(option);
    }
  }

  Task<Head> fit() {
    if (samples_.empty()) co_return head_;
    Calibration calibration = uncalibrated(samples_, method_);
    if (base_ == nullptr && (method_.is_for_reader || head_.is_for_tags)) {
      calibration = co_await calibrate(samples_, method_);
    }
    for (const auto& [features, example] : samples_) {
      logits_.push_back(calibration.logits(base_ ? base_->anchored_logits(*features, example->state)
                                                 : features->untaught));
      co_await Pause{};
    }
    set_targets();
    for (std::size_t block = 0; block < kBlocks; ++block) co_await centre(block);

    std::optional<Weighing> best;
    Floats weights;
    Rows coefficients;
    for (const Mix& mix : {method_.is_for_reader ? kReaderMix : kMeaningMix, kSpellingMix}) {
      const Floats tried = block_weights(mix);
      if (tried.empty()) continue;
      Rows kernel = co_await make_kernel(tried);
      RidgeFit ridge = co_await fit_ridge(std::move(kernel), targets_, kPenalty);
      Weighing weighing = co_await weigh(ridge.held_out);
      weighing.loss += mix.handicap;
      if (best && best->loss <= weighing.loss) continue;
      best = weighing;
      weights = tried;
      coefficients = std::move(ridge.coefficients);
    }
    head_.untaught_weight = static_cast<float>(best->weights[0]);
    head_.trust = static_cast<float>(best->weights[1]);
    fold_in(calibration);
    for (std::size_t block = 0; block < kBlocks; ++block) {
      if (weights[block] > 0) co_await set_codes(block, weights[block], coefficients);
    }
    co_return std::move(head_);
  }

 private:
  [[nodiscard]] float count() const { return static_cast<float>(samples_.size()); }
  [[nodiscard]] bool has(std::size_t block) const { return !means_[block].empty(); }

  [[nodiscard]] float share_of(std::size_t option) const {
    float sum = 0;
    for (const Sample& sample : samples_) sum += sample.truth(method_.type, option);
    return sum / std::max(count(), 1.0F);
  }

  // A few examples teach only where the untaught model is wrong, so they disturb little else.
  void set_targets() {
    // A tag has two answers, whatever the other tags are.
    const auto answers = static_cast<float>(head_.is_for_tags ? 2 : targets_.size());
    const float share = base_ ? 1 : 1 / (1 + count() / (kExamplesToStandAlone * answers));
    Floats usual;
    for (std::size_t option = 0; option < targets_.size(); ++option) {
      usual.push_back(share_of(option));
    }
    for (std::size_t i = 0; i < samples_.size(); ++i) {
      const Floats untaught = chances(method_.type, logits_[i]);
      for (std::size_t option = 0; option < targets_.size(); ++option) {
        targets_[option][i] = samples_[i].truth(method_.type, option) - share * untaught[option] -
                              (1 - share) * usual[option];
      }
    }
  }

  // A head weighs the logits as they come, so it holds the shifts as part of its correction.
  void fold_in(const Calibration& calibration) {
    for (std::size_t option = 0; option < head_.bias.size(); ++option) {
      const bool is_weighed = head_.has_examples[option] != 0;
      head_.bias[option] +=
          calibration.shifts[option] *
          (is_weighed ? head_.untaught_weight / head_.trust : 1 / Head::kUsualTrust);
    }
    head_.stretch = calibration.stretch;
  }

  Task<> centre(std::size_t block) {
    Floats& mean = means_[block];
    mean.resize(samples_[0].features->blocks[block].size());
    variances_[block] = 1;
    if (block >= kCentredBlocks) co_return;
    for (const Sample& sample : samples_)
      model::add_scaled(mean, sample.features->blocks[block], 1 / count());
    float variance = 0;
    for (const Sample& sample : samples_) {
      Floats& row = centred_[block].emplace_back(sample.features->blocks[block]);
      model::add_scaled(row, mean, -1);
      variance += kernels::dot(row, row.data()) / count();
    }
    variances_[block] = std::max(variance, kLeastVariance);
    co_await Pause{};
  }

  [[nodiscard]] const Floats& row(std::size_t block, std::size_t sample) const {
    return block < kCentredBlocks ? centred_[block][sample]
                                  : samples_[sample].features->blocks[block];
  }

  // Empty if the mix goes by meaning, and no model has given any.
  [[nodiscard]] Floats block_weights(const Mix& mix) const {
    Floats weights(mix.weights.begin(), mix.weights.end());
    const float by_models = weights[kMeaning] + weights[kJudgement];
    if (by_models > 0 && !has(kMeaning) && !has(kJudgement)) return {};
    if (!has(kMeaning) || !has(kJudgement)) weights[kMeaning] = weights[kJudgement] = by_models;
    for (std::size_t block = 0; block < kBlocks; ++block) {
      weights[block] = has(block) ? weights[block] / variances_[block] : 0;
    }
    return weights;
  }

  Task<Rows> make_kernel(const Floats& weights) const {
    Rows kernel;
    for (std::size_t i = 0; i < samples_.size(); ++i) {
      Floats& sums = kernel.emplace_back(i + 1);
      for (std::size_t block = 0; block < kBlocks; ++block) {
        for (std::size_t j = 0; j <= i && weights[block] > 0; ++j) {
          sums[j] += weights[block] * kernels::dot(row(block, i), row(block, j).data());
        }
      }
      co_await Pause{};
    }
    co_return kernel;
  }

  // The loss of the held-out predictions at some weights, with its gradient and Hessian.
  struct Slope {
    double loss = 0;
    std::array<double, 2> gradient{};
    std::array<std::array<double, 2>, 2> hessian{};
  };

  // An answer's untaught logit and correction, less the right answer's.
  using Margin = std::array<double, 2>;

  void add_sample(Slope& slope, const Rows& held_out, std::size_t sample,
                  const std::array<double, 2>& weights) const {
    const Floats& logits = logits_[sample];
    if (head_.is_for_tags) {
      for (const std::size_t tag : taught_) {
        const double sign = 1 - 2 * samples_[sample].truth(method_.type, tag);
        const Margin margins[] = {{0, 0}, {sign * logits[tag], sign * held_out[tag][sample]}};
        add_slope(slope, margins, weights);
      }
      return;
    }
    const std::size_t answer = samples_[sample].example->answer;
    std::vector<Margin> margins;
    margins.reserve(taught_.size());
    for (const std::size_t option : taught_) {
      margins.push_back(
          {logits[option] - logits[answer], held_out[option][sample] - held_out[answer][sample]});
    }
    add_slope(slope, margins, weights);
  }

  static void add_slope(Slope& slope, std::span<const Margin> margins,
                        const std::array<double, 2>& weights) {
    double peak = 0;
    for (const Margin& margin : margins) {
      peak = std::max(peak, weights[0] * margin[0] + weights[1] * margin[1]);
    }
    double total = 0;
    Slope sums;
    for (const Margin& margin : margins) {
      const double odds = std::exp(weights[0] * margin[0] + weights[1] * margin[1] - peak);
      total += odds;
      for (std::size_t a = 0; a < 2; ++a) {
        sums.gradient[a] += odds * margin[a];
        for (std::size_t b = 0; b < 2; ++b) sums.hessian[a][b] += odds * margin[a] * margin[b];
      }
    }
    slope.loss += peak + std::log(total);
    for (std::size_t a = 0; a < 2; ++a) {
      slope.gradient[a] += sums.gradient[a] / total;
      for (std::size_t b = 0; b < 2; ++b) {
        slope.hessian[a][b] +=
            (sums.hessian[a][b] - sums.gradient[a] * sums.gradient[b] / total) / total;
      }
    }
  }

  // Newton's method, which halves a step that does not lower the loss.
  Task<Weighing> weigh(const Rows& held_out) const {
    const std::array<double, 2> least = {0, kLeastTrust / (1 + count() / kExamplesToDoubt)};
    auto precision = method_.is_for_reader ? kReaderPrecision : kPriorPrecision;
    if (base_ != nullptr) precision = kExtensionPrecision;
    Weighing best{kPriorMean, INFINITY};
    std::array<double, 2> tried = kPriorMean;
    for (int step = 0; step < kNewtonSteps; ++step) {
      Slope slope;
      for (std::size_t i = 0; i < samples_.size(); ++i) add_sample(slope, held_out, i, tried);
      auto& [loss, gradient, hessian] = slope;
      for (std::size_t a = 0; a < 2; ++a) {
        const double distance = tried[a] - kPriorMean[a];
        loss += precision[a] * distance * distance / 2;
        gradient[a] += precision[a] * distance;
        hessian[a][a] += precision[a];
        // A weight that is held at its bound must not steer the other.
        if (tried[a] <= least[a] && gradient[a] > 0) hessian[0][1] = hessian[1][0] = 0;
      }
      const bool is_better = loss < best.loss;
      if (is_better) best = {tried, loss};
      const double determinant = hessian[0][0] * hessian[1][1] - hessian[0][1] * hessian[1][0];
      for (std::size_t a = 0; a < 2; ++a) {
        const double move =
            (hessian[1 - a][1 - a] * gradient[a] - hessian[a][1 - a] * gradient[1 - a]) /
            determinant;
        tried[a] =
            is_better ? std::max(tried[a] - move, least[a]) : (tried[a] + best.weights[a]) / 2;
      }
      co_await Pause{};
    }
    co_return best;
  }

  // Turns the examples' coefficients into weights on the features, so the head holds no example.
  Task<> set_codes(std::size_t block, float weight, const Rows& coefficients) {
    const std::size_t width = means_[block].size();
    Floats rows(coefficients.size() * width);
    for (std::size_t option = 0; option < coefficients.size(); ++option) {
      for (std::size_t i = 0; i < samples_.size(); ++i) {
        model::add_scaled({&rows[option * width], width}, row(block, i),
                          weight * coefficients[option][i]);
      }
      co_await Pause{};
    }
    head_.set_block(block, std::move(rows));
    for (std::size_t option = 0; option < coefficients.size(); ++option) {
      head_.bias[option] -=
          head_.scales[block] * kernels::dot(means_[block], &head_.codes[block][option * width]);
    }
  }

  std::span<const Sample> samples_;
  FitMethod method_;
  const Head* base_;
  Rows logits_;                      // Each sample's, calibrated.
  std::vector<std::size_t> taught_;  // The options that have examples.
  Rows targets_;
  Blocks means_;
  std::array<float, kBlocks> variances_{};
  std::array<Rows, kCentredBlocks> centred_;
  Head head_;
};

}  // namespace

float Sample::truth(contract::QuestionType type, std::size_t option) const {
  const bool holds = type == contract::QuestionType::tags
                         ? std::ranges::binary_search(example->tags, option)
                         : example->answer == option;
  return holds ? 1 : 0;
}

Task<Head> fit_head(std::span<const Sample> samples, FitMethod method, const Head* base) {
  Fitter fitter(samples, method, base);
  Head fitted = co_await fitter.fit();
  if (base == nullptr) co_return fitted;
  Head extended = *base;
  extended.absorb(fitted);
  co_return extended;
}

}  // namespace offhand::decide
