#pragma once

// The steps that plain and relative attention share.

#include <cmath>
#include <type_traits>

#include "kernels/key_values.h"
#include "kernels/rotation.h"
#include "kernels/tile.h"

namespace offhand::kernels {

// Keeps the inverse of a head's scale finite.
inline constexpr float kMinPeak = 1e-30F;

// One float for each row of a tile, from which a lane can be repeated by a load.
struct RowValues {
  explicit RowValues(F32x4 values) { store(lanes, values); }
  [[nodiscard]] F32x4 of(std::size_t row) const { return load_splat<F32x4>(lanes + row); }

  float lanes[kTile];
};

// Calls `work` with the size of a head, as a constant for the usual ones so that its loops unroll.
template <class Work>
OFFHAND_INLINE auto with_head_size(std::size_t size, Work work) {
  if (size == 32) return work(std::integral_constant<std::size_t, 32>{});
  if (size == 64) return work(std::integral_constant<std::size_t, 64>{});
  return work(size);
}

// Lane by lane.
OFFHAND_INLINE F32x4 largest_sizes(const float* head, auto size) {
  F32x4 largest{};
  for (const float* at = head; at < head + size; at += 8) {
    largest = max(largest, max(abs(load(at)), abs(load(at + 4))));
  }
  return largest;
}

// Rotates up to `kTile` queries as the keys were, and rounds them to 16 bits, end to end in
// `codes`. Returns their scales.
F32x4 encode_queries(const float* const* queries, std::size_t rows, std::size_t size,
                     std::int16_t* codes);

// Against exact keys, queries stay as they are.
inline F32x4 encode_queries(const float* const* queries, std::size_t rows, std::size_t size,
                            float* codes) {
  for (std::size_t row = 0; row < rows; ++row) std::copy_n(queries[row], size, codes + row * size);
  return splat(1);
}

// Rows of 16-bit pairs against eight int8 pairs for each step. `count` is a multiple of 8.
template <std::size_t Rows>
OFFHAND_INLINE Sums<F32x4, Rows> dot_integers(const std::int16_t* input, std::size_t input_stride,
                                              const std::int8_t* other, std::size_t other_stride,
                                              std::size_t count) {
  Sums<I32x4, Rows> dots{};
  OFFHAND_NO_UNROLL
  for (const std::int16_t* at = input; at < input + count; at += 8) {
    const RowStarts<std::int16_t, Rows> rows(at, input_stride);
    OFFHAND_UNROLL
    for (std::size_t step = 0; step < 4; ++step, other += other_stride) {
      const I16x8 first = load_widened(other);
      const I16x8 second = load_widened(other + 8);
      OFFHAND_UNROLL
      for (std::size_t row = 0; row < Rows; ++row) {
        const auto pair = load_splat<I16x8>(rows[row] + 2 * step);
        dots.lanes[row][0] += dot_pairs(pair, first);
        dots.lanes[row][1] += dot_pairs(pair, second);
        dots.pin_row(row);
      }
    }
  }
  Sums<F32x4, Rows> sums;
  OFFHAND_UNROLL
  for (std::size_t i = 0; i < 2 * Rows; ++i) {
    sums.lanes[i / 2][i % 2] = to_float(dots.lanes[i / 2][i % 2]);
  }
  return sums;
}

// Gives the slots [first, last) no weight.
OFFHAND_INLINE void hide(float* scores, std::size_t first, std::size_t last) {
  OFFHAND_NO_UNROLL
  for (std::size_t i = first; i < last; ++i) scores[i] = -INFINITY;
}

// Turns up to `kTile` rows of scores, each of `slots` in whole groups, into e^(score - largest).
// Returns their sums.
F32x4 exponentiate(float* scores, std::size_t rows, std::size_t slots);

// Folds the values' scales into those weights, and rounds each row in place to 16 bits. Returns the
// rows' scales.
F32x4 quantize_weights(float* weights, std::size_t rows, std::size_t slots,
                       const float* value_scales);

template <std::size_t Rows>
OFFHAND_INLINE void store_scaled(float* out, const Sums<F32x4, Rows>& sums, std::size_t row,
                                 F32x4 first, F32x4 second) {
  store(out, sums.lanes[row][0] * first);
  store(out + 4, sums.lanes[row][1] * second);
}

}  // namespace offhand::kernels
