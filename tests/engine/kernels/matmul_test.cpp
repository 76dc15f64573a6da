#include "kernels/matmul.h"

#include <doctest/doctest.h>

#include <algorithm>
#include <bit>

#include "kernels/rotation.h"
#include "samples.h"

using namespace offhand::kernels;

namespace {

// A matrix of random codes, with the values that they stand for worked out here.
struct Weights {
  Matrix matrix;
  std::vector<float> values;

  // Codes are up to `reach` from the middle, or always that far with `at_edges`.
  Weights(std::mt19937& random, std::size_t rows, std::size_t cols, Encoding encoding, int reach,
          bool at_edges = false)
      : matrix(rows, cols, encoding), values(sample(random, rows * cols)) {
    for (std::size_t row = 0; row < rows; ++row) {
      float* out = &values[row * cols];
      if (encoding.is_float()) {
        matrix.set_float_row(row, out);
        continue;
      }
      const int zero = encoding.zero_code();
      std::vector<std::uint8_t> codes(cols);
      for (auto& code : codes) {
        const int step = static_cast<int>(random() % (2 * reach + 1)) - reach;
        code = std::clamp(zero + (at_edges ? (step < 0 ? -reach : reach) : step), 0, 2 * zero - 1);
      }
      if (encoding.block == 0) {
        const float scale = 0.01F * static_cast<float>(row + 1);
        matrix.set_rotated_row(row, codes.data(), scale);
        for (std::size_t i = 0; i < cols; ++i) out[i] = static_cast<float>(codes[i] - zero) * scale;
        unrotate({out, cols}, encoding.rotation);
        continue;
      }
      std::vector<BlockScale> pairs;
      for (std::size_t i = 0; i < cols; ++i) {
        const float scale = 0.25F * static_cast<float>(1 + (row + i / kBlock) % 3);
        const float offset = scale * static_cast<float>(zero);
        out[i] = static_cast<float>(codes[i]) * scale - offset;
        if (i % kBlock != 0) continue;
        pairs.push_back(std::bit_cast<BlockScale>(scale) | std::bit_cast<BlockScale>(offset) >> 16);
      }
      matrix.set_block_row(row, codes.data(), pairs.data());
    }
  }
};

// Each output row has one more column, which must stay untouched.
std::vector<float> product(const Matrix& matrix, std::vector<float> input,
                           const float* bias = nullptr, bool add = false) {
  const std::size_t rows = input.size() / matrix.cols();
  Activations activations;
  activations.reset(rows, matrix.cols(), matrix.encoding());
  for (std::size_t row = 0; row < rows; ++row) {
    activations.set_row(row, {&input[row * matrix.cols()], matrix.cols()});
  }
  std::vector<float> out(rows * (matrix.rows() + 1), 7.0F);
  const Product job{&matrix, bias, out.data(), matrix.rows() + 1, add};
  multiply(activations, job, matrix.panels() / 2, matrix.panels());
  multiply(activations, job, 0, matrix.panels() / 2);
  return out;
}

void check_product(const Weights& weights, const std::vector<float>& input, bool aligned = false) {
  const std::size_t cols = weights.matrix.cols();
  const std::size_t outputs = weights.matrix.rows();
  const std::vector<float> out = product(weights.matrix, input);
  // Eight-bit inputs are about 1% off. Unless the input is aligned with the weights, those errors
  // are independent and shrink with the row's length, while float rounding grows with it.
  const double root = std::sqrt(cols);
  const double quantized = aligned ? 0.015 : 0.05 / root;
  const double precision = weights.matrix.encoding().is_float() ? 2e-7 * root : quantized;
  double worst = 0;
  for (std::size_t row = 0; row < input.size() / cols; ++row) {
    REQUIRE(out[row * (outputs + 1) + outputs] == 7.0F);
    for (std::size_t j = 0; j < outputs; ++j) {
      const float* x = &input[row * cols];
      const float* w = &weights.values[j * cols];
      const double miss = std::abs(out[row * (outputs + 1) + j] - slow_dot(x, w, cols));
      REQUIRE(std::isfinite(miss));
      worst = std::max(worst, miss / (length(x, cols) * length(w, cols) + 1e-300));
    }
  }
  CHECK(worst <= precision);
}

// A group of 32 codes that are all 25 from the middle is just inside the norm bound.
int widest_reach(Encoding encoding) {
  return encoding.block == 0 ? 25 : 64;
}

std::vector<Encoding> encodings(std::uint32_t cols) {
  return {{}, {7, 0, cols}, {7, 0, 64}, {5, 0, cols}, {7, 32, 0}, {4, 32, 0}};
}

}  // namespace

TEST_CASE("one large value in a row of 41 spans leaves the others their precision") {
  std::mt19937 random(1);
  constexpr std::uint32_t kCols = 41 * kSpan;
  std::vector<float> input = sample(random, std::size_t{4} * kCols);
  for (std::size_t row = 0; row < 4; ++row) input[row * kCols + 700 * row] = 150;
  check_product(Weights(random, 16, kCols, {7, 0, kCols}, 25), input);
}

