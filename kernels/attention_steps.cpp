#include "kernels/attention_steps.h"

namespace offhand::kernels {
namespace {

constexpr float kMaxInt16 = 32767.0F;
// Weights that add up to no more than this cannot overflow a 32-bit sum of int8 values.
constexpr float kMaxWeightSum = 16e6F;

// Turns each score into the power of 2 that is e^(score - largest).
OFFHAND_INLINE void to_powers(float* scores, std::size_t rows, std::size_t slots) {
  F32x4 largest[kTile] = {};
  for (std::size_t row = 0; row < rows; ++row) {
    F32x4 most = splat(-INFINITY);
    const float* at = scores + row * slots;
    OFFHAND_NO_UNROLL
    for (const float* end = at + slots; at < end; at += 8) {
      most = max(most, max(load(at), load(at + 4)));
    }
    largest[row] = most;
  }
  const RowValues peaks(max_lanes(largest));
  const F32x4 log2e = loaded<kLog2E>();
  // The floor keeps later products clear of subnormal numbers, which are slow.
  const F32x4 floor = loaded<-40.0F>();
  const F32x4 to_zero = loaded<-127.0F>();
  for (std::size_t row = 0; row < rows; ++row) {
    const F32x4 peak = peaks.of(row);
    OFFHAND_NO_UNROLL
    for (float *at = scores + row * slots, *end = at + slots; at < end; at += 8) {
      F32x4 v[2];
      set_each(v, [&](std::size_t i) { return (load(at + 4 * i) - peak) * log2e; });
      set_each(v, [&](std::size_t i) { return v[i] > floor ? v[i] : to_zero; });
      store_each(at, v);
    }
  }
}

// Raises 2 to `Groups` groups of powers, and adds the results to `sum`.
template <std::size_t Groups>
OFFHAND_INLINE void exponentiate_groups(float* scores, F32x4& sum) {
  F32x4 v[2 * Groups];
  set_each(v, [&](std::size_t i) { return load(scores + 4 * i); });
  exp2_each(v);
  OFFHAND_UNROLL
  for (std::size_t i = 0; i < 2 * Groups; i += 2) {
    store(scores + 4 * i, v[i]);
    store(scores + 4 * i + 4, v[i + 1]);
    sum += v[i] + v[i + 1];
  }
}

}  // namespace

F32x4 encode_queries(const float* const* queries, std::size_t rows, std::size_t size,
                     std::int16_t* codes) {
  float rotated[kTile * kMaxHeadSize];
  for (std::size_t row = 0; row < rows; ++row)
    rotate_head(queries[row], size, rotated + row * size);
  return with_head_size(size, [&](auto size) {
    F32x4 largest[kTile] = {};
    OFFHAND_NO_UNROLL
    for (std::size_t row = 0; row < rows; ++row) {
      largest[row] = largest_sizes(rotated + row * size, size);
    }
    const F32x4 peaks = max(max_lanes(largest), splat(kMinPeak));
    const RowValues inverses(kMaxInt16 / peaks);
    OFFHAND_NO_UNROLL
    for (std::size_t row = 0; row < rows; ++row) {
      const F32x4 inverse = inverses.of(row);
      for (std::size_t i = 0; i < size; i += 8) {
        store(codes + row * size + i, round_eight(rotated + row * size + i, inverse));
      }
    }
    return peaks / kMaxInt16;
  });
}

F32x4 exponentiate(float* scores, std::size_t rows, std::size_t slots) {
  to_powers(scores, rows, slots);
  F32x4 sums[kTile] = {};
  OFFHAND_NO_UNROLL
  for (std::size_t row = 0; row < rows; ++row) {
    F32x4 sum{};
    float* at = scores + row * slots;
    OFFHAND_NO_UNROLL
    for (const float* end = at + slots / 16 * 16; at < end; at += 16) {
      exponentiate_groups<2>(at, sum);
    }
    if (slots % 16 != 0) exponentiate_groups<1>(at, sum);
    sums[row] = sum;
  }
  return sum_lanes(sums);
}

F32x4 quantize_weights(float* weights, std::size_t rows, std::size_t slots,
                       const float* value_scales) {
  F32x4 largest[kTile] = {};
  F32x4 sums[kTile] = {};
  for (std::size_t row = 0; row < rows; ++row) {
    F32x4 most{};
    F32x4 sum{};
    float* at = weights + row * slots;
    OFFHAND_NO_UNROLL
    for (const float* scale = value_scales; scale < value_scales + slots; scale += 8, at += 8) {
      const F32x4 low = load(at) * load(scale);
      const F32x4 high = load(at + 4) * load(scale + 4);
      store(at, low);
      store(at + 4, high);
      most = max(most, max(low, high));
      sum += low + high;
    }
    largest[row] = most;
    sums[row] = sum;
  }
  const F32x4 scales =
      max(max(max_lanes(largest) / kMaxInt16, sum_lanes(sums) / kMaxWeightSum), splat(1e-36F));
  const RowValues inverses(1.0F / scales);
  for (std::size_t row = 0; row < rows; ++row) {
    const F32x4 inverse = inverses.of(row);
    float* to = weights + row * slots;
    OFFHAND_NO_UNROLL
    for (const float *at = to, *end = to + slots; at < end; at += 8, to += 4) {
      store(to, round_eight(at, inverse));
    }
  }
  return scales;
}

}  // namespace offhand::kernels
