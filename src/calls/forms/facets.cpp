#include "calls/forms/facets.h"

#include <utility>

namespace offhand::forms {
namespace {

constexpr std::size_t kMaxFacets = 1024;

bool is_text(const Json& value, std::string_view text) {
  return value.is_string() && value.get_ref<const std::string&>() == text;
}

}  // namespace

Facets::Facets(const Json& root, const grammar::References& references) : Facets(&references) {
  add(root, "");
  follow_links();
}

Facets Facets::member(std::string_view key) const {
  Facets inner(references_);
  for (const auto& [schema, pointer] : facets_) {
    std::string own = child_pointer(pointer + "/properties", key);
    if (const Json* found = references_->at(own)) inner.add(*found, std::move(own));
  }
  inner.follow_links();
  return inner;
}

Facets Facets::items() const {
  Facets inner(references_);
  for (const Facet& facet : facets_) {
    inner.add_under(facet, "prefixItems");
    inner.add_under(facet, "items");
  }
  inner.follow_links();
  return inner;
}

const Json* Facets::find(std::string_view keyword) const {
  for (const Facet& facet : facets_) {
    if (const Json* value = find_member(*facet.schema, keyword)) return value;
  }
  return nullptr;
}

std::string Facets::text(std::string_view keyword) const {
  const Json* value = find(keyword);
  return value != nullptr && value->is_string() ? value->get_ref<const std::string&>() : "";
}

bool Facets::names_type(std::string_view type) const {
  for (const Facet& facet : facets_) {
    const Json* types = find_member(*facet.schema, "type");
    if (types == nullptr) continue;
    for (const Json& name : *types) {
      if (is_text(name, type)) return true;
    }
  }
  return false;
}

void Facets::add_under(const Facet& parent, std::string_view keyword) {
  const Json* value = find_member(*parent.schema, keyword);
  if (value == nullptr) return;
  const std::string pointer = child_pointer(parent.pointer, keyword);
  if (!value->is_array()) return add(*value, pointer);
  for (std::size_t i = 0; i < value->size(); ++i) {
    add((*value)[i], child_pointer(pointer, std::to_string(i)));
  }
}

void Facets::add(const Json& schema, std::string pointer) {
  if (!schema.is_object() || facets_.size() == kMaxFacets) return;
  for (const Facet& facet : facets_) {
    if (facet.schema == &schema) return;
  }
  facets_.push_back({&schema, std::move(pointer)});
}

void Facets::follow_links() {
  for (std::size_t next = 0; next < facets_.size(); ++next) {
    const Facet facet = facets_[next];
    if (const Json* link = find_member(*facet.schema, "$ref");
        link != nullptr && link->is_string()) {
      const auto& target = references_->resolve(facet.pointer, link->get_ref<const std::string&>());
      add(*target.schema, target.pointer);
    }
    for (const char* keyword : {"allOf", "anyOf", "oneOf"}) add_under(facet, keyword);
    if (find_member(*facet.schema, "if") == nullptr) continue;
    for (const char* keyword : {"then", "else"}) add_under(facet, keyword);
  }
}

}  // namespace offhand::forms
