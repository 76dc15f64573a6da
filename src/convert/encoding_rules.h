#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "weights/element_type.h"
#include "weights/tensor.h"

namespace offhand::convert {

// A recipe's `encodings`: a list of {match?, bits, block?}, in which the first match wins.
class EncodingRules {
 public:
  explicit EncodingRules(const Json& rules);

  // A matrix that no rule matches keeps its 4-bit blocks if it has them, and else is rotated 7-bit.
  [[nodiscard]] weights::Encoding choose(std::string_view name, std::size_t cols,
                                         const weights::ElementType& source) const;

 private:
  struct Rule {
    std::string match;  // Any part of a tensor's name.
    std::uint32_t bits;
    bool block;
  };

  std::vector<Rule> rules_;
};

}  // namespace offhand::convert
