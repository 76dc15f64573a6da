#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "kernels/activations.h"
#include "kernels/key_values.h"

// DeBERTa's disentangled attention (He et al. 2021). Each distance from a key to a query falls in a
// bucket, which has a key and a query of its own:
//
//   score = scale * (query . key + query . bucket's key + bucket's query . key)
namespace offhand::kernels {

// One layer's keys and queries of the buckets, in the forms that `KeyValues` and queries take.
class BucketHeads {
 public:
  // On a `device`, `keys()` has the queries too, in the slots after the keys'.
  BucketHeads(HeadShape shape, std::size_t buckets, Device* device = nullptr);

  static std::uint64_t resident_bytes(HeadShape shape, std::size_t buckets);

  // Threads may set different heads at once.
  void set(std::size_t head, std::size_t bucket, const float* query, const float* key);

  [[nodiscard]] const KeyValues& keys() const { return keys_; }
  // These two go on to the following buckets, and to a tile of zeros after the last.
  template <class Code>
  [[nodiscard]] Code* queries(std::size_t head, std::size_t bucket) const {
    return queries_.data<Code>() + (head * rows_ + bucket) * keys_.shape().size;
  }
  [[nodiscard]] float* query_scales(std::size_t head) const {
    return scales_.data<float>() + head * rows_;
  }

 private:
  KeyValues keys_;
  std::size_t rows_;
  Buffer queries_;
  Buffer scales_;
};

// The keys of tokens at consecutive positions.
struct KeyRun {
  const KeyValues* memory = nullptr;
  std::size_t first_slot = 0;  // A multiple of kSlotGroup.
  std::size_t position = 0;
  std::size_t count = 0;
};

// More queries would share their products with the buckets better, but leave the cache.
inline constexpr std::size_t kMaxBlockQueries = 64;

// One head of tokens at consecutive positions, which all see the same keys.
struct QueryBlock {
  float* queries = nullptr;  // Each is replaced by its result.
  std::size_t stride = 0;
  std::size_t position = 0;
  std::size_t count = 0;
  std::size_t head = 0;
  std::span<const KeyRun> runs;  // None is empty.
  // By the query's position less the key's, so it points into the middle of a table. It never
  // descends, and is read up to kSlotGroup past the distances that occur.
  const std::uint16_t* bucket_of = nullptr;
  float scale = 1;
};

// In floats, for runs of up to `slots` slots in all, each rounded up to whole groups.
constexpr std::size_t relative_attention_scratch(std::size_t slots, std::size_t buckets) {
  return (kMaxBlockQueries + 1) * slots + kSlotGroup * (buckets + kSlotGroup);
}

// A query's result depends neither on the rest of its block nor on where the runs lie in memory.
void attend_relative(const BucketHeads& buckets, const QueryBlock& block, float* scratch);

}  // namespace offhand::kernels
