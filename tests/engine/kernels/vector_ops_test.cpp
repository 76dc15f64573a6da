#include "kernels/vector_ops.h"

#include <doctest/doctest.h>

#include <algorithm>
#include <numbers>
#include <numeric>

#include "samples.h"

using namespace offhand::kernels;

namespace {

constexpr std::size_t kLengths[] = {1, 2, 3, 4, 7, 16, 21, 384};

bool is_near(double value, double expected, double tolerance) {
  return std::abs(value - expected) <= tolerance * (1 + std::abs(expected));
}

double slow_activation(Activation activation, double x) {
  if (activation == Activation::relu) return std::max(x, 0.0);
  if (activation == Activation::silu) return x / (1 + std::exp(-x));
  if (activation == Activation::gelu_erf) return x * std::erfc(-x / std::numbers::sqrt2) / 2;
  return x * (1 + std::tanh(std::sqrt(2 / std::numbers::pi) * (x + 0.044715 * x * x * x))) / 2;
}

}  // namespace

TEST_CASE("norms match the scalar reference and write nothing past the row") {
  std::mt19937 random(1);
  for (const std::size_t size : kLengths) {
    for (const Spread spread : kSpreads) {
      const auto row = sample(random, size, spread);
      const auto weight = sample(random, size);
      const auto bias = sample(random, size);
      std::vector<float> rms(size + 1, 7.0F);
      std::vector<float> layer(size + 1, 7.0F);
      rms_norm(row, weight.data(), 1e-6F, rms.data());
      layer_norm(row, weight.data(), bias.data(), 1e-6F, layer.data());

      const auto count = static_cast<double>(size);
      const double mean = std::accumulate(row.begin(), row.end(), 0.0) / count;
      const double square = slow_dot(row.data(), row.data(), size) / count;
      const double deviation = std::sqrt(square - mean * mean + 1e-6);
      for (std::size_t i = 0; i < size; ++i) {
        REQUIRE(is_near(rms[i], row[i] / std::sqrt(square + 1e-6) * weight[i], 1e-5));
        REQUIRE(is_near(layer[i], (row[i] - mean) / deviation * weight[i] + bias[i], 1e-4));
      }
      CHECK((rms.back() == 7.0F && layer.back() == 7.0F));
    }
  }
}

TEST_CASE("activations match their formulas from the smallest inputs to the largest") {
  std::vector<float> row = {-1e18F, -1e4F, -88, 88, 1e4F, 1e18F, 1e-30F, 0};
  for (int i = -1200; i <= 1200; ++i) row.push_back(static_cast<float>(i) / 100);
  std::mt19937 random(3);
  const std::vector<float> gate = sample(random, row.size());
  for (const auto activation :
       {Activation::relu, Activation::gelu_erf, Activation::gelu_tanh, Activation::silu}) {
    std::vector<float> plain(row.size());
    std::vector<float> gated = row;
    activate(activation, row, nullptr, plain.data());
    activate(activation, gated, gate.data(), gated.data());
    for (std::size_t i = 0; i < row.size(); ++i) {
      CAPTURE(activation);
      CAPTURE(row[i]);
      REQUIRE(is_near(plain[i], slow_activation(activation, row[i]), 5e-6));
      REQUIRE(gated[i] == gate[i] * plain[i]);
    }
  }
}

TEST_CASE("sums, dots and log-sum-exp match the scalar reference") {
  std::mt19937 random(2);
  for (const std::size_t size : kLengths) {
    for (const Spread spread : kSpreads) {
      const auto row = sample(random, size, spread);
      const auto other = sample(random, size);
      CHECK(std::abs(dot(row, other.data()) - slow_dot(row.data(), other.data(), size)) <=
            1e-6 * length(row.data(), size) * length(other.data(), size));

      const double peak = *std::max_element(row.begin(), row.end());
      double total = 0;
      for (const float value : row) total += std::exp(value - peak);
      CHECK(is_near(log_sum_exp(row), peak + std::log(total), 1e-6));

      auto sum = row;
      add_to(sum, other.data());
      for (std::size_t i = 0; i < size; ++i) REQUIRE(sum[i] == row[i] + other[i]);
    }
  }
}

TEST_CASE("rotary turns each channel with its partner in the other half") {
  std::vector<float> head = {1, 2, 3, 4, 5, 6};
  const float cosines[] = {1, 0, -1};
  const float sines[] = {0, 1, 0};
  rotary(head, cosines, sines);
  CHECK(head == std::vector<float>{1, -5, -3, 4, 2, -6});
}