TEST_CASE("every encoding matches the scalar reference over awkward shapes") {
  std::mt19937 random(1);
  for (const std::uint32_t cols : {64, 192, 576}) {
    for (const Encoding encoding : encodings(cols)) {
      for (const std::size_t outputs : {1, 7, 8, 9, 27}) {
        const Weights weights(random, outputs, cols, encoding, 20);
        for (const std::size_t rows : {1, 2, 3, 4, 5, 11}) {
          CAPTURE(cols);
          CAPTURE(encoding.bits);
          CAPTURE(encoding.block);
          CAPTURE(outputs);
          CAPTURE(rows);
          check_product(weights, sample(random, rows * cols));
        }
      }
    }
  }
}

TEST_CASE("float rows may have any length") {
  std::mt19937 random(2);
  for (const std::size_t cols : {1, 3, 13}) {
    check_product(Weights(random, 9, cols, {}, 0), sample(random, 5 * cols));
  }
}

TEST_CASE("extreme inputs and codes neither saturate nor overflow") {
  std::mt19937 random(3);
  for (const Encoding encoding : encodings(2048)) {
    for (const int reach : {1, widest_reach(encoding)}) {
      const Weights weights(random, 9, 2048, encoding, reach, true);
      for (const Spread spread : kSpreads) {
        CAPTURE(encoding.bits);
        CAPTURE(encoding.block);
        CAPTURE(reach);
        CAPTURE(spread);
        check_product(weights, sample(random, 5 * 2048, spread));
      }
      // Inputs equal to the weights give the largest sums that the norm bounds allow.
      check_product(weights, weights.values, true);
    }
  }
}

TEST_CASE("both dot loops give the same bits, with codes at the norm bound") {
  std::mt19937 random(4);
  const DotLoop usual = dot_loop();
  // tests/arm reads this.
  MESSAGE("This CPU's loop sums in ", usual == DotLoop::sums_16_bit ? 16 : 32, " bits");
  for (const Encoding encoding : encodings(768)) {
    const Weights weights(random, 16, 768, encoding, widest_reach(encoding), true);
    set_dot_loop(DotLoop::sums_16_bit);
    const std::vector<float> narrow = product(weights.matrix, weights.values);
    set_dot_loop(DotLoop::sums_32_bit);
    CHECK(narrow == product(weights.matrix, weights.values));
  }
  set_dot_loop(usual);
}

TEST_CASE("the norm bound is checked for each group") {
  std::vector<std::uint8_t> codes(128, 64 + 25);
  CHECK(keeps_norm_bound(codes, 64));
  codes[127] = 0;
  CHECK_FALSE(keeps_norm_bound(codes, 64));
}

TEST_CASE("a row's result does not depend on the rows beside it, however they are cut into tiles") {
  std::mt19937 random(5);
  const DotLoop usual = dot_loop();
  for (const DotLoop loop : {DotLoop::sums_16_bit, DotLoop::sums_32_bit}) {
    set_dot_loop(loop);
    for (const Encoding encoding : encodings(128)) {
      const Weights weights(random, 11, 128, encoding, 20);
      std::vector<float> input;
      std::vector<float> apart;
      for (std::size_t rows = 1; rows <= 25; ++rows) {
        const std::vector<float> row = sample(random, 128, Spread::outlier);
        const std::vector<float> alone = product(weights.matrix, row);
        input.insert(input.end(), row.begin(), row.end());
        apart.insert(apart.end(), alone.begin(), alone.end());
        CAPTURE(rows);
        CHECK(product(weights.matrix, input) == apart);
      }
    }
  }
  set_dot_loop(usual);
}

TEST_CASE("weights that make several strips give each output its own row and bias") {
  std::mt19937 random(7);
  constexpr std::size_t kOutputs = 203;
  for (const Encoding encoding : {Encoding{}, {7, 0, 1024}, {7, 32, 0}}) {
    const Weights weights(random, kOutputs, 1024, encoding, 20);
    const std::vector<float> input = sample(random, std::size_t{7} * 1024);
    check_product(weights, input);
    const std::vector<float> bias = sample(random, kOutputs);
    std::vector<float> expected = product(weights.matrix, input);
    for (std::size_t i = 0; i < expected.size(); ++i) {
      const std::size_t output = i % (kOutputs + 1);
      if (output < kOutputs) expected[i] = expected[i] + bias[output] + 7.0F;
    }
    CHECK(product(weights.matrix, input, bias.data(), true) == expected);
  }
}

TEST_CASE("a product can take a bias and add to its output") {
  std::mt19937 random(6);
  const Weights weights(random, 11, 64, {7, 0, 64}, 20);
  const std::vector<float> input = sample(random, 64);
  const std::vector<float> bias = sample(random, 11);
  const std::vector<float> plain = product(weights.matrix, input);
  const std::vector<float> added = product(weights.matrix, input, bias.data(), true);
  for (std::size_t j = 0; j < 11; ++j) CHECK(added[j] == 7.0F + (plain[j] + bias[j]));
}

TEST_CASE("a row reads back as the values that it stands for") {
  std::mt19937 random(7);
  for (const Encoding encoding : encodings(192)) {
    const Weights weights(random, 11, 192, encoding, 64);
    std::vector<float> row(192);
    weights.matrix.read_row(10, row);
    CHECK(std::equal(row.begin(), row.end(), &weights.values[10 * 192]));
  }
}
