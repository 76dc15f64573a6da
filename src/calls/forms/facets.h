#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/json.h"
#include "grammar/references.h"

namespace offhand::forms {

// Every subschema that speaks of one place in a document, outermost first, whether through `$ref`,
// `allOf`, `anyOf` or `oneOf`. They give the wording. What is valid there is the grammar's
// business.
class Facets {
 public:
  // `references` is of the same schema, which has been compiled.
  Facets(const Json& root, const grammar::References& references);

  Facets member(std::string_view key) const;
  Facets items() const;

  // The first value of a keyword, or null.
  const Json* find(std::string_view keyword) const;
  std::string text(std::string_view keyword) const;
  bool names_type(std::string_view type) const;

  struct Facet {
    const Json* schema;
    std::string pointer;
  };
  const std::vector<Facet>& all() const { return facets_; }

 private:
  explicit Facets(const grammar::References* references) : references_(references) {}

  // Adds the schema under a keyword, or each one of a list of them.
  void add_under(const Facet& parent, std::string_view keyword);
  void add(const Json& schema, std::string pointer);
  void follow_links();

  const grammar::References* references_;
  std::vector<Facet> facets_;
};

}  // namespace offhand::forms
