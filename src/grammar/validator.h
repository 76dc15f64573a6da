#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "base/json.h"
#include "grammar/grammar.h"
#include "grammar/program.h"

namespace offhand::grammar {

// A place in a document, as the values of a program that may stand there.
using Place = std::vector<Demand>;

// Judges finished values by a grammar, whatever the order of their keys. It builds the automata as
// it walks them, so it is quicker when it is kept.
class Validator {
 public:
  explicit Validator(Grammar grammar);

  static Place root() { return {0}; }
  Place member(const Place& object, std::string_view key);
  Place items(const Place& array) const;  // At any index.

  bool accepts(const Json& value, const Place& place = root());
  // For a grammar made from a regex.
  bool accepts_text(std::string_view text);

  const Shapes& shapes(Demand demand) const { return program_->values[demand]; }
  std::string key_of(const Property& property) const;
  // Null if the shape does not name the key.
  const Property* property(const ObjectShape& shape, std::string_view key);
  // Empty if the shape forbids the key.
  Place member(const ObjectShape& shape, std::string_view key);
  // A scalar of this type may stand there that is not one of a list.
  bool is_open(const Place& place, Shapes::Scalar type) const;

 private:
  bool matches(Term term, std::u32string_view text);
  bool fits(const Json& value, Demand demand);
  bool fits(const Json::array_t& items, const ArrayShape& shape);
  bool fits(const Json::object_t& members, const ObjectShape& shape);

  Grammar program_;
  Terms terms_;
  // Each shape's by key, from when it is first asked about.
  std::map<const ObjectShape*, std::map<std::string, const Property*, std::less<>>> properties_;
};

}  // namespace offhand::grammar
