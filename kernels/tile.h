#pragma once

// The inner loops of the matrix product, and the activation layout that they read. A tile is a few
// input rows against one panel: two vectors of sums a row, which with two of weights and one of
// activations must fit the 15 registers that browsers have on x86.

#include "kernels/matmul.h"
#include "kernels/simd.h"

namespace offhand::kernels {

// The codes of one step: four columns of a panel's eight rows.
inline constexpr std::size_t kStepBytes = 4 * kPanel;

template <class Vector, std::size_t Rows>
struct Sums {
  Vector lanes[Rows][2];

  OFFHAND_INLINE void pin_row(std::size_t row) {
    pin(lanes[row][0]);
    pin(lanes[row][1]);
  }
};

#ifdef __wasm_relaxed_simd__
using Code = std::int8_t;
#else
using Code = std::int16_t;
#endif

// One span of four input rows.
struct SpanCodes {
  Code codes[kTile][kSpan];
  // For each row's two groups, what cancels the weights' zero code in a 16-bit sum.
  std::int16_t starts[kTile][2];
};

// The most rows of a tile. Only a product that adds in place leaves registers for more than
// `kTile`, and it needs them: with eight sums the CPU waits on each one's last result.
inline constexpr std::size_t kTallTile = 6;
template <DotLoop Loop>
inline constexpr std::size_t kTileRows =
    sizeof(Code) == 1 && Loop == DotLoop::sums_32_bit ? kTallTile : kTile;

// A pointer for each row of a tile. V8 spends an instruction on each distinct offset of a load that
// repeats a lane, and this way the rows share theirs.
template <class T, std::size_t Rows>
class RowStarts {
 public:
  template <class StartOf>
  OFFHAND_INLINE explicit RowStarts(StartOf start_of) {
    OFFHAND_UNROLL
    for (std::size_t row = 0; row < Rows; ++row) {
      starts_[row] = start_of(row);
      pin(starts_[row]);
    }
  }
  OFFHAND_INLINE RowStarts(const T* first, std::size_t stride)
      : RowStarts([=](std::size_t row) { return first + row * stride; }) {}

  OFFHAND_INLINE const T* operator[](std::size_t row) const { return starts_[row]; }
  OFFHAND_INLINE void advance(std::size_t count) {
    *this = RowStarts([&](std::size_t row) { return starts_[row] + count; });
  }

