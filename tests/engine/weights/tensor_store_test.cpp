#include "weights/tensor_store.h"

#include <doctest/doctest.h>

#include <cmath>
#include <random>

#include "base/error.h"
#include "convert/quantize.h"

using namespace offhand;
using namespace offhand::weights;

namespace {

std::string encode(const TensorInfo& tensor, std::vector<float> values) {
  std::vector<std::uint8_t> bytes(tensor.pack_bytes());
  for (std::size_t row = 0; row < tensor.rows; ++row) {
    convert::encode_row(tensor, std::span(values).subspan(row * tensor.cols, tensor.cols),
                        std::span(bytes).subspan(row * tensor.row_bytes(), tensor.row_bytes()));
  }
  return {bytes.begin(), bytes.end()};
}

}  // namespace

TEST_CASE("a tensor comes back from a pack, fed in odd chunks, within its bits' error") {
  std::mt19937 random(1);
  std::normal_distribution<float> normal;
  std::vector<float> values(9 * 192);
  for (float& value : values) value = normal(random);

  for (const std::uint32_t bits : {2, 3, 4, 5, 6, 7, 32}) {
    for (const bool block : {false, true}) {
      const TensorInfo tensor{"t", 9, 192, choose_encoding(192, bits, block)};
      const std::string bytes = encode(tensor, values) + "rest";
      TensorStore store({TensorInfo::from_json(tensor.to_json())});
      std::string left;
      for (std::size_t at = 0; at < bytes.size(); at += 37)
        left += store.fill(std::string_view(bytes).substr(at, 37));
      REQUIRE(store.is_full());
      CHECK(left == "rest");

      const kernels::Matrix& matrix = store.matrix("t", 9, 192);
      double squares = 0;
      std::vector<float> row(192);
      for (std::size_t i = 0; i < values.size(); ++i) {
        if (i % 192 == 0) matrix.read_row(i / 192, row);
        squares += std::pow(row[i % 192] - values[i], 2);
      }
      CAPTURE(bits);
      CAPTURE(block);
      CHECK(std::sqrt(squares / static_cast<double>(values.size())) <= 2.2 / std::exp2(bits));
    }
  }
}

TEST_CASE("a row gets a costly rotation only if the cheap one would be narrow") {
  CHECK(choose_encoding(2624, 7, false).rotation == 2624);
  CHECK(choose_encoding(4864, 7, false).rotation == 256);
  CHECK(choose_encoding(2752, 7, false).rotation == 64);
}

TEST_CASE("codes past the norm bound are refused, since their sums could overflow") {
  const TensorInfo tensor{"t", 2, 64, choose_encoding(64, 7, false)};
  CHECK_THROWS_WITH_AS(TensorStore({tensor}).fill(std::string(tensor.pack_bytes(), '\0')),
                       doctest::Contains("damaged"), Error);
}

TEST_CASE("a missing or misshapen tensor is named") {
  const TensorInfo tensor{"t", 2, 3, {}};
  TensorStore store({tensor});
  store.fill(encode(tensor, {1, 2, 3, 4, 5, 6}));
  CHECK_THROWS_WITH_AS((void)store.matrix("u", 2, 3), doctest::Contains("lacks the tensor u"),
                       Error);
  CHECK_THROWS_WITH_AS((void)store.matrix("t", 3, 2), doctest::Contains("2 by 3"), Error);
  CHECK_THROWS_WITH_AS((void)store.vector("t", 6), doctest::Contains("6 floats"), Error);
  CHECK_THROWS_WITH_AS(encode(tensor, {1, 2, 3, 4, 5, NAN}), doctest::Contains("not finite"),
                       Error);
}
