#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/json.h"
#include "grammar/grammar.h"
#include "grammar/shapes.h"

namespace offhand::grammar {

// A schema as a formula whose leaves are shapes, with its spellings and references resolved.
struct Rule {
  enum class Op : std::uint8_t {
    all,
    any,
    one,
    merged,     // Like `all`, but made while compiling.
    key_names,  // Every key of an object satisfies the one part.
    leaf,
  };
  Op op = Op::all;
  std::vector<Demand> parts{};
  Shapes shapes{};
  std::optional<Term> string_cover{};  // Set if the leaf's strings are only a safe subset.
  std::string keyword{}, pointer{};    // For errors.
};

class Rules {
 public:
  explicit Rules(OtherKeys other_keys) : other_keys(other_keys) { add({}); }

  Demand add(Rule rule);
  Rule& operator[](Demand demand) { return rules_[demand / 2]; }
  // A demand for both. Equal sets share one, so recursive schemas need finitely many.
  Demand both(Demand a, Demand b);

  std::uint32_t name(const std::string& text);
  std::vector<std::u32string> names;
  const OtherKeys other_keys;

 private:
  std::deque<Rule> rules_;
  std::map<std::string, std::uint32_t> name_ids_, merged_;
};

constexpr Demand negated(Demand demand) {
  return demand ^ 1;
}

// Reads the schema and all that it refers to, and returns its demand. Throws an Error.
Task<Demand> read_schema(const Json& schema, std::string_view pointer, Terms& terms, Rules& rules);

}  // namespace offhand::grammar