 private:
  const T* starts_[Rows];
};

struct RowScale {
  float scale;
  std::int32_t start;  // What cancels the weights' zero code in a 32-bit sum.
};

// One block of four input rows.
struct BlockScales {
  float scale[kTile];
  float sum[kTile];  // Of the block's values, as quantized.
};

#ifdef __wasm_relaxed_simd__

OFFHAND_INLINE void store_codes(Code* to, I16x8 low, I16x8 high) {
  store(to, narrow(low, high));
}

// Where the CPU has no instruction for it, the 32-bit dot product is spelled out: it costs the
// same, and the baseline compiler of V8 11 (Node 20) gets the single operation wrong.
template <DotLoop Loop>
OFFHAND_INLINE I32x4 dot_add(v128_t input, v128_t weights, I32x4 sums) {
  if (Loop == DotLoop::sums_32_bit)
    return wasm_i32x4_relaxed_dot_i8x16_i7x16_add(input, weights, sums);
  return sums +
         wasm_i32x4_extadd_pairwise_i16x8(wasm_i16x8_relaxed_dot_i8x16_i7x16(input, weights));
}

template <DotLoop Loop, std::size_t Rows>
OFFHAND_INLINE void dot_step(const RowStarts<Code, Rows>& input, std::size_t col, U8x16 first,
                             U8x16 second, Sums<I32x4, Rows>& sums) {
  OFFHAND_UNROLL
  for (std::size_t row = 0; row < Rows; ++row) {
    const auto four = load_splat<v128_t>(input[row] + col);
    I32x4(&lanes)[2] = sums.lanes[row];
    lanes[0] = dot_add<Loop>(four, as<v128_t>(first), lanes[0]);
    lanes[1] = dot_add<Loop>(four, as<v128_t>(second), lanes[1]);
    sums.pin_row(row);
  }
}

// The same sums for rotated rows, with half the multiplies on x86 CPUs without VNNI: a span is
// summed in 16 bits, which may wrap on the way but ends in range (see kMaxWeightNorm).
template <std::size_t Rows>
OFFHAND_INLINE Sums<I32x4, Rows> dot_rows_in_16_bits(const SpanCodes* input,
                                                     const std::uint8_t* weights,
                                                     std::size_t spans) {
  Sums<I32x4, Rows> sums{};
  OFFHAND_NO_UNROLL
  for (const SpanCodes* span = input; span < input + spans; ++span) {
    const RowStarts<Code, Rows> rows(span->codes[0], kSpan);
    Sums<U16x8, Rows> halves;
    OFFHAND_UNROLL
    for (std::size_t row = 0; row < Rows; ++row) {
      halves.lanes[row][0] = halves.lanes[row][1] = load_splat<U16x8>(span->starts[row]);
    }
    OFFHAND_UNROLL
    for (std::size_t col = 0; col < kSpan; col += 4, weights += kStepBytes) {
      const auto first = load<v128_t>(weights);
      const auto second = load<v128_t>(weights + 16);
      OFFHAND_UNROLL
      for (std::size_t row = 0; row < Rows; ++row) {
        const auto four = load_splat<v128_t>(rows[row] + col);
        halves.lanes[row][0] += as<U16x8>(wasm_i16x8_relaxed_dot_i8x16_i7x16(four, first));
        halves.lanes[row][1] += as<U16x8>(wasm_i16x8_relaxed_dot_i8x16_i7x16(four, second));
        halves.pin_row(row);
      }
    }
    OFFHAND_UNROLL
    for (std::size_t i = 0; i < 2 * Rows; ++i) {
      sums.lanes[i / 2][i % 2] +=
          wasm_i32x4_extadd_pairwise_i16x8(as<v128_t>(halves.lanes[i / 2][i % 2]));
    }
  }
  return sums;
}

#else

// Without a byte dot product, weights are read as 16-bit words w0 + 256 w1. Storing inputs a0, a1
// as a0 and a1 - 256 a0 gives w0 a0 + w1 a1 from the word and its high byte, with no masking.
OFFHAND_INLINE void store_codes(Code* to, I16x8 low, I16x8 high) {
  const auto arrange = [](I16x8 codes) {
    const I16x8 paired = codes - as<I16x8>(as<U32x4>(codes) << 24);
    return __builtin_shufflevector(paired, paired, 0, 2, 1, 3, 4, 6, 5, 7);
  };
  store(to, arrange(low));
  store(to + 8, arrange(high));
}

template <DotLoop Loop, std::size_t Rows>
OFFHAND_INLINE void dot_step(const RowStarts<Code, Rows>& input, std::size_t col, U8x16 first,
                             U8x16 second, Sums<I32x4, Rows>& sums) {
  OFFHAND_UNROLL
  for (std::size_t half = 0; half < 2; ++half) {
    const auto left = as<I16x8>(as<U16x8>(first) >> (8 * half));
    const auto right = as<I16x8>(as<U16x8>(second) >> (8 * half));
    OFFHAND_UNROLL
    for (std::size_t row = 0; row < Rows; ++row) {
      const auto two = load_splat<I16x8>(input[row] + col + 2 * half);
      sums.lanes[row][0] = wrapping_add(sums.lanes[row][0], dot_pairs(two, left));
      sums.lanes[row][1] = wrapping_add(sums.lanes[row][1], dot_pairs(two, right));
      sums.pin_row(row);
    }
  }
}

#endif

// Adds `Cols` columns of one span, with one byte a weight.
template <DotLoop Loop, std::size_t Cols, std::size_t Rows>
OFFHAND_INLINE void dot_bytes(const RowStarts<Code, Rows>& rows, const std::uint8_t* weights,
                              Sums<I32x4, Rows>& sums) {
  OFFHAND_UNROLL
  for (std::size_t col = 0; col < Cols; col += 4, weights += kStepBytes) {
    dot_step<Loop>(rows, col, load<U8x16>(weights), load<U8x16>(weights + 16), sums);
  }
}

// Whole rotated rows, from row `lane` of `input` on. A tall tile may start at any row and go on
// into the rows that follow, and the others start at 0.
template <DotLoop Loop, std::size_t Rows>
OFFHAND_INLINE Sums<I32x4, Rows> dot_rows(const SpanCodes* input, std::size_t lane,
                                          const RowScale* scales, const std::uint8_t* weights,
                                          std::size_t spans) {
#ifdef __wasm_relaxed_simd__
  if constexpr (Loop == DotLoop::sums_16_bit)
    return dot_rows_in_16_bits<Rows>(input, weights, spans);
#endif
  if (kTileRows<Loop> == kTile) lane = 0;
  RowStarts<Code, Rows> rows([&](std::size_t row) {
    return input[(lane + row) / kTile * spans].codes[(lane + row) % kTile];
  });
  Sums<I32x4, Rows> sums;
  OFFHAND_UNROLL
  for (std::size_t row = 0; row < Rows; ++row) {
    sums.lanes[row][0] = sums.lanes[row][1] = load_splat<I32x4>(&scales[row].start);
  }
  const std::uint8_t* const end = weights + spans * kSpan * kPanel;
  OFFHAND_NO_UNROLL
  do {
    dot_bytes<Loop, kSpan>(rows, weights, sums);
    rows.advance(sizeof(SpanCodes) / sizeof(Code));
    weights += kSpan * kPanel;
  } while (weights < end);
  return sums;
}

// Adds one block, with half a byte a weight.
template <DotLoop Loop, std::size_t Rows>
OFFHAND_INLINE void dot_nibbles(const RowStarts<Code, Rows>& rows, const std::uint8_t* weights,
                                Sums<I32x4, Rows>& sums) {
  OFFHAND_UNROLL
  for (std::size_t col = 0; col < kBlock; col += 4) {
    const auto nibbles = [&](std::size_t offset) {
      const auto bytes = load<U16x8>(weights + col % 16 * kPanel + offset);
      return as<U8x16>(bytes >> (col / 16 * 4) & 0x0F0F);
    };
    dot_step<Loop>(rows, col, nibbles(0), nibbles(16), sums);
  }
}

// Rows of floats, `input_stride` apart, against eight floats for each step.
template <std::size_t Rows>
OFFHAND_INLINE Sums<F32x4, Rows> dot_floats(const float* input, std::size_t input_stride,
                                            const float* other, std::size_t other_stride,
                                            std::size_t steps) {
  Sums<F32x4, Rows> sums{};
  OFFHAND_NO_UNROLL
  for (const float* at = input; at < input + steps; ++at, other += other_stride) {
    const F32x4 first = load(other);
    const F32x4 second = load(other + 4);
    OFFHAND_UNROLL
    for (std::size_t row = 0; row < Rows; ++row) {
      const F32x4 value = splat(at[row * input_stride]);
      sums.lanes[row][0] = madd(value, first, sums.lanes[row][0]);
      sums.lanes[row][1] = madd(value, second, sums.lanes[row][1]);
      sums.pin_row(row);
    }
  }
  return sums;
}

}  // namespace offhand::kernels
