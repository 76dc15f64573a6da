#include "kernels/matmul.h"

#include <array>
#include <utility>

#include "kernels/tile.h"

namespace offhand::kernels {
namespace {

DotLoop detect_dot_loop() noexcept {
#ifdef __wasm_relaxed_simd__
  // Out of its defined range the instruction shows what runs it: VNNI reads the weight as 255 and
  // Arm as -1. Anything else is a sequence of instructions, which the 16-bit loop beats.
  // Arm without `sdot` cannot be told apart: V8's first compiler, which runs this, never uses it.
  const volatile std::int8_t input = 127;
  const volatile std::int8_t weight = -1;
  const I32x4 sums = wasm_i32x4_relaxed_dot_i8x16_i7x16_add(
      wasm_i8x16_splat(input), wasm_i8x16_splat(weight), wasm_i32x4_splat(1));
  if (sums[0] != 4 * 127 * 255 + 1 && sums[0] != -4 * 127 + 1) return DotLoop::sums_16_bit;
#endif
  return DotLoop::sums_32_bit;
}

DotLoop chosen_loop = detect_dot_loop();

// The weights that every input row passes before the next are read. They stay in the second-level
// cache, and are one stream that is long enough for the CPU to fetch ahead of it.
constexpr std::size_t kStripBytes = 96 << 10;

// Everything that a tile reads and writes, so that starting one chases no pointers.
struct Tile {
  const void* input;         // `SpanCodes`, or floats.
  const void* input_scales;  // `RowScale`s or `BlockScales`.
  const std::uint8_t* weights;
  const std::uint32_t* weight_scales;
  const float* bias;
  float* out;
  std::size_t stride;
  std::size_t cols;
  std::size_t lane;  // Of its first row, within `input`.
  bool add;
  // From one panel to the next.
  std::size_t weight_step;
  std::size_t scale_step;
  std::size_t bias_step;
};

// `row_of` gives a row's two vectors of results.
template <std::size_t Rows, class Row>
OFFHAND_INLINE void write(const Tile& tile, Row row_of) {
  const float* bias = tile.bias;
  const std::size_t stride = tile.stride;
  const auto write_rows = [&](bool add) __attribute__((always_inline)) {
    float* out = tile.out;
    OFFHAND_UNROLL
    for (std::size_t row = 0; row < Rows; ++row, out += stride) {
      OFFHAND_UNROLL
      for (std::size_t half = 0; half < 2; ++half) {
        const F32x4 result = row_of(row, half) + load(bias + 4 * half);
        store(out + 4 * half, add ? result + load(out + 4 * half) : result);
      }
    }
  };
  if (tile.add) return write_rows(true);
  write_rows(false);
}

template <std::size_t Rows>
OFFHAND_INLINE void write(const Tile& tile, const Sums<F32x4, Rows>& sums) {
  write<Rows>(tile, [&](std::size_t row, std::size_t half) { return sums.lanes[row][half]; });
}

template <DotLoop Loop, std::size_t Rows>
OFFHAND_INLINE void rotated_tile(const Tile& tile) {
  const auto* scales = static_cast<const RowScale*>(tile.input_scales) + tile.lane;
  const auto dots = dot_rows<Loop, Rows>(static_cast<const SpanCodes*>(tile.input), tile.lane,
                                         scales, tile.weights, tile.cols / kSpan);
  const std::uint32_t* weight_scales = tile.weight_scales;
  write<Rows>(tile, [&](std::size_t row, std::size_t half) {
    return to_float(dots.lanes[row][half]) * (load(weight_scales + 4 * half) * scales[row].scale);
  });
}

template <DotLoop Loop, bool Nibbles, std::size_t Rows>
OFFHAND_INLINE void block_tile(const Tile& tile) {
  const auto* spans = static_cast<const SpanCodes*>(tile.input);
  const auto* input_scales = static_cast<const BlockScales*>(tile.input_scales);
  Sums<F32x4, Rows> sums{};
  OFFHAND_NO_UNROLL
  for (std::size_t block = 0; block < tile.cols / kBlock; ++block) {
    const RowStarts<Code, Rows> codes(spans[block / 2].codes[0] + block % 2 * kBlock, kSpan);
    Sums<I32x4, Rows> dots{};
    if constexpr (Nibbles) {
      dot_nibbles<Loop>(codes, tile.weights + block * kBlock * kPanel / 2, dots);
    } else {
      dot_bytes<Loop, kBlock>(codes, tile.weights + block * kBlock * kPanel, dots);
    }
    OFFHAND_UNROLL
    for (std::size_t i = 0; i < 2 * Rows; ++i) {
      const auto pairs = load<U32x4>(tile.weight_scales + block * kPanel + i % 2 * 4);
      const F32x4 scale = as<F32x4>(pairs & 0xFFFF0000) * input_scales[block].scale[i / 2];
      const F32x4 offset = as<F32x4>(pairs << 16) * input_scales[block].sum[i / 2];
      F32x4& sum = sums.lanes[i / 2][i % 2];
      sum = madd(to_float(dots.lanes[i / 2][i % 2]), scale, sum - offset);
    }
  }
  write(tile, sums);
}

template <std::size_t Rows>
OFFHAND_INLINE void float_tile(const Tile& tile) {
  const auto* weights = reinterpret_cast<const float*>(tile.weights);
  const float* input = static_cast<const float*>(tile.input) + tile.lane * tile.cols;
  write(tile, dot_floats<Rows>(input, tile.cols, weights, kPanel, tile.cols));
}

// The same rows against `panels` panels. Each strip is a call of its own: a browser only switches
// to optimised code between calls.
template <void (*Run)(const Tile&)>
void strip(const Tile& first, std::size_t panels) {
  Tile tile = first;
  OFFHAND_NO_UNROLL
  for (; panels > 0; --panels) {
    Run(tile);
    tile.weights += tile.weight_step;
    tile.weight_scales += tile.scale_step;
    tile.bias += tile.bias_step;
    tile.out += kPanel;
  }
}

using Strip = void (*)(const Tile&, std::size_t panels);
// Indexed by the number of rows less one, and null past the most that they take.
using Strips = std::array<Strip, kTallTile>;

template <DotLoop Loop, bool Nibbles>
constexpr Strips kBlockStrips = {
    strip<block_tile<Loop, Nibbles, 1>>, strip<block_tile<Loop, Nibbles, 2>>,
    strip<block_tile<Loop, Nibbles, 3>>, strip<block_tile<Loop, Nibbles, 4>>};

template <DotLoop Loop>
Strips strips_with(const Matrix& weights) {
  if (weights.has_nibbles()) return kBlockStrips<Loop, true>;
  if (weights.encoding().block != 0) return kBlockStrips<Loop, false>;
  return [&]<std::size_t... Less>(std::index_sequence<Less...>) {
    return weights.encoding().is_float() ? Strips{strip<float_tile<Less + 1>>...}
                                         : Strips{strip<rotated_tile<Loop, Less + 1>>...};
  }(std::make_index_sequence<kTileRows<Loop>>{});
}

Strips strips_for(const Matrix& weights) {
#ifdef __wasm_relaxed_simd__
  if (chosen_loop == DotLoop::sums_16_bit) return strips_with<DotLoop::sums_16_bit>(weights);
#endif
  return strips_with<DotLoop::sums_32_bit>(weights);
}

// The last panel of a matrix may have fewer than eight `outputs`, so it works on a full-size copy.
void run_partial(Strip run, Tile tile, std::size_t rows, std::size_t outputs) {
  float bias[kPanel] = {};
  float copy[kTallTile * kPanel] = {};
  float* out = std::exchange(tile.out, copy);
  const std::size_t stride = std::exchange(tile.stride, kPanel);
  std::copy_n(std::exchange(tile.bias, bias), outputs, bias);
  for (std::size_t row = 0; row < rows; ++row)
    std::copy_n(out + row * stride, outputs, copy + row * kPanel);
  run(tile, 1);
  for (std::size_t row = 0; row < rows; ++row)
    std::copy_n(copy + row * kPanel, outputs, out + row * stride);
}

// How the input's rows are cut into tiles. Tall tiles are cut evenly, since a short one is slow.
struct RowCuts {
  RowCuts(std::size_t all, bool is_tall) : all(all) {
    if (!is_tall || all == 0) return;
    const std::size_t tiles = divide_up(all, kTallTile);
    size = all / tiles;
    taller_rows = all % tiles * (size + 1);
  }

