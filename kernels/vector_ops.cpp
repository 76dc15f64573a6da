#include "kernels/vector_ops.h"

#include <cmath>

#include "kernels/simd.h"

namespace offhand::kernels {
namespace {

// Four values at one offset of several rows.
struct Whole {
  std::size_t offset;
  [[nodiscard]] F32x4 get(const float* row, float /*padding*/ = 0) const {
    return load(row + offset);
  }
  void put(float* row, F32x4 values) const { store(row + offset, values); }
};

// The one to three values that end a row.
struct Remainder {
  std::size_t offset;
  std::size_t count;
  [[nodiscard]] F32x4 get(const float* row, float padding = 0) const {
    row += offset;
    return F32x4{row[0], count > 1 ? row[1] : padding, count > 2 ? row[2] : padding, padding};
  }
  void put(float* row, F32x4 values) const {
    row[offset] = values[0];
    if (count > 1) row[offset + 1] = values[1];
    if (count > 2) row[offset + 2] = values[2];
  }
};

template <class Step>
OFFHAND_INLINE void for_each_four(std::size_t size, Step step) {
  std::size_t offset = 0;
  for (; offset + 4 <= size; offset += 4) step(Whole{offset});
  if (offset < size) step(Remainder{offset, size - offset});
}

// Four running sums, so that each addition need not wait for the last.
template <class Term>
OFFHAND_INLINE float sum_of(std::size_t size, Term term) {
  F32x4 sums[4] = {};
  std::size_t offset = 0;
  for (; offset + 16 <= size; offset += 16) {
    OFFHAND_UNROLL
    for (std::size_t i = 0; i < 4; ++i) sums[i] += term(Whole{offset + 4 * i});
  }
  for (; offset + 4 <= size; offset += 4) sums[0] += term(Whole{offset});
  if (offset < size) sums[1] += term(Remainder{offset, size - offset});
  return sum_lanes((sums[0] + sums[1]) + (sums[2] + sums[3]));
}

// SiLU and both GELUs are x / (1 + 2^(x * slope)), with a slope that is a polynomial in x^2. This
// gives the powers, for a `count` that is a multiple of 16.
template <float Highest, float... Lower>
void find_powers(const float* in, std::size_t count, float* powers) {
  OFFHAND_NO_UNROLL
  for (const float* end = in + count; in < end; in += 16, powers += 16) {
    F32x4 x[4];
    F32x4 squares[4];
    F32x4 v[4];
    set_each(x, [&](std::size_t i) { return load(in + 4 * i); });
    if (sizeof...(Lower) > 0) set_each(squares, [&](std::size_t i) { return x[i] * x[i]; });
    std::fill_n(v, 4, loaded<Highest>());
    [[maybe_unused]] const auto add_term = [&](F32x4 term) {
      set_each(v, [&](std::size_t i) { return madd(squares[i], v[i], term); });
    };
    (add_term(loaded<Lower>()), ...);
    set_each(v, [&](std::size_t i) { return x[i] * v[i]; });
    const F32x4 lowest = loaded<-127.0F>();
    const F32x4 highest = loaded<100.0F>();
    set_each(v, [&](std::size_t i) { return max(lowest, min(highest, v[i])); });
    store_each(powers, v);
  }
}

// A pass of its own, since the two together are too long a chain for the CPU to overlap.
void divide_by_powers(const float* in, std::size_t count, const float* powers, const float* gate,
                      float* out) {
  OFFHAND_NO_UNROLL
  for (const float* end = in + count; in < end; in += 16, powers += 16, out += 16) {
    F32x4 v[4];
    set_each(v, [&](std::size_t i) { return load(powers + 4 * i); });
    exp2_each(v);
    const F32x4 one = loaded<1.0F>();
    set_each(v, [&](std::size_t i) { return load(in + 4 * i) / (one + v[i]); });
    if (gate != nullptr) {
      set_each(v, [&](std::size_t i) { return v[i] * load(gate + 4 * i); });
      gate += 16;
    }
    store_each(out, v);
  }
}

void apply_sigmoid(decltype(&find_powers<0.0F>) find, std::span<const float> row, const float* gate,
                   float* out) {
  constexpr std::size_t kChunk = 512;
  float powers[kChunk];
  const std::size_t whole = row.size() / 16 * 16;
  for (std::size_t at = 0; at < whole; at += kChunk) {
    const std::size_t count = std::min(kChunk, whole - at);
    find(&row[at], count, powers);
    divide_by_powers(&row[at], count, powers, gate == nullptr ? nullptr : gate + at, out + at);
  }
  if (whole == row.size()) return;
  float padded[16] = {};
  std::ranges::copy(row.subspan(whole), padded);
  find(padded, 16, powers);
  divide_by_powers(padded, 16, powers, nullptr, padded);
  for (std::size_t i = whole; i < row.size(); ++i) {
    out[i] = padded[i - whole] * (gate == nullptr ? 1 : gate[i]);
  }
}

void apply_relu(std::span<const float> row, const float* gate, float* out) {
  for_each_four(row.size(), [=](auto at) {
    const F32x4 kept = max(F32x4{}, at.get(row.data()));
    at.put(out, gate == nullptr ? kept : kept * at.get(gate));
  });
}

}  // namespace

void add_to(std::span<float> sum, const float* other) {
  float* out = sum.data();
  for_each_four(sum.size(), [=](auto at) { at.put(out, at.get(out) + at.get(other)); });
}

float dot(std::span<const float> first, const float* second) {
  return sum_of(first.size(), [=](auto at) { return at.get(first.data()) * at.get(second); });
}

void rms_norm(std::span<const float> row, const float* weight, float epsilon, float* out) {
  const float* in = row.data();
  const float scale = 1.0F / std::sqrt(dot(row, in) / static_cast<float>(row.size()) + epsilon);
  for_each_four(row.size(), [=](auto at) { at.put(out, at.get(in) * scale * at.get(weight)); });
}

void layer_norm(std::span<const float> row, const float* weight, const float* bias, float epsilon,
                float* out) {
  const float* in = row.data();
  const auto count = static_cast<float>(row.size());
  const float mean = sum_of(row.size(), [=](auto at) { return at.get(in); }) / count;
  const float squares = sum_of(row.size(), [=](auto at) {
    const F32x4 centred = at.get(in, mean) - mean;
    return centred * centred;
  });
  const float scale = 1.0F / std::sqrt(squares / count + epsilon);
  for_each_four(row.size(), [=](auto at) {
    at.put(out, madd((at.get(in) - mean) * scale, at.get(weight), at.get(bias)));
  });
}

void activate(Activation activation, std::span<const float> row, const float* gate, float* out) {
  switch (activation) {
    case Activation::relu:
      return apply_relu(row, gate, out);
    case Activation::gelu_erf:  // A minimax fit, within 4e-6 of the form with erf.
      return apply_sigmoid(
          find_powers<-3.22898841e-6F, 8.82381278e-5F, 3.60274552e-4F, -0.105226688F, -2.30204539F>,
          row, gate, out);
    case Activation::gelu_tanh:
      return apply_sigmoid(find_powers<-0.102943239F, -2.30220819F>, row, gate, out);
    case Activation::silu:
      return apply_sigmoid(find_powers<-kLog2E>, row, gate, out);
  }
}

void rotary(std::span<float> head, const float* cosines, const float* sines) {
  float* first = head.data();
  float* second = first + head.size() / 2;
  for_each_four(head.size() / 2, [=](auto at) {
    const F32x4 x = at.get(first);
    const F32x4 y = at.get(second);
    at.put(first, x * at.get(cosines) - y * at.get(sines));
    at.put(second, y * at.get(cosines) + x * at.get(sines));
  });
}

float log_sum_exp(std::span<const float> row) {
  const float* in = row.data();
  F32x4 largest = splat(-INFINITY);
  for_each_four(row.size(), [&](auto at) { largest = max(largest, at.get(in, -INFINITY)); });
  const float peak = max_lane(largest);
  const auto weight = [=](auto at) {
    return exp2((at.get(in, -INFINITY) - peak) * constant(kLog2E));
  };
  return peak + std::log(sum_of(row.size(), weight));
}

}  // namespace offhand::kernels
