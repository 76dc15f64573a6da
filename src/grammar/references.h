#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "base/json.h"

namespace offhand::grammar {

// Resolves `$ref` within one schema document, by pointer, `$id` and `$anchor`.
class References {
 public:
  struct Place {
    const Json* schema;
    std::string pointer;  // From the document's root.
    std::uint32_t base;   // The place whose URI its references start from.
    std::string uri{};
  };

  explicit References(const Json& root);

  // The object, array or boolean at a pointer from the root, or null.
  const Json* at(const std::string& pointer) const;
  // Throws a Refusal.
  const Place& resolve(const std::string& from_pointer, const std::string& reference) const;

 private:
  enum class Role : std::uint8_t { schema, schemas_by_name, data };
  void index(const Json& value, const std::string& pointer, std::uint32_t base, Role role);
  void identify(std::uint32_t place);
  const Place* find(std::uint32_t base, const std::string& reference) const;

  bool reads_old_ids_;
  std::vector<Place> places_;
  std::map<std::string, std::uint32_t> by_pointer_, by_uri_;
};

}  // namespace offhand::grammar
