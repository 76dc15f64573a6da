#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "grammar/program.h"
#include "grammar/shortest.h"

namespace offhand::grammar {

// The length in characters of each value's shortest spelling in a request's alphabet. It is
// kUnbounded for a value that cannot be written, which is then never offered.
class Costs {
 public:
  Costs(const Program& program, Terms& terms, const Alphabet& alphabet, ShortestTexts& shortest);

  std::uint32_t of(Demand value) const { return values_[value]; }
  std::uint32_t of(const ArrayShape& array) const;
  std::uint32_t of(const ObjectShape& object) const;
  std::uint32_t of(const Property& property) const;
  std::uint32_t of(const KeyClass& others) const;
  std::uint32_t of_text(Term term) const;
  std::uint32_t of_string(Term term) const;

  struct Rest {
    std::uint32_t cost;
    // The next member: a property, or past them a key class. kUnbounded if the object closes.
    std::uint32_t member;
  };
  // The cheapest way to finish an object of `count` members that has passed `index` properties.
  Rest rest_of(const ObjectShape& object, std::uint32_t index, std::uint32_t count) const;

 private:
  // Of an object's required properties from one index on.
  struct Required {
    Rest rest{0, kUnbounded};
    std::uint32_t count = 0;
  };

  std::uint32_t cheapest(const Shapes& shapes) const;
  const std::vector<Required>& required_of(const ObjectShape& object) const;

  Terms& terms_;
  ShortestTexts& shortest_;
  std::uint32_t quotes_, brackets_, braces_;
  std::vector<std::uint32_t> names_, values_;
  mutable std::map<const ObjectShape*, std::vector<Required>> required_;
};

}  // namespace offhand::grammar
