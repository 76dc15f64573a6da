#include "kernels/attention.h"

#include <doctest/doctest.h>

#include <algorithm>

#include "samples.h"

using namespace offhand::kernels;

namespace {

// Head 1 of two, starting at slot 8, so that offsets matter.
struct Memory {
  std::size_t size;
  std::size_t value_size;
  std::vector<float> keys;
  std::vector<float> values;
  KeyValues stored;

  Memory(std::mt19937& random, std::size_t size, std::size_t slots, bool exact,
         Spread value_spread = Spread::normal, std::size_t wider_values = 0)
      : size(size),
        value_size(size + wider_values),
        keys(sample(random, slots * size)),
        values(sample(random, slots * value_size, value_spread)),
        stored({2, size, exact, value_size}, 8 + slots) {
    for (std::size_t slot = 0; slot < slots; ++slot) {
      stored.set(1, 8 + slot, &keys[slot * size], &values[slot * value_size]);
    }
  }

  void run(std::span<const Query> queries, float scale) const {
    std::vector<float> scratch(attention_scratch(stored.slots()), NAN);
    attend(stored, {queries, 1, 8, scale}, scratch.data());
  }

  // The distance from the scalar reference, as a share of the largest value's length.
  [[nodiscard]] double error(const Query& query, float scale) const {
    std::vector<double> weights;
    double longest = 1e-300;
    for (std::size_t slot = query.first; slot < query.visible; ++slot) {
      weights.push_back(scale * slow_dot(query.values, &keys[slot * size], size) +
                        (query.bias != nullptr ? query.bias[slot] : 0));
      longest = std::max(longest, length(&values[slot * value_size], value_size));
    }
    const double peak = *std::max_element(weights.begin(), weights.end());
    double total = 0;
    for (double& weight : weights) total += weight = std::exp(weight - peak);
    double squares = 0;
    for (std::size_t i = 0; i < value_size; ++i) {
      double expected = 0;
      for (std::size_t slot = query.first; slot < query.visible; ++slot) {
        expected += weights[slot - query.first] / total * values[slot * value_size + i];
      }
      squares += (query.out[i] - expected) * (query.out[i] - expected);
    }
    return std::sqrt(squares) / longest;
  }
};

}  // namespace

TEST_CASE("attention matches the scalar reference, whichever queries share a tile") {
  std::mt19937 random(1);
  for (const bool exact : {false, true}) {
    for (const std::size_t size : {16, 32, 64, 80, 256}) {
      for (const std::size_t slots : {1, 7, 8, 9, 37}) {
        const Memory memory(random, size, slots, exact);
        const float scale = 1.0F / std::sqrt(static_cast<float>(size));
        const auto input = sample(random, kTile * size);
        auto bias = sample(random, slots + kSlotGroup);
        for (std::size_t slot = 1; slot < slots; slot += 3) bias[slot] = -INFINITY;

        std::vector<float> out(kTile * size);
        std::vector<Query> queries;
        queries.reserve(kTile);
        for (std::size_t row = 0; row < kTile; ++row) {
          queries.push_back({&input[row * size], &out[row * size], 1 + random() % slots,
                             row % 2 == 0 ? nullptr : bias.data()});
        }
        CAPTURE(exact);
        CAPTURE(size);
        CAPTURE(slots);
        memory.run(queries, scale);
        for (const Query& query : queries)
          CHECK(memory.error(query, scale) < (exact ? 1e-6 : 0.02));

        const auto together = out;
        for (std::size_t rows = 1; rows < kTile; ++rows) {
          memory.run(std::span(queries).last(rows), scale);
          CHECK(out == together);
        }
      }
    }
  }
}

TEST_CASE("a window hides the slots before it, and values may be wider than keys") {
  std::mt19937 random(3);
  constexpr std::size_t kSize = 48;
  constexpr std::size_t kValueSize = 64;
  for (const bool exact : {false, true}) {
    const Memory memory(random, kSize, 60, exact, Spread::normal, kValueSize - kSize);
    const auto input = sample(random, kTile * kSize);
    const auto bias = sample(random, 64);
    for (std::size_t first = 0; first < 30; ++first) {
      std::vector<float> out(kTile * kValueSize);
      std::vector<Query> queries(kTile);
      for (std::size_t row = 0; row < kTile; ++row) {
        queries[row] = {&input[row * kSize], &out[row * kValueSize], first + 1 + 9 * row,
                        row % 2 == 0 ? nullptr : bias.data(), first + 3 * row};
      }
      CAPTURE(exact);
      CAPTURE(first);
      memory.run(queries, 0.15F);
      const auto together = out;
      for (const Query& query : queries) {
        CHECK(memory.error(query, 0.15F) < (exact ? 1e-6 : 0.02));
        memory.run({&query, 1}, 0.15F);
      }
      CHECK(out == together);
    }
  }
}

TEST_CASE("attention survives extreme scores and values over a long text") {
  std::mt19937 random(2);
  for (const Spread spread : kSpreads) {
    const Memory memory(random, 16, 3000, false, spread);
    std::vector<float> out(16);
    // Equal weights give the largest integer sums, and a huge score the smallest weights.
    const Query query{&memory.keys[160], out.data(), 3000, nullptr};
    std::vector<float> bias(3000);
    bias[10] = 1e30F;
    for (const Query& each : {query, Query{query.values, query.out, 3000, bias.data()}}) {
      CAPTURE(spread);
      memory.run({&each, 1}, 0);
      CHECK(memory.error(each, 0) < 0.02);
    }
  }
}
