#include "kernels/relative_attention.h"

#include <doctest/doctest.h>

#include <algorithm>

#include "samples.h"

using namespace offhand::kernels;

namespace {

constexpr std::size_t kBuckets = 96;
constexpr int kReach = 120;

// Each distance up to `near` has a bucket, and each further one moves on by `slope`.
std::vector<std::uint16_t> bucket_table(int near, double slope) {
  std::vector<std::uint16_t> table;
  for (int distance = -kReach; distance <= kReach; ++distance) {
    const int within = std::clamp(distance, -near, near);
    const double bucket = kBuckets / 2.0 + within + std::round((distance - within) * slope);
    table.push_back(static_cast<std::uint16_t>(std::clamp(bucket, 0.0, kBuckets - 1.0)));
  }
  return table;
}

// Head 1 of two: a long run of keys, and a short one after a gap in the positions.
struct TwoRuns {
  HeadShape shape;
  std::size_t size = shape.size;
  std::mt19937 random{1};
  KeyValues memory{shape, 64};
  BucketHeads buckets{shape, kBuckets};
  std::vector<KeyRun> runs{{&memory, 8, 0, 43}, {&memory, 56, 50, 3}};
  std::vector<float> keys = sample(random, 64 * size);
  std::vector<float> values = sample(random, 64 * size);
  std::vector<float> bucket_keys = sample(random, kBuckets* size);
  std::vector<float> bucket_queries = sample(random, kBuckets* size);
  float scale = 1.0F / std::sqrt(3.0F * static_cast<float>(size));

  explicit TwoRuns(HeadShape shape) : shape(shape) {
    for (std::size_t slot = 0; slot < 64; ++slot) {
      memory.set(1, slot, &keys[slot * size], &values[slot * size]);
    }
    for (std::size_t bucket = 0; bucket < kBuckets; ++bucket) {
      buckets.set(1, bucket, &bucket_queries[bucket * size], &bucket_keys[bucket * size]);
    }
  }

  // A query for each position, in blocks of `most`.
  [[nodiscard]] std::vector<float> attend(std::vector<float> queries, std::size_t most,
                                          const std::uint16_t* bucket_of) const {
    const std::size_t count = queries.size() / size;
    for (std::size_t first = 0; first < count; first += most) {
      std::vector<float> scratch(relative_attention_scratch(56, kBuckets), NAN);
      const QueryBlock block{&queries[first * size],
                             size,
                             first,
                             std::min(most, count - first),
                             1,
                             runs,
                             bucket_of,
                             scale};
      attend_relative(buckets, block, scratch.data());
    }
    return queries;
  }

  [[nodiscard]] std::vector<double> expected(const float* query, std::size_t position,
                                             const std::uint16_t* bucket_of) const {
    std::vector<double> out(size);
    double total = 0;
    for (const KeyRun& run : runs) {
      for (std::size_t i = 0; i < run.count; ++i) {
        const std::size_t at = (run.first_slot + i) * size;
        const std::size_t bucket = *(bucket_of + position - (run.position + i)) * size;
        const double weight =
            std::exp(scale * (slow_dot(query, &keys[at], size) +
                              slow_dot(query, &bucket_keys[bucket], size) +
                              slow_dot(&bucket_queries[bucket], &keys[at], size)));
        total += weight;
        for (std::size_t j = 0; j < size; ++j) out[j] += weight * values[at + j];
      }
    }
    for (double& value : out) value /= total;
    return out;
  }
};

}  // namespace

TEST_CASE("relative attention matches the scalar reference, whichever queries share a block") {
  constexpr std::size_t kQueries = 53;
  for (const HeadShape shape : {HeadShape{2, 16}, {2, 64}, {2, 32, true}}) {
    TwoRuns head(shape);
    const std::vector<float> queries = sample(head.random, kQueries * shape.size);
    for (const auto& table :
         {bucket_table(kReach, 1), bucket_table(17, 0.4), bucket_table(2, 1.4)}) {
      const std::uint16_t* bucket_of = &table[kReach];
      const std::vector<float> out = head.attend(queries, kMaxBlockQueries, bucket_of);
      CAPTURE(shape.size);
      for (std::size_t row = 0; row < kQueries; ++row) {
        const std::size_t at = row * shape.size;
        const std::vector<double> expected = head.expected(&queries[at], row, bucket_of);
        for (std::size_t i = 0; i < shape.size; ++i) {
          REQUIRE(std::abs(out[at + i] - expected[i]) < (shape.exact ? 1e-5 : 0.03));
        }
      }
      for (const std::size_t most : {1, 2, 7}) CHECK(head.attend(queries, most, bucket_of) == out);
    }
  }
}
