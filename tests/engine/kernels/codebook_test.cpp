#include "kernels/codebook.h"

#include <doctest/doctest.h>

#include <algorithm>
#include <bit>

#include "kernels/matmul.h"
#include "kernels/row_ops.h"
#include "samples.h"

using namespace offhand::kernels;

namespace {

using Floats = std::vector<float>;

Floats slow_hadamard(std::span<const float> row) {
  Floats out(row.size());
  for (std::size_t i = 0; i < row.size(); ++i) {
    double sum = 0;
    for (std::size_t j = 0; j < row.size(); ++j) {
      sum += std::popcount(i & j) % 2 == 0 ? row[j] : -row[j];
    }
    out[i] = static_cast<float>(sum / std::sqrt(static_cast<double>(row.size())));
  }
  return out;
}

// Random indices, levels and norms, with the values that they stand for worked out here.
struct CodedMatrix {
  Matrix matrix;
  Codebook codebook;
  std::vector<Floats> values;  // Each row has its padding.

  CodedMatrix(std::mt19937& random, std::size_t rows, std::size_t cols, std::uint32_t bits)
      : matrix(rows, cols, codebook_encoding(bits)), codebook(sample(random, 1U << bits)) {
    std::vector<std::uint8_t> indices(round_up(cols, kCodeGroup));
    std::vector<std::uint8_t> words(indices.size() * bits / 8);
    for (std::size_t row = 0; row < rows; ++row) {
      for (auto& index : indices) index = random() % (1U << bits);
      std::vector<std::uint16_t> norms;
      Floats& own = values.emplace_back();
      for (std::size_t start = 0; start < cols; start += kCodeGroup) {
        const std::size_t fraction = random() % 1024;
        norms.push_back(0x3C00 + fraction);
        Floats group(kCodeGroup, 1 + static_cast<float>(fraction) / 1024);
        for (std::size_t i = 0; i < kCodeGroup; ++i)
          group[i] *= codebook.levels[indices[start + i]];
        for (const float value : slow_hadamard(group)) own.push_back(value);
      }
      pack_indices(indices, bits, words.data());
      matrix.set_block_row(row, words.data(), norms.data());
    }
  }

  [[nodiscard]] Floats times(std::span<const float> rows) const {
    CodebookInput input;
    input.reset(rows.size() / matrix.cols(), matrix.cols());
    for (std::size_t i = 0; i < input.rows(); ++i) input.set_row(i, &rows[i * matrix.cols()]);
    Floats out(input.rows() * stride(), NAN);
    for (std::size_t panel = 0; panel < matrix.panels(); ++panel) {
      multiply_codebook_panel(input, matrix, codebook, panel, &out[panel * kPanel], stride());
    }
    return out;
  }

  [[nodiscard]] std::size_t stride() const { return matrix.panels() * kPanel; }
};

template <class Check>
void for_awkward_weights(Check check) {
  std::mt19937 random(7);
  for (const std::uint32_t bits : {1, 2, 3, 4}) {
    for (const auto& [rows, cols] : {std::pair(1, 128), {5, 24}, {8, 129}, {13, 300}, {17, 512}}) {
      check(random, CodedMatrix(random, rows, cols, bits));
    }
  }
}

}  // namespace

TEST_CASE("the Hadamard transform is the matrix's product, at every size") {
  std::mt19937 random(1);
  for (std::size_t size = 16; size <= 1024; size *= 2) {
    Floats row = sample(random, size);
    const Floats expected = slow_hadamard(row);
    hadamard(row);
    for (std::size_t i = 0; i < size; ++i) REQUIRE(std::abs(row[i] - expected[i]) < 1e-5);
  }
}

TEST_CASE("a codebook row reads back exactly, and writes nothing past its end") {
  for_awkward_weights([](std::mt19937& /*random*/, const CodedMatrix& weights) {
    const std::size_t cols = weights.matrix.cols();
    for (std::size_t row = 0; row < weights.matrix.rows(); ++row) {
      Floats read(cols + 1, NAN);
      read_codebook_row(weights.matrix, weights.codebook, row, read.data());
      REQUIRE(std::isnan(read[cols]));
      std::size_t wrong = 0;
      for (std::size_t i = 0; i < cols; ++i) {
        wrong += std::abs(read[i] - weights.values[row][i]) < 1e-4 ? 0 : 1;
      }
      REQUIRE(wrong == 0);
    }
  });
}

TEST_CASE("a codebook product is within rounding of the slow one") {
  for_awkward_weights([](std::mt19937& random, const CodedMatrix& weights) {
    const std::size_t cols = weights.matrix.cols();
    for (const Spread spread : kSpreads) {
      const Floats input = sample(random, 2 * cols, spread);
      const Floats out = weights.times(input);
      for (std::size_t i = 0; i < 2 * weights.matrix.rows(); ++i) {
        const float* row = &input[i % 2 * cols];
        const Floats& own = weights.values[i / 2];
        const double error =
            out[i % 2 * weights.stride() + i / 2] - slow_dot(row, own.data(), cols);
        REQUIRE(std::abs(error) <= 0.005 * length(row, cols) * length(own.data(), own.size()));
      }
    }
  });
}

TEST_CASE("a codebook product has the same bits in any batch and with either loop") {
  const DotLoop usual = dot_loop();
  for_awkward_weights([&](std::mt19937& random, const CodedMatrix& weights) {
    const std::size_t cols = weights.matrix.cols();
    const Floats input = sample(random, 7 * cols, Spread::outlier);
    Floats one_by_one;
    for (std::size_t at = 0; at < input.size(); at += cols) {
      for (const float value : weights.times({&input[at], cols})) one_by_one.push_back(value);
    }
    for (const DotLoop loop : {DotLoop::sums_16_bit, usual}) {
      set_dot_loop(loop);
      for (std::size_t rows = 1; rows <= 7; ++rows) {
        const Floats batch = weights.times({input.data(), rows * cols});
        REQUIRE(std::equal(batch.begin(), batch.end(), one_by_one.begin()));
      }
    }
  });
}

TEST_CASE("a weighted sum of rows covers every width, and may replace one of them") {
  std::mt19937 random(2);
  for (const std::size_t width : {4, 28, 32, 100}) {
    Floats rows = sample(random, 3 * width);
    const Floats weights = sample(random, 6);
    const Floats before = rows;
    weighted_sum({rows.data(), 3, weights.data(), 2}, {&rows[width], width});
    for (std::size_t i = 0; i < width; ++i) {
      const float expected = weights[0] * before[i] + weights[2] * before[width + i] +
                             weights[4] * before[2 * width + i];
      REQUIRE(std::abs(rows[width + i] - expected) < 1e-5);
    }
  }
}
