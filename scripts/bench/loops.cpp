// What the hardware allows, and the matrix kernel beside it. Each export does one short repetition
// and returns the work done.
#include <random>
#include <vector>

#include "kernels/matmul.h"
#include "kernels/tile.h"

namespace offhand::kernels {
namespace {

constexpr std::size_t kRows = 96;
constexpr std::size_t kSize = 1024;
constexpr double kMultiplyAdds = static_cast<double>(kRows) * kSize * kSize;
constexpr Encoding kEncoding{.bits = 7, .block = 0, .rotation = kSize};

struct Problem {
  Matrix weights{kSize, kSize, kEncoding};
  std::vector<float> values = std::vector<float>(kRows * kSize);
  std::vector<float> scratch = std::vector<float>(kSize);
  std::vector<float> out = std::vector<float>(kRows * kSize);
  Activations input;

  Problem() {
    std::minstd_rand random(1);
    std::vector<std::uint8_t> codes(kSize);
    for (std::size_t row = 0; row < kSize; ++row) {
      for (std::uint8_t& code : codes) code = 44 + random() % 41;
      weights.set_rotated_row(row, codes.data(), 1);
    }
    for (float& value : values) value = static_cast<float>(random() % 200) - 100;
    quantize_input();
  }

  void quantize_input() {
    input.reset(kRows, kSize, kEncoding);
    for (std::size_t row = 0; row < kRows; ++row) {
      std::copy_n(&values[row * kSize], kSize, scratch.data());
      input.set_row(row, scratch);
    }
  }
};

Problem& problem() {
  static Problem made;
  return made;
}

template <DotLoop Loop>
[[gnu::noinline]] void bare_tile(const Activations& input, std::size_t row,
                                 const std::uint8_t* weights, float* out) {
  constexpr std::size_t kHeight = kTileRows<Loop>;
  const auto sums = dot_rows<Loop, kHeight>(
      static_cast<const SpanCodes*>(input.codes(row / kTile)), row % kTile,
      static_cast<const RowScale*>(input.scales(0)) + row, weights, kSize / kSpan);
  OFFHAND_UNROLL
  for (std::size_t i = 0; i < 2 * kHeight; ++i) store(out + 4 * i, sums.lanes[i / 2][i % 2]);
}

template <DotLoop Loop>
void bare_tiles(Problem& bench) {
  static_assert(kRows % kTileRows<Loop> == 0);
  for (std::size_t panel = 0; panel < bench.weights.panels(); ++panel) {
    for (std::size_t row = 0; row < kRows; row += kTileRows<Loop>) {
      bare_tile<Loop>(bench.input, row, bench.weights.codes(panel), bench.out.data());
    }
  }
}

[[gnu::noinline]] I32x4 read_chunk(const I32x4* at, std::size_t vectors) {
  I32x4 sums[4] = {};
  for (const I32x4* end = at + vectors; at < end; at += 4) {
    OFFHAND_UNROLL
    for (std::size_t i = 0; i < 4; ++i) sums[i] ^= at[i];
  }
  return sums[0] ^ sums[1] ^ sums[2] ^ sums[3];
}

}  // namespace

// Only the integer products, in whichever loop is the faster on this CPU: no rotating, quantizing,
// scaling or writing of results.
[[clang::export_name("bench_bare_dot")]] double bare_dot() {
  if (dot_loop() == DotLoop::sums_16_bit) {
    bare_tiles<DotLoop::sums_16_bit>(problem());
  } else {
    bare_tiles<DotLoop::sums_32_bit>(problem());
  }
  return kMultiplyAdds;
}

// A whole linear layer, from floats to floats.
[[clang::export_name("bench_matmul")]] double matmul() {
  Problem& bench = problem();
  bench.quantize_input();
  multiply(bench.input, {&bench.weights, nullptr, bench.out.data(), kSize}, 0,
           bench.weights.panels());
  return kMultiplyAdds;
}

// As many bytes as SmolLM2-135M reads for each token.
[[clang::export_name("bench_read")]] double read_memory() {
  constexpr std::size_t kChunk = 1 << 12;
  static std::vector<I32x4> memory(135'000'000 / sizeof(I32x4) / kChunk * kChunk,
                                   I32x4{1, 2, 3, 4});
  for (std::size_t start = 0; start < memory.size(); start += kChunk) {
    memory[0] ^= read_chunk(&memory[start], kChunk);
  }
  return static_cast<double>(memory.size() * sizeof(I32x4));
}

}  // namespace offhand::kernels
