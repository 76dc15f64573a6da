#include "kernels/relative_attention.h"

#include <type_traits>
#include <utility>

#include "kernels/attention_steps.h"

namespace offhand::kernels {
namespace {

// A query's `Code` is int16 against int8 keys, and float against exact ones.
template <class Code>
constexpr bool kIsExact = std::is_same_v<Code, float>;

HeadShape without_values(HeadShape shape) {
  shape.value_size = 0;
  return shape;
}

std::size_t query_bytes(HeadShape shape) {
  return shape.size * (shape.exact ? sizeof(float) : sizeof(std::int16_t));
}

// Consecutive queries against one group of keys, before the queries' own scales.
template <std::size_t Rows, class Code>
OFFHAND_INLINE Sums<F32x4, Rows> dot_keys(const Code* queries, const KeyValues& memory,
                                          std::size_t head, std::size_t slot) {
  const std::size_t size = memory.shape().size;
  if constexpr (kIsExact<Code>) {
    return dot_floats<Rows>(queries, size, memory.keys<float>(head, slot), kSlotGroup, size);
  } else {
    auto sums = dot_integers<Rows>(queries, size, memory.keys<std::int8_t>(head, slot),
                                   2 * kSlotGroup, size);
    const float* scales = memory.key_scales(head) + slot;
    OFFHAND_UNROLL
    for (std::size_t i = 0; i < 2 * Rows; ++i) sums.lanes[i / 2][i % 2] *= load(scales + i % 2 * 4);
    return sums;
  }
}

// The buckets of a block's query against a run's key, and at -1, -2... against the keys after it.
OFFHAND_INLINE const std::uint16_t* buckets_from(const QueryBlock& block, std::size_t query,
                                                 const KeyRun& run, std::size_t key) {
  return block.bucket_of + (block.position + query) - (run.position + key);
}

// Whether each of these eight distances has the bucket after the last one's, as near ones do.
OFFHAND_INLINE bool are_consecutive(const std::uint16_t* buckets) {
  return is_zero(as<I32x4>(load<U16x8>(buckets) - U16x8{0, 1, 2, 3, 4, 5, 6, 7} - buckets[0]));
}

// One query's products with the buckets of four keys.
OFFHAND_INLINE F32x4 gather(const float* by_bucket, const std::uint16_t* buckets, bool is_near) {
  if (is_near) {
    const F32x4 four = load(by_bucket + buckets[-3]);
    return __builtin_shufflevector(four, four, 3, 2, 1, 0);
  }
  return F32x4{by_bucket[buckets[0]], by_bucket[buckets[-1]], by_bucket[buckets[-2]],
               by_bucket[buckets[-3]]};
}

// Gives each of `rows` queries its buckets' products with four keys. A key's bucket is the one that
// the key before it had for the query before, so each row needs only one new load.
OFFHAND_INLINE void spread(const float* products, const std::uint16_t* buckets, std::size_t rows,
                           float* out, std::size_t stride) {
  const auto at = [&](const std::uint16_t* bucket) {
    return load(products + *bucket * kSlotGroup);
  };
  const auto pair = [](F32x4 now, F32x4 before) {
    return __builtin_shufflevector(now, before, 0, 5, 2, 7);
  };
  F32x4 last = at(buckets - 1);
  F32x4 last_pair = pair(last, at(buckets - 2));
  F32x4 earlier_pair = pair(at(buckets - 2), at(buckets - 3));
  OFFHAND_NO_UNROLL
  for (const std::uint16_t* end = buckets + rows; buckets < end; ++buckets, out += stride) {
    const F32x4 now = at(buckets);
    const F32x4 new_pair = pair(now, std::exchange(last, now));
    store(out, __builtin_shufflevector(new_pair, earlier_pair, 0, 1, 6, 7));
    earlier_pair = std::exchange(last_pair, new_pair);
  }
}

struct Scratch {
  std::size_t slots;
  float* scores;  // `slots` for each query, with the runs' groups end to end.
  float* value_scales;
  float* by_bucket;
};

// Position to content: starts each score as its bucket's query against its key. A group of keys
// meets only the buckets that lie between it and the block.
template <class Code>
void start_scores(const BucketHeads& buckets, const QueryBlock& block, const KeyRun& run,
                  Scratch scratch, float* scores) {
  const float* scales = buckets.query_scales(block.head);
  float* products = scratch.by_bucket;
  for (std::size_t key = 0; key < run.count; key += kSlotGroup) {
    const std::uint16_t* first = buckets_from(block, 0, run, key);
    const std::size_t last = first[block.count - 1];
    for (std::size_t bucket = *(first - (kSlotGroup - 1)); bucket <= last; bucket += kTile) {
      const auto sums = dot_keys<kTile>(buckets.queries<Code>(block.head, bucket), *run.memory,
                                        block.head, run.first_slot + key);
      OFFHAND_UNROLL
      for (std::size_t row = 0; row < kTile; ++row) {
        const F32x4 scale = splat(scales[bucket + row] * block.scale);
        store_scaled(products + (bucket + row) * kSlotGroup, sums, row, scale, scale);
      }
    }
    spread(products, first, block.count, scores + key, scratch.slots);
    spread(products + 4, first - 4, block.count, scores + key + 4, scratch.slots);
  }
}

// Content to position, for the buckets that occur, and content to content.
template <class Code, std::size_t Rows>
OFFHAND_INLINE void finish_scores(const BucketHeads& buckets, const QueryBlock& block,
                                  std::size_t first_row, Scratch scratch) {
  const std::size_t size = buckets.keys().shape().size;
  Code queries[Rows * kMaxHeadSize];
  const float* inputs[Rows];
  for (std::size_t row = 0; row < Rows; ++row) {
    inputs[row] = block.queries + (first_row + row) * block.stride;
  }
  const RowValues scales(block.scale * encode_queries(inputs, Rows, size, queries));

  std::uint16_t lowest = UINT16_MAX;
  std::uint16_t highest = 0;
  for (const KeyRun& run : block.runs) {
    const std::size_t last_key = round_up(run.count, kSlotGroup) - 1;
    lowest = std::min(lowest, *buckets_from(block, first_row, run, last_key));
    highest = std::max(highest, *buckets_from(block, first_row + Rows - 1, run, 0));
  }
  const std::size_t stride = buckets.keys().slots();
  for (std::size_t bucket = lowest - lowest % kSlotGroup; bucket <= highest; bucket += kSlotGroup) {
    const auto sums = dot_keys<Rows>(queries, buckets.keys(), block.head, bucket);
    OFFHAND_UNROLL
    for (std::size_t i = 0; i < 2 * Rows; ++i) {
      store(scratch.by_bucket + i / 2 * stride + bucket + i % 2 * 4, sums.lanes[i / 2][i % 2]);
    }
  }

  float* scores = scratch.scores + first_row * scratch.slots;
  for (const KeyRun& run : block.runs) {
    for (std::size_t key = 0; key < run.count; key += kSlotGroup) {
      const auto sums = dot_keys<Rows>(queries, *run.memory, block.head, run.first_slot + key);
      const std::uint16_t* first = buckets_from(block, first_row, run, key);
      const auto add = [&](bool is_near) __attribute__((always_inline)) {
        OFFHAND_UNROLL
        for (std::size_t i = 0; i < 2 * Rows; ++i) {
          const std::size_t row = i / 2;
          const std::size_t half = i % 2 * 4;
          const F32x4 position =
              gather(scratch.by_bucket + row * stride, first + row - half, is_near);
          float* out = scores + row * scratch.slots + key + half;
          store(out, madd(sums.lanes[row][i % 2] + position, scales.of(row), load(out)));
        }
      };
      if (are_consecutive(first - 7) && are_consecutive(first + Rows - 8)) {
        add(true);
      } else {
        add(false);
      }
    }
    const std::size_t slots = round_up(run.count, kSlotGroup);
    for (std::size_t row = 0; row < Rows; ++row) {
      hide(scores + row * scratch.slots, run.count, slots);
    }
    scores += slots;
  }
}

// Eight channels of a run's values, summed by each row of weights.
template <std::size_t Rows, class Code>
OFFHAND_INLINE Sums<F32x4, Rows> dot_values(const Code* weights, std::size_t stride,
                                            const KeyRun& run, std::size_t head,
                                            std::size_t channel) {
  const std::size_t size = run.memory->shape().value_size;
  if constexpr (kIsExact<Code>) {
    const float* values = run.memory->values<float>(head, run.first_slot) + channel;
    return dot_floats<Rows>(weights, stride, values, size, run.count);
  } else {
    const std::int8_t* values = run.memory->values<std::int8_t>(head, run.first_slot) + 2 * channel;
    return dot_integers<Rows>(weights, 2 * stride, values, 2 * size,
                              round_up(run.count, kSlotGroup));
  }
}

template <class Code, std::size_t Rows>
void attend_tile(const BucketHeads& buckets, const QueryBlock& block, std::size_t first_row,
                 Scratch scratch) {
  finish_scores<Code, Rows>(buckets, block, first_row, scratch);
  const std::size_t slots = scratch.slots;
  float* scores = scratch.scores + first_row * slots;
  F32x4 shares = 1.0F / exponentiate(scores, Rows, slots);
  if constexpr (!kIsExact<Code>)
    shares *= quantize_weights(scores, Rows, slots, scratch.value_scales);
  const RowValues scales(shares);

  for (std::size_t channel = 0; channel < buckets.keys().shape().size; channel += 8) {
    const auto* weights = reinterpret_cast<const Code*>(scores);
    for (const KeyRun& run : block.runs) {
      const auto sums = dot_values<Rows>(weights, slots, run, block.head, channel);
      const bool is_first = &run == block.runs.data();
      OFFHAND_UNROLL
      for (std::size_t i = 0; i < 2 * Rows; ++i) {
        float* out = block.queries + (first_row + i / 2) * block.stride + channel + i % 2 * 4;
        const F32x4 before = is_first ? F32x4{} : load(out);
        store(out, madd(sums.lanes[i / 2][i % 2], scales.of(i / 2), before));
      }
      weights += round_up(run.count, kSlotGroup);
    }
  }
}

}  // namespace

BucketHeads::BucketHeads(HeadShape shape, std::size_t buckets, Device* device)
    : keys_(without_values(shape), device == nullptr ? buckets : 2 * buckets, device),
      rows_(buckets + kTile) {
  if (device != nullptr) return;
  const std::size_t count = shape.heads * rows_;
  const std::size_t bytes = count * query_bytes(shape);
  std::memset(queries_.reserve<std::byte>(bytes), 0, bytes);
  std::fill_n(scales_.reserve<float>(count), count, 0.0F);
}

std::uint64_t BucketHeads::resident_bytes(HeadShape shape, std::size_t buckets) {
  return KeyValues::resident_bytes(without_values(shape), buckets) +
         std::uint64_t{shape.heads} * (buckets + kTile) * (query_bytes(shape) + sizeof(float));
}

void BucketHeads::set(std::size_t head, std::size_t bucket, const float* query, const float* key) {
  keys_.set(head, bucket, key, key);
  const HeadShape& shape = keys_.shape();
  query_scales(head)[bucket] =
      shape.exact ? encode_queries(&query, 1, shape.size, queries<float>(head, bucket))[0]
                  : encode_queries(&query, 1, shape.size, queries<std::int16_t>(head, bucket))[0];
}

void attend_relative(const BucketHeads& buckets, const QueryBlock& block, float* scratch) {
  std::size_t slots = 0;
  for (const KeyRun& run : block.runs) slots += round_up(run.count, kSlotGroup);
  const Scratch parts{slots, scratch, scratch + block.count * slots,
                      scratch + (block.count + 1) * slots};

  const bool exact = buckets.keys().shape().exact;
  const auto start = exact ? start_scores<float> : start_scores<std::int16_t>;
  std::size_t column = 0;
  for (const KeyRun& run : block.runs) {
    start(buckets, block, run, parts, parts.scores + column);
    const float* value_scales = run.memory->value_scales(block.head) + run.first_slot;
    std::copy_n(value_scales, round_up(run.count, kSlotGroup), parts.value_scales + column);
    column += round_up(run.count, kSlotGroup);
  }

  static constexpr decltype(&attend_tile<float, 1>) kByRows[kTile] = {
      attend_tile<std::int16_t, 1>, attend_tile<std::int16_t, 2>, attend_tile<std::int16_t, 3>,
      attend_tile<std::int16_t, 4>};
  for (std::size_t row = 0; row < block.count; row += exact ? 1 : kTile) {
    const std::size_t rows = std::min(kTile, block.count - row);
    (exact ? attend_tile<float, 1> : kByRows[rows - 1])(buckets, block, row, parts);
  }
}

}  // namespace offhand::kernels