  [[nodiscard]] std::size_t rows_at(std::size_t row) const {
    return std::min(row < taller_rows ? size + 1 : size, all - row);
  }

  std::size_t all;
  std::size_t size = kTile;
  std::size_t taller_rows = 0;  // The first ones, whose tiles have a row more.
};

}  // namespace

void multiply(const Activations& input, const Product& product, std::size_t first_panel,
              std::size_t last_panel) {
  static constexpr float kNoBias[kPanel] = {};
  const Matrix& weights = *product.weights;
  const Strips strips = strips_for(weights);
  const RowCuts cuts(input.rows(), strips.back() != nullptr);
  Tile tile{};
  tile.stride = product.stride;
  tile.cols = weights.cols();
  tile.add = product.add;
  tile.weight_step = weights.codes(1) - weights.codes(0);
  tile.scale_step = weights.scales(1) - weights.scales(0);
  tile.bias_step = product.bias == nullptr ? 0 : kPanel;
  const std::size_t most = divide_up(kStripBytes, kPanelGroup * tile.weight_step) * kPanelGroup;
  const std::size_t whole = std::min(last_panel, weights.rows() / kPanel);
  for (std::size_t panel = first_panel, panels = 0; panel < last_panel; panel += panels) {
    panels = panel < whole ? std::min(most, whole - panel) : 1;
    const std::size_t first_output = panel * kPanel;
    tile.weights = weights.codes(panel);
    tile.weight_scales = weights.scales(panel);
    tile.bias = product.bias == nullptr ? kNoBias : product.bias + first_output;
    for (std::size_t row = 0, rows = 0; row < input.rows(); row += rows) {
      rows = cuts.rows_at(row);
      tile.input = input.codes(row / kTile);
      tile.input_scales = input.scales(row / kTile);
      tile.lane = row % kTile;
      tile.out = product.out + row * product.stride + first_output;
      if (panel < whole) {
        strips[rows - 1](tile, panels);
      } else {
        run_partial(strips[rows - 1], tile, rows, weights.rows() - first_output);
      }
    }
  }
}

DotLoop dot_loop() {
  return chosen_loop;
}
void set_dot_loop(DotLoop loop) {
  chosen_loop = loop;
}

}  // namespace offhand::kernels
