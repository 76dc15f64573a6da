#include "decide/shortlist.h"

#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>

#include "kernels/vector_ops.h"

using namespace offhand;
using decide::Shortlist;

TEST_CASE("a shortlist keeps the best options in their order, and the earlier of a tie") {
  arch::Floats logits(30);
  logits[29] = 2;
  logits[17] = 1;
  logits[0] = -1;
  CHECK(Shortlist(logits).kept() == std::vector<std::size_t>{1, 2, 3, 4, 5, 6, 7, 8, 17, 29});
  CHECK(Shortlist({3, 1, 2}).kept() == std::vector<std::size_t>{0, 1, 2});
}

TEST_CASE("judging a shortlist moves probability only among its options") {
  arch::Floats logits(25);
  for (std::size_t i = 0; i < logits.size(); ++i) logits[i] = 0.2F * static_cast<float>(i);
  const Shortlist shortlist(logits);
  arch::Floats judged(Shortlist::kLength, -50);
  judged[0] = -47;

  const arch::Floats merged = shortlist.merge(judged);
  const std::size_t first = shortlist.kept()[0];
  CHECK(std::ranges::max_element(merged) - merged.begin() == first);
  CHECK(merged[first] - merged.back() == doctest::Approx(3));
  CHECK(std::equal(logits.begin(), logits.begin() + first, merged.begin()));
  CHECK(kernels::log_sum_exp(merged) == doctest::Approx(kernels::log_sum_exp(logits)));
}
