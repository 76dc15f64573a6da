#pragma once

// The few vector operations that the kernels are written in. Arithmetic uses the compiler's vector
// operators; what has no operator is a wasm intrinsic, or a loop over lanes in the scalar tier.
// Only kernels/ includes this, because only kernels/ is compiled once for each tier.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>

#ifdef __wasm_simd128__
#include <wasm_simd128.h>
#endif

#define OFFHAND_INLINE [[gnu::always_inline]] inline
#define OFFHAND_UNROLL _Pragma("GCC unroll 16")
#define OFFHAND_NO_UNROLL _Pragma("GCC unroll 1")

namespace offhand::kernels {

using F32x4 = float __attribute__((vector_size(16)));
using I32x4 = std::int32_t __attribute__((vector_size(16)));
using U32x4 = std::uint32_t __attribute__((vector_size(16)));
using I16x8 = std::int16_t __attribute__((vector_size(16)));
using U16x8 = std::uint16_t __attribute__((vector_size(16)));
using I8x16 = std::int8_t __attribute__((vector_size(16)));
using U8x16 = std::uint8_t __attribute__((vector_size(16)));

template <class To, class From>
OFFHAND_INLINE To as(From bits) {
  return __builtin_bit_cast(To, bits);
}

template <class Vector = F32x4>
OFFHAND_INLINE Vector load(const void* address) {
  Vector value;
  std::memcpy(&value, address, sizeof value);
  return value;
}

template <class Vector>
OFFHAND_INLINE void store(void* address, Vector value) {
  std::memcpy(address, &value, sizeof value);
}

OFFHAND_INLINE F32x4 splat(float value) {
  return F32x4{value, value, value, value};
}

// Hides where a vector came from, so that the compiler leaves it where it was written. Otherwise it
// sinks unrolled sums to their last use, which makes browsers spill them.
template <class Vector>
OFFHAND_INLINE void pin([[maybe_unused]] Vector& value) {
#ifdef __wasm_simd128__
  asm volatile("" : "+r"(value));
#endif
}

// A literal for use in a loop. The compiler would repeat a plain one inside the loop, where V8
// builds it from three instructions each time.
OFFHAND_INLINE F32x4 constant(float value) {
  F32x4 vector = splat(value);
#ifdef __wasm_simd128__
  asm("" : "+r"(vector));
#endif
  return vector;
}

// The same for a loop with more literals than registers: each use is one load.
template <float Value>
OFFHAND_INLINE F32x4 loaded() {
  static const volatile F32x4 kVector = {Value, Value, Value, Value};
  return kVector;
}

// Four bytes, repeated in every 32-bit lane.
template <class Vector>
OFFHAND_INLINE Vector load_splat(const void* address) {
  const auto word = load<std::int32_t>(address);
  return as<Vector>(I32x4{word, word, word, word});
}

OFFHAND_INLINE F32x4 to_float(I32x4 value) {
  return __builtin_convertvector(value, F32x4);
}
OFFHAND_INLINE float sum_lanes(F32x4 v) {
  return (v[0] + v[1]) + (v[2] + v[3]);
}
OFFHAND_INLINE std::int32_t sum_lanes(I32x4 v) {
  return v[0] + v[1] + v[2] + v[3];
}

// a * b + c. The relaxed tier may round once instead of twice.
OFFHAND_INLINE F32x4 madd(F32x4 a, F32x4 b, F32x4 c) {
#ifdef __wasm_relaxed_simd__
  return as<F32x4>(wasm_f32x4_relaxed_madd(as<v128_t>(a), as<v128_t>(b), as<v128_t>(c)));
#else
  return a * b + c;
#endif
}

// Adding this leaves a small number's nearest integer in the low bits of the float.
inline constexpr float kRounder = 12582912.0F;

// The nearest integers to value * scale, which must be under 2^22 in size.
OFFHAND_INLINE I32x4 round_scaled(F32x4 value, F32x4 scale) {
  return as<I32x4>(madd(value, scale, constant(kRounder))) - as<I32x4>(constant(kRounder));
}

#ifdef __wasm_simd128__

OFFHAND_INLINE F32x4 abs(F32x4 value) {
  return as<F32x4>(wasm_f32x4_abs(as<v128_t>(value)));
}
OFFHAND_INLINE F32x4 max(F32x4 a, F32x4 b) {
  return as<F32x4>(wasm_f32x4_pmax(as<v128_t>(a), as<v128_t>(b)));
}
OFFHAND_INLINE F32x4 min(F32x4 a, F32x4 b) {
  return as<F32x4>(wasm_f32x4_pmin(as<v128_t>(a), as<v128_t>(b)));
}
OFFHAND_INLINE bool is_zero(I32x4 value) {
  return !wasm_v128_any_true(value);
}
// Each lane is the sum of two neighbouring products.
OFFHAND_INLINE I32x4 dot_pairs(I16x8 a, I16x8 b) {
  return wasm_i32x4_dot_i16x8(as<v128_t>(a), as<v128_t>(b));
}
OFFHAND_INLINE I16x8 load_widened(const void* bytes) {
  return as<I16x8>(wasm_i16x8_load8x8(bytes));
}
OFFHAND_INLINE I32x4 widen_bytes(std::uint32_t four) {
  return wasm_u32x4_extend_low_u16x8(wasm_u16x8_extend_low_u8x16(wasm_u32x4_splat(four)));
}
OFFHAND_INLINE I16x8 narrow(I32x4 low, I32x4 high) {
  return as<I16x8>(wasm_i16x8_narrow_i32x4(low, high));
}
OFFHAND_INLINE I8x16 narrow(I16x8 low, I16x8 high) {
  return as<I8x16>(wasm_i8x16_narrow_i16x8(as<v128_t>(low), as<v128_t>(high)));
}

#else

inline F32x4 abs(F32x4 value) {
  return value < 0 ? -value : value;
}
inline F32x4 max(F32x4 a, F32x4 b) {
  return a < b ? b : a;
}
inline F32x4 min(F32x4 a, F32x4 b) {
  return b < a ? b : a;
}
inline bool is_zero(I32x4 value) {
  return (value[0] | value[1] | value[2] | value[3]) == 0;
}
inline I32x4 dot_pairs(I16x8 a, I16x8 b) {
  I32x4 sums{};
  for (int i = 0; i < 8; ++i) sums[i / 2] += a[i] * b[i];
  return sums;
}
inline I16x8 load_widened(const void* bytes) {
  I16x8 wide{};
  for (int i = 0; i < 8; ++i) wide[i] = static_cast<const std::int8_t*>(bytes)[i];
  return wide;
}
inline I32x4 widen_bytes(std::uint32_t four) {
  return as<I32x4>(U32x4{four, four >> 8, four >> 16, four >> 24} & 0xFF);
}
inline I16x8 narrow(I32x4 low, I32x4 high) {
  I16x8 both{};
  for (int i = 0; i < 8; ++i) both[i] = std::clamp(i < 4 ? low[i] : high[i - 4], -32768, 32767);
  return both;
}
inline I8x16 narrow(I16x8 low, I16x8 high) {
  I8x16 both{};
  for (int i = 0; i < 16; ++i) both[i] = std::clamp<int>(i < 8 ? low[i] : high[i - 8], -128, 127);
  return both;
}

#endif

// Eight values times `inverse`, each to its nearest integer.
OFFHAND_INLINE I16x8 round_eight(const float* values, F32x4 inverse) {
  return narrow(round_scaled(load(values), inverse), round_scaled(load(values + 4), inverse));
}

// Adds with wrap-around, which the dot loops rely on and signed vectors leave undefined.
OFFHAND_INLINE I32x4 wrapping_add(I32x4 a, I32x4 b) {
  return as<I32x4>(as<U32x4>(a) + as<U32x4>(b));
}

// Joins the lanes of each vector, in pairs and then the pairs. Lane i of the result is vector i's.
template <class Join>
OFFHAND_INLINE F32x4 join_lanes(const F32x4 (&v)[4], Join join) {
  const auto pairs = [&](F32x4 a, F32x4 b) {
    return join(__builtin_shufflevector(a, b, 0, 2, 4, 6),
                __builtin_shufflevector(a, b, 1, 3, 5, 7));
  };
  return pairs(pairs(v[0], v[1]), pairs(v[2], v[3]));
}
OFFHAND_INLINE F32x4 sum_lanes(const F32x4 (&v)[4]) {
  return join_lanes(v, [](F32x4 a, F32x4 b) { return a + b; });
}
OFFHAND_INLINE F32x4 max_lanes(const F32x4 (&v)[4]) {
  return join_lanes(v, [](F32x4 a, F32x4 b) { return max(a, b); });
}
// In vectors, because browsers make a branch of a choice between two floats.
OFFHAND_INLINE float max_lane(F32x4 v) {
  v = max(v, __builtin_shufflevector(v, v, 1, 0, 3, 2));
  pin(v);
  return max(v, __builtin_shufflevector(v, v, 2, 3, 0, 1))[0];
}

// v[i] = step(i), in this order. Several vectors that take each step of a long chain together keep
// the CPU busy, where one at a time would have it wait for every result.
template <std::size_t Count, class Step>
OFFHAND_INLINE void set_each(F32x4 (&v)[Count], Step step) {
  OFFHAND_UNROLL
  for (std::size_t i = 0; i < Count; ++i) {
    v[i] = step(i);
    pin(v[i]);
  }
}

template <std::size_t Count>
OFFHAND_INLINE void store_each(float* out, const F32x4 (&v)[Count]) {
  OFFHAND_UNROLL
  for (std::size_t i = 0; i < Count; ++i) store(out + 4 * i, v[i]);
}

// 2^x within 2 parts in 10^7 for x from -127 to 127. It is exactly zero below -126.5.
template <std::size_t Count>
OFFHAND_INLINE void exp2_each(F32x4 (&x)[Count]) {
  const F32x4 rounder = loaded<kRounder + 127.0F>();
  F32x4 shifted[Count];
  F32x4 series[Count];
  set_each(shifted, [&](std::size_t i) { return x[i] + rounder; });
  set_each(x, [&](std::size_t i) { return x[i] - (shifted[i] - rounder); });
  const F32x4 highest = loaded<0.00132647461F>();
  const F32x4 next = loaded<0.0096715204F>();
  set_each(series, [&](std::size_t i) { return madd(x[i], highest, next); });
  const auto add_term = [&](F32x4 term) {
    set_each(series, [&](std::size_t i) { return madd(x[i], series[i], term); });
  };
  add_term(loaded<0.0555073377F>());
  add_term(loaded<0.24022242F>());
  add_term(loaded<0.693146978F>());
  add_term(loaded<1.0F>());
  set_each(x, [&](std::size_t i) { return series[i] * as<F32x4>(as<U32x4>(shifted[i]) << 23); });
}

// The same for any x up to 127.
OFFHAND_INLINE F32x4 exp2(F32x4 x) {
  F32x4 one[] = {max(loaded<-127.0F>(), x)};
  exp2_each(one);
  return one[0];
}

inline constexpr float kLog2E = 1.44269504F;

}  // namespace offhand::kernels
