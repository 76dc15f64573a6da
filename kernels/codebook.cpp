#include "kernels/codebook.h"

#include <cmath>

#include "kernels/row_ops.h"
#include "kernels/tile.h"

namespace offhand::kernels {
namespace {

constexpr std::int32_t kZeroCode = 64;
// The columns whose indices share some words, and the steps of four columns that they make.
constexpr std::size_t kRun = 32;
constexpr std::size_t kSteps = kRun / 4;

// One group of a tile's input rows.
struct GroupCodes {
  Code codes[kCodeGroup / kSpan][kTile][kSpan];
  std::int32_t starts[kTile];  // What cancels the weights' zero code.
  float scales[kTile];
};

// One step's indices for the four rows whose words start at `run`, a byte each.
template <std::size_t Bits>
OFFHAND_INLINE U8x16 indices_at(const std::uint8_t* run, std::size_t step, U8x16 mask) {
  constexpr std::size_t kField = Bits == 3 ? 2 : Bits;
  const auto word = load<U16x8>(run + step * kField / 8 * kStepBytes);
  const auto low = as<U8x16>(word >> static_cast<std::uint16_t>(step * kField % 8)) & mask;
  if constexpr (Bits != 3) return low;
  const auto high = load<U16x8>(run + 2 * kStepBytes) >> static_cast<std::uint16_t>(step);
  return low | as<U8x16>((high & 0x0101) << 2);
}

constexpr std::uint8_t field_mask(std::size_t bits) {
  return bits == 3 ? 3 : (1 << bits) - 1;
}

OFFHAND_INLINE U8x16 look_up(U8x16 table, U8x16 indices) {
#if defined(__wasm_relaxed_simd__)
  return as<U8x16>(wasm_i8x16_relaxed_swizzle(as<v128_t>(table), as<v128_t>(indices)));
#elif defined(__wasm_simd128__)
  return as<U8x16>(wasm_i8x16_swizzle(as<v128_t>(table), as<v128_t>(indices)));
#else
  U8x16 found{};
  for (int i = 0; i < 16; ++i) found[i] = table[indices[i]];
  return found;
#endif
}

// A word holds the norms of rows i and i + 4, as halves that are not negative.
OFFHAND_INLINE F32x4 norms_at(const std::uint32_t* words, std::size_t half) {
  const auto both = load<U32x4>(words);
  return as<F32x4>((half == 0 ? both << 16 : both) >> 16 << 13) * 0x1p112F;
}

struct Tile {
  const GroupCodes* input;
  std::size_t groups;
  const std::uint8_t* words;
  const std::uint32_t* norms;
  const Codebook* codebook;
  float* out;  // `kPanel` floats a row, which start as zeros.
};

template <std::size_t Bits, DotLoop Loop, std::size_t Rows>
void run_tile(const Tile& tile) {
  // A single row has too few sums to keep the multiplier busy, so its steps take turns with two.
  constexpr std::size_t kChains = Rows == 1 ? 2 : 1;
  const auto table = load<U8x16>(tile.codebook->codes.data());
  U8x16 mask = U8x16{} + field_mask(Bits);
  pin(mask);
  const std::uint8_t* run = tile.words;
  OFFHAND_NO_UNROLL
  for (std::size_t index = 0; index < tile.groups; ++index) {
    const GroupCodes& group = tile.input[index];
    Sums<I32x4, Rows> sums[kChains] = {};
    OFFHAND_UNROLL
    for (std::size_t i = 0; i < 2 * Rows; ++i) {
      sums[0].lanes[i / 2][i % 2] = load_splat<I32x4>(&group.starts[i / 2]);
    }
    OFFHAND_NO_UNROLL
    for (std::size_t col = 0; col < kCodeGroup; col += kRun, run += Bits * kStepBytes) {
      const RowStarts<Code, Rows> input(group.codes[col / kSpan][0] + col % kSpan, kSpan);
      OFFHAND_UNROLL
      for (std::size_t step = 0; step < kSteps; ++step) {
        dot_step<Loop>(input, 4 * step, look_up(table, indices_at<Bits>(run, step, mask)),
                       look_up(table, indices_at<Bits>(run + 16, step, mask)),
                       sums[step % kChains]);
      }
    }
    const F32x4 norms[2] = {norms_at(tile.norms + 4 * index, 0),
                            norms_at(tile.norms + 4 * index, 1)};
    OFFHAND_UNROLL
    for (std::size_t i = 0; i < 2 * Rows; ++i) {
      I32x4 sum = sums[0].lanes[i / 2][i % 2];
      if constexpr (kChains == 2) sum = wrapping_add(sum, sums[1].lanes[i / 2][i % 2]);
      const F32x4 scale = norms[i % 2] * group.scales[i / 2];
      store(tile.out + 4 * i, madd(to_float(sum), scale, load(tile.out + 4 * i)));
    }
  }
}

using TileFunction = void (*)(const Tile&);

template <DotLoop Loop, std::size_t Rows>
constexpr TileFunction kByBits[] = {run_tile<1, Loop, Rows>, run_tile<2, Loop, Rows>,
                                    run_tile<3, Loop, Rows>, run_tile<4, Loop, Rows>};

template <std::size_t Rows>
TileFunction tile_for(std::size_t bits) {
#ifdef __wasm_relaxed_simd__
  if (dot_loop() == DotLoop::sums_16_bit) return kByBits<DotLoop::sums_16_bit, Rows>[bits - 1];
#endif
  return kByBits<DotLoop::sums_32_bit, Rows>[bits - 1];
}

template <std::size_t Bits>
void read_group(const std::uint8_t* run, std::size_t lane, const float* levels, float norm,
                float* out) {
  OFFHAND_NO_UNROLL
  for (std::size_t col = 0; col < kCodeGroup; col += 4) {
    std::uint8_t indices[16];
    store(indices, indices_at<Bits>(run + col / kRun * Bits * kStepBytes, col % kRun / 4,
                                    U8x16{} + field_mask(Bits)));
    const std::uint8_t* own = indices + 4 * lane;
    store(out + col, F32x4{levels[own[0]], levels[own[1]], levels[own[2]], levels[own[3]]} * norm);
  }
}

}  // namespace

void pack_indices(std::span<const std::uint8_t> indices, std::size_t bits, std::uint8_t* words) {
  const std::size_t field = bits == 3 ? 2 : bits;
  std::memset(words, 0, indices.size() * bits / 8);
  OFFHAND_NO_UNROLL
  for (std::size_t col = 0; col < indices.size(); ++col) {
    std::uint8_t* bytes = words + col / kRun * 4 * bits + col % 4;
    const std::size_t step = col % kRun / 4;
    bytes[step * field / 8 * 4] |= (indices[col] & field_mask(bits)) << step * field % 8;
    if (bits == 3) bytes[8] |= (indices[col] >> 2) << step;
  }
}

// The finest step is not always the one on whose multiples the levels lie best.
Codebook::Codebook(std::span<const float> exact_levels) {
  std::ranges::copy(exact_levels, levels.begin());
  float largest = 1e-30F;
  for (const float level : exact_levels) largest = std::max(largest, std::abs(level));
  float least_error = INFINITY;
  for (int quarters = 4 * 63; quarters >= 4 * 40; --quarters) {
    const float tried = 4 * largest / static_cast<float>(quarters);
    float error = 0;
    for (const float level : exact_levels) {
      const float off = level - std::nearbyint(level / tried) * tried;
      error += off * off;
    }
    if (!(error < least_error)) continue;
    least_error = error;
    step = tried;
    for (std::size_t i = 0; i < exact_levels.size(); ++i) {
      codes[i] = static_cast<std::uint8_t>(std::nearbyint(levels[i] / step) + kZeroCode);
    }
  }
}

void read_codebook_row(const Matrix& weights, const Codebook& codebook, std::size_t row,
                       float* out) {
  static constexpr decltype(&read_group<1>) kReaders[] = {read_group<1>, read_group<2>,
                                                          read_group<3>, read_group<4>};
  const std::size_t bits = weights.encoding().bits;
  const std::size_t half = row % kPanel / 4;
  for (std::size_t col = 0; col < weights.cols(); col += kCodeGroup) {
    float values[kCodeGroup];
    const F32x4 norms = norms_at(weights.scales(row / kPanel) + 4 * (col / kCodeGroup), half);
    kReaders[bits - 1](weights.codes(row / kPanel) + col * bits + 16 * half, row % 4,
                       codebook.levels.data(), norms[row % 4], values);
    hadamard(values);
    copy_floats({values, std::min<std::size_t>(kCodeGroup, weights.cols() - col)}, out + col);
  }
}

std::size_t CodebookInput::resident_bytes(std::size_t rows, std::size_t cols) {
  return divide_up(rows, kTile) * divide_up(cols, kCodeGroup) * sizeof(GroupCodes);
}

void CodebookInput::reset(std::size_t rows, std::size_t cols) {
  memory_.reserve<std::byte>(resident_bytes(rows, cols));
  rows_ = rows;
  cols_ = cols;
}

void CodebookInput::set_row(std::size_t row, const float* values) {
  GroupCodes* group = memory_.data<GroupCodes>() + row / kTile * divide_up(cols_, kCodeGroup);
  for (std::size_t start = 0; start < cols_; start += kCodeGroup, ++group) {
    float mixed[kCodeGroup];
    if (const std::size_t left = cols_ - start; left >= kCodeGroup) {
      hadamard({values + start, kCodeGroup}, mixed);
    } else {
      std::fill(std::copy_n(values + start, left, mixed), std::end(mixed), 0);
      hadamard(mixed);
    }
    F32x4 largest{};
    OFFHAND_NO_UNROLL
    for (std::size_t i = 0; i < kCodeGroup; i += 16) {
      const auto size = [&](std::size_t offset) { return abs(load(mixed + i + offset)); };
      largest = max(largest, max(max(size(0), size(4)), max(size(8), size(12))));
    }
    const float peak = std::max(max_lane(largest), 1e-20F);
    const F32x4 inverse = splat(127.0F / peak);
    I16x8 sum{};
    OFFHAND_NO_UNROLL
    for (std::size_t i = 0; i < kCodeGroup; i += 16) {
      const auto codes = [&](std::size_t offset) {
        return narrow(round_scaled(load(mixed + i + offset), inverse),
                      round_scaled(load(mixed + i + offset + 4), inverse));
      };
      const I16x8 low = codes(0);
      const I16x8 high = codes(8);
      sum = as<I16x8>(as<U16x8>(sum) + as<U16x8>(low) + as<U16x8>(high));
      store_codes(&group->codes[i / kSpan][row % kTile][i % kSpan], low, high);
    }
    group->starts[row % kTile] = -kZeroCode * sum_lanes(dot_pairs(sum, I16x8{} + 1));
    group->scales[row % kTile] = peak / 127.0F;
  }
}

// A last tile of two or three rows runs as four, and the sums of whatever lies beyond are dropped.
void multiply_codebook_panel(const CodebookInput& input, const Matrix& weights,
                             const Codebook& codebook, std::size_t panel, float* out,
                             std::size_t stride) {
  const std::size_t bits = weights.encoding().bits;
  for (std::size_t first = 0; first < input.rows(); first += kTile) {
    const std::size_t rows = std::min(kTile, input.rows() - first);
    float sums[kTile * kPanel] = {};
    const TileFunction run = rows == 1 ? tile_for<1>(bits) : tile_for<kTile>(bits);
    run({static_cast<const GroupCodes*>(input.tile(first / kTile)),
         divide_up(weights.cols(), kCodeGroup), weights.codes(panel), weights.scales(panel),
         &codebook, sums});
    OFFHAND_NO_UNROLL
    for (std::size_t row = 0; row < rows; ++row, out += stride) {
      store(out, load(sums + row * kPanel) * codebook.step);
      store(out + 4, load(sums + row * kPanel + 4) * codebook.step);
    }
  }
}

void multiply_float_panel(std::span<const float> input, const Matrix& weights, std::size_t panel,
                          float* out, std::size_t stride) {
  const auto* columns = reinterpret_cast<const float*>(weights.codes(panel));
  for (std::size_t at = 0; at < input.size(); at += weights.cols(), out += stride) {
    const auto sums = dot_floats<1>(&input[at], 0, columns, kPanel, weights.cols());
    store(out, sums.lanes[0][0]);
    store(out + 4, sums.lanes[0][1]);
  }
}

}  // namespace offhand::kernels
