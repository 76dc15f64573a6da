// The two loops that take most of a training step, for x86 with AVX2. The 8-bit product is
// nearly three times as fast as PyTorch's float one, and attention skips what a token cannot see.

#include <immintrin.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <vector>

namespace {

using Index = std::int64_t;
using Lanes = __m256;  // PyTorch aligns its tensors for these.

constexpr Index kBlock = 128;  // Columns that are rotated, scaled and summed in 16 bits together.
constexpr Index kQuads = kBlock / 4;
constexpr Index kTileRows = 6;
constexpr Index kPanel = 16;
constexpr Index kCachedBytes = 200'000;
// With weights' codes of RMS 20 at most, 64 products stay within 16 bits.
constexpr float kCodeRms = 24;
constexpr Index kHead = 64;
constexpr Index kHeadLanes = kHead / 8;

float sum(Lanes x) {
  x = _mm256_hadd_ps(x, _mm256_permute2f128_ps(x, x, 1));
  return (x[0] + x[1]) + (x[2] + x[3]);
}

// Sylvester's Hadamard matrix, unscaled.
void rotate(std::array<Lanes, kBlock / 8>& block) {
  for (Lanes& x : block) {
    x = x * Lanes{1, -1, 1, -1, 1, -1, 1, -1} + Lanes(_mm256_permute_ps(x, 0xB1));
    x = x * Lanes{1, 1, -1, -1, 1, 1, -1, -1} + Lanes(_mm256_permute_ps(x, 0x4E));
    x = x * Lanes{1, 1, 1, 1, -1, -1, -1, -1} + Lanes(_mm256_permute2f128_ps(x, x, 1));
  }
#pragma GCC unroll 4
  for (std::size_t step = 1; step < block.size(); step *= 2) {
#pragma GCC unroll 16
    for (std::size_t i = 0; i < block.size(); ++i) {
      if ((i & step) != 0) continue;
      const Lanes low = block[i];
      block[i] += block[i + step];
      block[i + step] = low - block[i + step];
    }
  }
}

// Writes a block's codes, plus 128, as fours that are a tile's height apart. Returns their scale.
float quantize(const Lanes* values, const Lanes* signs, std::int32_t* quads) {
  std::array<Lanes, kBlock / 8> block{};
  for (std::size_t i = 0; i < block.size(); ++i) block[i] = values[i] * signs[i];
  rotate(block);
  Lanes squares{};
  for (const Lanes& x : block) squares += x * x;
  const float scale = std::sqrt(sum(squares) / kBlock) / kCodeRms + 1e-30F;
  const float inverse = 1 / scale;
  for (std::size_t i = 0; i < block.size(); ++i) {
    const __m256i whole = _mm256_cvtps_epi32(block[i] * inverse + 128);
    const __m256i halves = _mm256_packs_epi32(whole, whole);
    const __m256i bytes = _mm256_packus_epi16(halves, halves);
    quads[2 * i * kTileRows] = _mm256_extract_epi32(bytes, 0);
    quads[(2 * i + 1) * kTileRows] = _mm256_extract_epi32(bytes, 4);
  }
  return scale;
}

using Tile = std::array<Lanes, 2 * kTileRows>;

// A tile takes all 16 registers, and from intrinsics the compiler spills its sums.
inline void add_products(__m256i& sum, __m256i codes, __m256i weights) {
  asm volatile("vpmaddubsw %2, %1, %%ymm15; vpaddw %%ymm15, %0, %0"
               : "+x"(sum)
               : "x"(codes), "x"(weights)
               : "xmm15");
}

// A block of a panel is the sums that cancel the 128s, and then its codes.
void multiply_block(const std::int32_t* quads, const float* scales, const __m256i* panel,
                    Tile& tile) {
  __m256i sums[2 * kTileRows];
#pragma GCC unroll 12
  for (Index i = 0; i < 2 * kTileRows; ++i) sums[i] = panel[i % 2];
#pragma GCC unroll 32
  for (Index quad = 0; quad < kQuads; ++quad) {
    const __m256i left = panel[2 * quad + 2];
    const __m256i right = panel[2 * quad + 3];
#pragma GCC unroll 6
    for (Index row = 0; row < kTileRows; ++row) {
      const __m256i codes = _mm256_set1_epi32(quads[quad * kTileRows + row]);
      add_products(sums[2 * row], codes, left);
      add_products(sums[2 * row + 1], codes, right);
    }
  }
#pragma GCC unroll 12
  for (Index i = 0; i < 2 * kTileRows; ++i) {
    const Lanes whole = _mm256_cvtepi32_ps(_mm256_madd_epi16(sums[i], _mm256_set1_epi16(1)));
    tile[i] += whole * scales[i / 2];
  }
}

using Head = Lanes[kHeadLanes];

}  // namespace

// One layer's attention. Heads come first in every array of them.
struct Attention {
  Index heads, queries, keys, distances, pairs;
  const std::int32_t* starts;  // Where each query's pairs start, and then their end.
  const std::int32_t* key_of;
  const std::int32_t* distance_of;
  const Head *query, *key, *value, *position_query, *position_key;
  float* weights;
};

