#include "kernels/rotation.h"

#include <array>
#include <cmath>
#include <numbers>

#include "kernels/simd.h"

namespace offhand::kernels {
namespace {

constexpr std::size_t kSignPeriod = 1024;

// Without the flips, a row with a constant part would gather into a single value.
constexpr float sign_at(std::uint32_t index) {
  std::uint32_t hash = (index % kSignPeriod + 1) * 0x9E3779B1U;
  hash = (hash ^ (hash >> 15)) * 0x85EBCA6BU;
  return (hash >> 31) != 0 ? -1.0F : 1.0F;
}

struct Tables {
  std::array<float, kSignPeriod> signs{};
  // hartley[m / 2][k] is cos + sin of 2 pi k / m.
  std::array<std::array<float, kMaxOddFactor>, kMaxOddFactor / 2 + 1> hartley{};

  Tables() noexcept {
    for (std::uint32_t i = 0; i < kSignPeriod; ++i) signs[i] = sign_at(i);
    for (std::size_t m = 1; m <= kMaxOddFactor; m += 2) {
      for (std::size_t k = 0; k < m; ++k) {
        const double angle = 2 * std::numbers::pi * static_cast<double>(k) / static_cast<double>(m);
        hartley[m / 2][k] = static_cast<float>(std::cos(angle) + std::sin(angle));
      }
    }
  }
};
const Tables kTables;

// The Hadamard transform across `Count` vectors.
template <std::size_t Count>
OFFHAND_INLINE void hadamard_vectors(F32x4 (&v)[Count]) {
  OFFHAND_UNROLL
  for (std::size_t gap = 1; gap < Count; gap *= 2) {
    OFFHAND_UNROLL
    for (std::size_t i = 0; i < Count; ++i) {
      if ((i & gap) != 0) continue;
      F32x4 sum = v[i] + v[i + gap];
      pin(sum);
      v[i + gap] = v[i] - v[i + gap];
      pin(v[i + gap]);
      v[i] = sum;
    }
  }
}

// The Hadamard transform of each `Count` vectors, with the scale and any sign flips fused in.
template <std::size_t Count, bool Flip>
OFFHAND_INLINE void first_stages(const float* values, std::size_t width, float* out) {
  const F32x4 scale = splat(1.0F / std::sqrt(static_cast<float>(width)));
  F32x4 odd_signs = {1, -1, 1, -1};
  F32x4 high_signs = {1, 1, -1, -1};
  pin(odd_signs);
  pin(high_signs);
  OFFHAND_NO_UNROLL
  for (std::size_t start = 0; start < width; start += 4 * Count) {
    F32x4 v[Count];
    const float* in = values + start;
    const float* signs = &kTables.signs[start % kSignPeriod];
    set_each(v, [&](std::size_t i) {
      return load(in + 4 * i) * (Flip ? load(signs + 4 * i) * scale : scale);
    });
    set_each(v, [&](std::size_t i) {
      return madd(v[i], odd_signs, __builtin_shufflevector(v[i], v[i], 1, 0, 3, 2));
    });
    set_each(v, [&](std::size_t i) {
      return madd(v[i], high_signs, __builtin_shufflevector(v[i], v[i], 2, 3, 0, 1));
    });
    hadamard_vectors(v);
    store_each(out + start, v);
  }
}

// Joins `Count` transforms of `run` values into one. Returns its length.
template <std::size_t Count>
std::size_t join_runs(float* values, std::size_t width, std::size_t run) {
  for (float* group = values; group < values + width; group += Count * run) {
    for (float* at = group; at < group + run; at += 4) {
      F32x4 v[Count];
      OFFHAND_UNROLL
      for (std::size_t i = 0; i < Count; ++i) v[i] = load(at + i * run);
      hadamard_vectors(v);
      OFFHAND_UNROLL
      for (std::size_t i = 0; i < Count; ++i) store(at + i * run, v[i]);
    }
  }
  return Count * run;
}

// Mixes `Count` runs, after joining the `Parts` transforms that make up each.
template <std::size_t Count, std::size_t Parts = 1>
void mix_runs(float* values, std::size_t run) {
  F32x4 hartley[Count];
  // The first is spelled out, so that its multiplications are dropped.
  for (std::size_t k = 0; k < Count; ++k)
    hartley[k] = splat(k == 0 ? 1 : kTables.hartley[Count / 2][k]);
  const std::size_t part = run / Parts;
  OFFHAND_NO_UNROLL
  for (float* at = values; at < values + part; at += 4) {
    F32x4 v[Count][Parts];
    OFFHAND_UNROLL
    for (std::size_t i = 0; i < Count; ++i) {
      set_each(v[i], [&](std::size_t j) { return load(at + i * run + j * part); });
      hadamard_vectors(v[i]);
    }
    OFFHAND_UNROLL
    for (std::size_t j = 0; j < Parts; ++j) {
      OFFHAND_UNROLL
      for (std::size_t out = 0; out < Count; ++out) {
        F32x4 sum = v[0][j];
        OFFHAND_UNROLL
        for (std::size_t i = 1; i < Count; ++i) {
          // Never fused, so that every tier quantizes a model to the same bytes.
          sum += v[i][j] * hartley[out * i % Count];
        }
        store(at + out * run + j * part, sum);
      }
    }
  }
}

// The same for any count. Runs i and count - i share a cosine and have opposite sines, as do
// outputs k and count - k, which halves the work.
void mix_many_runs(float* values, std::size_t run, std::size_t count) {
  const float* hartley = kTables.hartley[count / 2].data();
  float waves[kMaxOddFactor][2];
  for (std::size_t k = 0; k < count; ++k) {
    waves[k][0] = (hartley[k] + hartley[(count - k) % count]) / 2;
    waves[k][1] = hartley[k] - waves[k][0];
  }
  for (float* at = values; at < values + run; at += 16) {
    F32x4 sums[kMaxOddFactor / 2 + 1][4];
    F32x4 differences[kMaxOddFactor / 2 + 1][4];
    for (std::size_t lane = 0; lane < 4; ++lane) {
      F32x4 total = sums[0][lane] = load(at + 4 * lane);
      for (std::size_t i = 1; i <= count / 2; ++i) {
        const F32x4 first = load(at + i * run + 4 * lane);
        const F32x4 second = load(at + (count - i) * run + 4 * lane);
        total += sums[i][lane] = first + second;
        differences[i][lane] = first - second;
      }
      store(at + 4 * lane, total);
    }
    for (std::size_t out = 1; out <= count / 2; ++out) {
      F32x4 even[4] = {sums[0][0], sums[0][1], sums[0][2], sums[0][3]};
      F32x4 odd[4] = {};
      OFFHAND_NO_UNROLL
      for (std::size_t i = 1, k = out; i <= count / 2; ++i) {
        OFFHAND_UNROLL
        for (std::size_t lane = 0; lane < 4; ++lane) {
          even[lane] += sums[i][lane] * waves[k][0];
          odd[lane] += differences[i][lane] * waves[k][1];
        }
        k = k + out < count ? k + out : k + out - count;
      }
      OFFHAND_UNROLL
      for (std::size_t lane = 0; lane < 4; ++lane) {
        store(at + out * run + 4 * lane, even[lane] + odd[lane]);
        store(at + (count - out) * run + 4 * lane, even[lane] - odd[lane]);
      }
    }
  }
}

// All that follows transforms of `run` values.
void later_stages(float* values, std::size_t width, std::size_t run) {
  const std::size_t full = power_of_two_in(width);
  // Most widths are three times a power of two, and twelve vectors just fit the registers.
  const bool joins_in_mixing = width == 3 * full && full >= 4 * run;
  for (const std::size_t joined = joins_in_mixing ? full / 4 : full; run < joined;) {
    const std::size_t left = joined / run;
    if (left == 2) {
      run = join_runs<2>(values, width, run);
    } else if (left == 4 || left == 16) {
      run = join_runs<4>(values, width, run);
    } else {
      run = join_runs<8>(values, width, run);
    }
  }
  if (joins_in_mixing) return mix_runs<3, 4>(values, full);
  static constexpr std::array kMixers = {mix_runs<3>,  mix_runs<5>,  mix_runs<7>, mix_runs<9>,
                                         mix_runs<11>, mix_runs<13>, mix_runs<15>};
  if (width / full > kMaxCheapOddFactor) return mix_many_runs(values, full, width / full);
  if (full < width) kMixers[width / full / 2 - 1](values, full);
}

template <bool Flip>
void transform(const float* values, std::size_t width, float* out) {
  if (width % 32 != 0) {
    first_stages<4, Flip>(values, width, out);
    return later_stages(out, width, 16);
  }
  first_stages<8, Flip>(values, width, out);
  later_stages(out, width, 32);
}

}  // namespace

std::span<const float> hartley_wave(std::size_t width) {
  const std::size_t odd = width / power_of_two_in(width);
  return {kTables.hartley[odd / 2].data(), odd};
}

void rotate(std::span<float> row, std::size_t width) {
  for (std::size_t start = 0; start < row.size(); start += width) {
    transform<true>(&row[start], width, &row[start]);
  }
}

// The usual sizes of a head are compiled with their loops unrolled and their scale known.
void rotate_head(const float* head, std::size_t size, float* out) {
  if (size == 32) return first_stages<8, true>(head, 32, out);
  if (size != 64) return transform<true>(head, size, out);
  first_stages<8, true>(head, 64, out);
  join_runs<2>(out, 64, 32);
}

// Both matrices are their own inverses, so only the flips move to the end.
void unrotate(std::span<float> row, std::size_t width) {
  for (std::size_t start = 0; start < row.size(); start += width) {
    float* values = &row[start];
    transform<false>(values, width, values);
    for (std::size_t i = 0; i < width; i += 4) {
      store(values + i, load(values + i) * load(&kTables.signs[i % kSignPeriod]));
    }
  }
}

}  // namespace offhand::kernels
