#include "kernels/rotation.h"

#include <doctest/doctest.h>

#include <bit>
#include <numbers>

#include "samples.h"

using namespace offhand::kernels;

namespace {

// The definition in kernels/rotation.h, term by term. Packs depend on it never changing.
double rotated_value(const std::vector<float>& row, std::size_t index) {
  const std::size_t run = power_of_two_in(row.size());
  const std::size_t runs = row.size() / run;
  double sum = 0;
  for (std::size_t i = 0; i < row.size(); ++i) {
    std::uint32_t hash = static_cast<std::uint32_t>(i % 1024 + 1) * 0x9E3779B1U;
    hash = (hash ^ (hash >> 15)) * 0x85EBCA6BU;
    const bool is_negative = ((hash >> 31) + std::popcount(i % run & index % run)) % 2 == 1;
    const std::size_t turns = (i / run) * (index / run);
    const double angle =
        2 * std::numbers::pi * static_cast<double>(turns) / static_cast<double>(runs);
    sum += (is_negative ? -row[i] : row[i]) * (std::cos(angle) + std::sin(angle));
  }
  return sum / std::sqrt(row.size());
}

}  // namespace

TEST_CASE("a rotation follows its definition, and can be undone") {
  std::mt19937 random(1);
  for (const std::size_t width : {16,  32,  48,  64,  80,  96,  112,  176,  192,  208,
                                  256, 272, 384, 576, 768, 960, 1536, 2048, 2624, 3072}) {
    CAPTURE(width);
    REQUIRE(can_rotate(width));
    const std::vector<float> row = sample(random, width);
    std::vector<float> turned = row;
    rotate(turned, width);
    for (std::size_t i = 0; i < width; i += 1 + width / 40) {
      CHECK(std::abs(turned[i] - rotated_value(row, i)) < 1e-5);
    }
    unrotate(turned, width);
    double worst = 0;
    for (std::size_t i = 0; i < width; ++i) worst += std::abs(turned[i] - row[i]);
    CHECK(worst / static_cast<double>(width) < 1e-6);
  }
}

TEST_CASE("a head is rotated as a row is") {
  std::mt19937 random(2);
  for (const std::size_t size : {16, 32, 48, 64, 128}) {
    std::vector<float> row = sample(random, size);
    std::vector<float> head(size, NAN);
    rotate_head(row.data(), size, head.data());
    rotate(row, size);
    CHECK(head == row);
  }
}

TEST_CASE("a rotation spreads an outlier and does not gather a constant") {
  std::vector<float> outlier(768);
  outlier[5] = 1;
  std::vector<float> constant(768, 1.0F / std::sqrt(768.0F));
  for (std::vector<float>* row : {&outlier, &constant}) {
    rotate(*row, 768);
    for (const float value : *row) REQUIRE(std::abs(value) < 0.2F);
  }
}