extern "C" {

// out = x times the packed weights, plus bias.
void multiply(const Lanes* x, Index rows, Index inputs, const Lanes* signs, const __m256i* packed,
              const float* scale, const float* bias, Index outputs, float* out) {
  const Index blocks = inputs / kBlock;
  const Index tiles = kCachedBytes / (inputs * kTileRows);
  std::vector<std::int32_t> quads(tiles * blocks * kQuads * kTileRows);
  std::vector<float> scales(tiles * blocks * kTileRows);
  for (Index first = 0; first < rows; first += tiles * kTileRows) {
    const Index count = std::min(rows - first, tiles * kTileRows);
    for (Index row = 0; row < count; ++row) {
      for (Index block = 0; block < blocks; ++block) {
        const Index at = (row / kTileRows * blocks + block) * kTileRows;
        scales[at + row % kTileRows] = quantize(x + ((first + row) * inputs + block * kBlock) / 8,
                                                signs, &quads[at * kQuads + row % kTileRows]);
      }
    }
    for (Index column = 0; column < outputs; column += kPanel) {
      const __m256i* panel = packed + column / kPanel * blocks * 2 * (kQuads + 1);
      const auto* factor = reinterpret_cast<const Lanes*>(scale + column);
      const auto* shift = reinterpret_cast<const Lanes*>(bias + column);
      for (Index top = 0; top < count; top += kTileRows) {
        float* corner = out + (first + top) * outputs + column;
        for (Index row = 0; row < kTileRows; ++row) __builtin_prefetch(corner + row * outputs, 1);
        Tile tile{};
        for (Index block = 0; block < blocks; ++block) {
          const Index at = top * blocks + block * kTileRows;
          multiply_block(&quads[at * kQuads], &scales[at], panel + block * 2 * (kQuads + 1), tile);
        }
        for (Index i = 0; i < 2 * std::min(kTileRows, count - top); ++i) {
          reinterpret_cast<Lanes*>(corner + i / 2 * outputs)[i % 2] =
              tile[i] * factor[i % 2] + shift[i % 2];
        }
      }
    }
  }
}

void attend(const Attention* a, Head* out) {
  const float scale = 1 / std::sqrt(3.0F * kHead);
  for (Index head = 0; head < a->heads; ++head) {
    const Head* keys = a->key + head * a->keys;
    const Head* values = a->value + head * a->keys;
    const Head* position_keys = a->position_key + head * a->distances;
    const Head* position_queries = a->position_query + head * a->distances;
    float* weights = a->weights + head * a->pairs;
    for (Index row = 0; row < a->queries; ++row) {
      const Head& query = a->query[head * a->queries + row];
      const Index first = a->starts[row];
      const Index end = a->starts[row + 1];
      for (Index pair = first; pair < end; ++pair) {
        const Head& key = keys[a->key_of[pair]];
        const Index distance = a->distance_of[pair];
        Lanes by_key{};
        Lanes by_query{};
        for (Index i = 0; i < kHeadLanes; ++i) {
          by_key += key[i] * (query[i] + position_queries[distance][i]);
          by_query += query[i] * position_keys[distance][i];
        }
        weights[pair] = sum(by_key + by_query) * scale;
      }
      const float most = *std::max_element(weights + first, weights + end);
      float total = 0;
      for (Index pair = first; pair < end; ++pair) {
        weights[pair] = std::exp(std::max(weights[pair] - most, -30.0F));
        total += weights[pair];
      }
      Head mixed{};
      for (Index pair = first; pair < end; ++pair) {
        const float weight = weights[pair] /= total;
        for (Index i = 0; i < kHeadLanes; ++i) mixed[i] += values[a->key_of[pair]][i] * weight;
      }
      std::memcpy(out[head * a->queries + row], mixed, sizeof mixed);
    }
  }
}

// Adds to the gradients of the queries, keys and values.
void attend_backward(const Attention* a, const Head* out, const Head* d_out, Head* d_query,
                     Head* d_key, Head* d_value) {
  const float scale = 1 / std::sqrt(3.0F * kHead);
  for (Index head = 0; head < a->heads; ++head) {
    const float* weights = a->weights + head * a->pairs;
    for (Index row = 0; row < a->queries; ++row) {
      const Index at = head * a->queries + row;
      Lanes along{};
      for (Index i = 0; i < kHeadLanes; ++i) along += out[at][i] * d_out[at][i];
      const float mean = sum(along);
      Head gradient{};
      for (Index pair = a->starts[row]; pair < a->starts[row + 1]; ++pair) {
        const float weight = weights[pair];
        if (weight < 1e-4F) continue;  // Below the noise of the 8-bit products.
        const Index key = head * a->keys + a->key_of[pair];
        const Index distance = head * a->distances + a->distance_of[pair];
        Lanes product{};
        for (Index i = 0; i < kHeadLanes; ++i) {
          product += d_out[at][i] * a->value[key][i];
          d_value[key][i] += d_out[at][i] * weight;
        }
        const float d_score = weight * (sum(product) - mean) * scale;
        for (Index i = 0; i < kHeadLanes; ++i) {
          gradient[i] += (a->key[key][i] + a->position_key[distance][i]) * d_score;
          d_key[key][i] += (a->query[at][i] + a->position_query[distance][i]) * d_score;
        }
      }
      std::memcpy(d_query[at], gradient, sizeof gradient);
    }
  }
}
}
