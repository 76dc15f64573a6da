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
  std::int32_t zero_code;
  bool add;
};

template <std::size_t Rows>
OFFHAND_INLINE void write(const Tile& tile, const Sums<F32x4, Rows>& sums) {
  const F32x4 bias[2] = {load(tile.bias), load(tile.bias + 4)};
  const std::size_t stride = tile.stride;
  const bool add = tile.add;
  float* out = tile.out;
  OFFHAND_UNROLL
  for (std::size_t row = 0; row < Rows; ++row, out += stride) {
    F32x4 first = sums.lanes[row][0] + bias[0];
    F32x4 second = sums.lanes[row][1] + bias[1];
    if (add) {
      first += load(out);
      second += load(out + 4);
    }
    store(out, first);
    store(out + 4, second);
  }
}

// Each tile is a call of its own: a browser only switches to optimised code between calls.
template <DotLoop Loop, std::size_t Rows>
void rotated_tile(const Tile& tile) {
  const auto dots = dot_rows<Loop, Rows>(static_cast<const SpanCodes*>(tile.input), tile.weights,
                                         tile.cols / kSpan);
  const std::int32_t zero_code = Loop == DotLoop::sums_16_bit ? 0 : tile.zero_code;
  Sums<F32x4, Rows> sums;
  OFFHAND_UNROLL
  for (std::size_t i = 0; i < 2 * Rows; ++i) {
    const RowScale& row = static_cast<const RowScale*>(tile.input_scales)[i / 2];
    sums.lanes[i / 2][i % 2] = to_float(dots.lanes[i / 2][i % 2] - zero_code * row.sum) *
                               (load(tile.weight_scales + i % 2 * 4) * row.scale);
  }
  write(tile, sums);
}

template <DotLoop Loop, bool Nibbles, std::size_t Rows>
void block_tile(const Tile& tile) {
  const auto* spans = static_cast<const SpanCodes*>(tile.input);
  const auto* input_scales = static_cast<const BlockScales*>(tile.input_scales);
  Sums<F32x4, Rows> sums{};
  OFFHAND_NO_UNROLL
  for (std::size_t block = 0; block < tile.cols / kBlock; ++block) {
    const Code* codes = spans[block / 2].codes[0] + block % 2 * kBlock;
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
void float_tile(const Tile& tile) {
  const auto* weights = reinterpret_cast<const float*>(tile.weights);
  write(tile, dot_floats<Rows>(static_cast<const float*>(tile.input), tile.cols, weights, kPanel,
                               tile.cols));
}

using TileFunction = void (*)(const Tile&);
// Indexed by the number of rows less one.
using TileFunctions = std::array<TileFunction, kTile>;

template <DotLoop Loop, bool Nibbles>
constexpr TileFunctions kBlockTiles = {block_tile<Loop, Nibbles, 1>, block_tile<Loop, Nibbles, 2>,
                                       block_tile<Loop, Nibbles, 3>, block_tile<Loop, Nibbles, 4>};

template <DotLoop Loop>
TileFunctions tiles_with(const Matrix& weights) {
  if (weights.encoding().is_float())
    return {float_tile<1>, float_tile<2>, float_tile<3>, float_tile<4>};
  if (weights.has_nibbles()) return kBlockTiles<Loop, true>;
  if (weights.encoding().block != 0) return kBlockTiles<Loop, false>;
  return {rotated_tile<Loop, 1>, rotated_tile<Loop, 2>, rotated_tile<Loop, 3>,
          rotated_tile<Loop, 4>};
}

TileFunctions tiles_for(const Matrix& weights) {
#ifdef __wasm_relaxed_simd__
  if (chosen_loop == DotLoop::sums_16_bit) return tiles_with<DotLoop::sums_16_bit>(weights);
#endif
  return tiles_with<DotLoop::sums_32_bit>(weights);
}

// The last panel of a matrix may have fewer than eight `outputs`, so it works on a full-size copy.
void run_partial(TileFunction run, Tile tile, std::size_t rows, std::size_t outputs) {
  float bias[kPanel] = {};
  float copy[kTile * kPanel] = {};
  float* out = std::exchange(tile.out, copy);
  const std::size_t stride = std::exchange(tile.stride, kPanel);
  std::copy_n(std::exchange(tile.bias, bias), outputs, bias);
  for (std::size_t row = 0; row < rows; ++row)
    std::copy_n(out + row * stride, outputs, copy + row * kPanel);
  run(tile);
  for (std::size_t row = 0; row < rows; ++row)
    std::copy_n(copy + row * kPanel, outputs, out + row * stride);
}

}  // namespace

// A group of panels stays in the first-level cache while every input row passes it.
void multiply(const Activations& input, const Product& product, std::size_t first_panel,
              std::size_t last_panel) {
  static constexpr float kNoBias[kPanel] = {};
  const Matrix& weights = *product.weights;
  const TileFunctions tiles = tiles_for(weights);
  Tile tile{};
  tile.stride = product.stride;
  tile.cols = weights.cols();
  tile.zero_code = weights.encoding().is_float() ? 0 : weights.encoding().zero_code();
  tile.add = product.add;
  for (std::size_t group = first_panel; group < last_panel; group += kPanelGroup) {
    for (std::size_t row = 0; row < input.rows(); row += kTile) {
      const std::size_t rows = std::min(kTile, input.rows() - row);
      tile.input = input.codes(row / kTile);
      tile.input_scales = input.scales(row / kTile);
      for (std::size_t panel = group; panel < std::min(group + kPanelGroup, last_panel); ++panel) {
        const std::size_t first_output = panel * kPanel;
        tile.weights = weights.codes(panel);
        tile.weight_scales = weights.scales(panel);
        tile.bias = product.bias == nullptr ? kNoBias : product.bias + first_output;
        tile.out = product.out + row * product.stride + first_output;
        if (first_output + kPanel <= weights.rows()) {
          tiles[rows - 1](tile);
        } else {
          run_partial(tiles[rows - 1], tile, rows, weights.rows() - first_output);
        }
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
