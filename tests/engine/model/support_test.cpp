#include <doctest/doctest.h>

#include <optional>

#include "model/job.h"
#include "model/vector_cache.h"

using namespace offhand::model;

TEST_CASE("a full cache drops what was used least recently") {
  const std::vector<float> kilobyte(256, 1.0F);
  VectorCache cache(2500);
  cache.add("a", kilobyte);
  cache.add("b", kilobyte);
  REQUIRE(cache.find("a") != nullptr);
  cache.add("c", kilobyte);
  CHECK(cache.find("b") == nullptr);
  CHECK(*cache.find("a") == kilobyte);
  CHECK(*cache.find("c") == kilobyte);
}

TEST_CASE("an entry larger than the whole cache is not kept") {
  VectorCache cache(100);
  cache.add("a", std::vector<float>(256));
  CHECK(cache.find("a") == nullptr);
}

TEST_CASE("turns go in order, past a job that gave up") {
  Turns turns;
  std::optional<Turns::Ticket> first(std::in_place, turns);
  std::optional<Turns::Ticket> second(std::in_place, turns);
  const Turns::Ticket third(turns);
  CHECK(first->is_up());
  second.reset();
  CHECK_FALSE(third.is_up());
  first.reset();
  CHECK(third.is_up());
}
