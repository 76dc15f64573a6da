#include "kernels/activations.h"

#include <cmath>

#include "kernels/rotation.h"
#include "kernels/tile.h"

namespace offhand::kernels {
namespace {

constexpr float kMaxCode = 127.0F;
// Keeps the inverse of a scale finite.
constexpr float kMinScale = 1e-30F;

// Quantizes `Count` values, and returns their codes summed in pairs of columns.
template <std::size_t Count>
OFFHAND_INLINE I32x4 quantize(const float* values, F32x4 inverse, Code* codes) {
  I16x8 sums{};
  OFFHAND_UNROLL
  for (std::size_t i = 0; i < Count; i += 16) {
    const I16x8 low = round_eight(values + i, inverse);
    const I16x8 high = round_eight(values + i + 8, inverse);
    store_codes(codes + i, low, high);
    sums += low + high;
  }
  return dot_pairs(sums, I16x8{} + 1);
}

RowScale quantize_rotated(std::span<const float> values, std::int32_t zero_code, SpanCodes* span,
                          std::size_t lane) {
  const float scale = rotated_scale(values, kMaxCode, kMaxActivationNorm);
  const F32x4 inverse = splat(1.0F / scale);
  const U16x8 minus_zero = U16x8{} - static_cast<std::uint16_t>(zero_code);
  I32x4 total{};
  OFFHAND_NO_UNROLL
  for (const float *at = values.data(), *end = at + values.size(); at < end; at += kSpan, ++span) {
    const I32x4 pairs = quantize<kSpan>(at, inverse, span->codes[lane]);
    const I16x8 groups = narrow(pairs + __builtin_shufflevector(pairs, pairs, 2, 3, 0, 1), pairs);
    store(span->starts[lane], as<I32x4>(as<U16x8>(groups) * minus_zero)[0]);
    total += pairs;
  }
  return {scale, -zero_code * sum_lanes(total)};
}

void quantize_blocks(std::span<const float> values, SpanCodes* spans, BlockScales* block,
                     std::size_t lane) {
  for (std::size_t start = 0; start < values.size(); start += kBlock, ++block) {
    F32x4 largest{};
    for (std::size_t i = 0; i < kBlock; i += 4)
      largest = max(largest, abs(load(&values[start + i])));
    const float scale = std::max(max_lane(largest) / kMaxCode, kMinScale);
    const F32x4 inverse = splat(1.0F / scale);
    Code* codes = &spans[start / kSpan].codes[lane][start % kSpan];
    const I32x4 pairs = quantize<kBlock>(&values[start], inverse, codes);
    block->scale[lane] = scale;
    block->sum[lane] = scale * static_cast<float>(sum_lanes(pairs));
  }
}

}  // namespace

float rotated_scale(std::span<const float> row, float max_code, int max_norm) {
  F32x4 largest_square{};
  F32x4 largest_group{};
  for (std::size_t start = 0; start < row.size(); start += kSpan) {
    const float* span = &row[start];
    F32x4 sums{};
    OFFHAND_UNROLL
    for (std::size_t col = 0; col < kSpan; col += 16) {
      const float* at = span + col;
      F32x4 squares[4];
      set_each(squares, [&](std::size_t i) { return load(at + 4 * i) * load(at + 4 * i); });
      sums = sums + squares[0] + squares[1] + squares[2] + squares[3];
      largest_square =
          max(largest_square, max(max(squares[0], squares[1]), max(squares[2], squares[3])));
      pin(sums);
      pin(largest_square);
    }
    largest_group = max(largest_group, sums + __builtin_shufflevector(sums, sums, 1, 0, 3, 2));
  }
  // Rounding moves each of a group's 32 codes by at most a half, and so its norm by under 2.9.
  const float norm_before_rounding = static_cast<float>(max_norm) - 2.9F;
  // The floor is where squares underflow, and so stop bounding their values.
  return max_lane(F32x4{std::sqrt(max_lane(largest_square)) / max_code,
                        std::sqrt(max_lane(largest_group)) / norm_before_rounding, 1e-19F, 0});
}

void Activations::reset(std::size_t rows, std::size_t cols, Encoding weights) {
  rows_ = rows;
  weights_ = weights;
  code_bytes_ =
      weights.is_float() ? kTile * cols * sizeof(float) : cols / kSpan * sizeof(SpanCodes);
  scale_bytes_ =
      weights.block == 0 ? kTile * sizeof(RowScale) : cols / kBlock * sizeof(BlockScales);
  codes_.reserve<std::byte>(divide_up(rows, kTile) * code_bytes_);
  scales_.reserve<std::byte>(divide_up(rows, kTile) * scale_bytes_);
}

void Activations::set_row(std::size_t row, std::span<float> values) {
  const std::size_t tile = row / kTile;
  const std::size_t lane = row % kTile;
  if (weights_.is_float()) {
    std::copy(values.begin(), values.end(),
              static_cast<float*>(codes(tile)) + lane * values.size());
    return;
  }
  auto* spans = static_cast<SpanCodes*>(codes(tile));
  if (weights_.block == 0) {
    rotate(values, weights_.rotation);
    static_cast<RowScale*>(scales(tile))[lane] =
        quantize_rotated(values, weights_.zero_code(), spans, lane);
  } else {
    quantize_blocks(values, spans, static_cast<BlockScales*>(scales(tile)), lane);
  }
}

}  // namespace offhand::kernels
