#include "grammar/references.h"

#include <algorithm>

#include "grammar/bounds.h"
#include "grammar/spelling.h"

namespace offhand::grammar {
namespace {

constexpr std::size_t kAbsent = std::string::npos;

const std::string* string_member(const Json& object, std::string_view key) {
  const Json* value = find_member(object, key);
  return value != nullptr ? value->get_ptr<const std::string*>() : nullptr;
}

bool is_place(const Json& value) {
  return value.is_structured() || value.is_boolean();
}

std::string without_dot_segments(std::string uri) {
  for (std::size_t at = uri.find("/./"); at != kAbsent; at = uri.find("/./")) uri.erase(at, 2);
  for (std::size_t at = uri.find("/../"); at != kAbsent; at = uri.find("/../")) {
    const std::size_t parent = at == 0 ? 0 : std::min(uri.rfind('/', at - 1), at);
    uri.erase(parent, at + 3 - parent);
  }
  return uri;
}

// RFC 3986, section 5.2, for references without a fragment.
std::string absolute(const std::string& base, const std::string& reference) {
  check_limit(base.size() + reference.size(), kMaxPointerBytes, "bytes in a URI");
  if (reference.empty()) return base;
  if (reference.find(':') < reference.find('/')) return reference;
  if (reference.starts_with("//")) return base.substr(0, base.find(':') + 1) + reference;
  const std::size_t authority = base.find("//");
  const std::size_t path = authority == kAbsent ? 0 : base.find('/', authority + 2);
  if (reference[0] == '/') return without_dot_segments(base.substr(0, path) + reference);
  const std::string folder = path == kAbsent ? base + '/' : base.substr(0, base.rfind('/') + 1);
  return without_dot_segments(folder + reference);
}

std::string fragment_of(const std::string& uri) {
  std::string fragment;
  for (std::size_t at = std::min(uri.find('#'), uri.size()) + 1; at < uri.size(); ++at) {
    if (uri[at] == '%' && hex_value(uri[at + 1]) >= 0 && hex_value(uri[at + 2]) >= 0) {
      fragment += static_cast<char>(hex_value(uri[at + 1]) * 16 + hex_value(uri[at + 2]));
      at += 2;
    } else {
      fragment += uri[at];
    }
  }
  return fragment;
}

}  // namespace

References::References(const Json& root) {
  const std::string* dialect = string_member(root, "$schema");
  reads_old_ids_ = dialect == nullptr || dialect->find("/draft/20") == kAbsent;
  index(root, "", 0, Role::schema);
}

void References::index(const Json& value, const std::string& pointer, std::uint32_t base,
                       Role role) {
  if (!is_place(value)) return;
  check_limit(pointer.size(), kMaxPointerBytes, "bytes in a path through the schema");
  check_limit(places_.size(), 5 * kMaxSubschemas, "objects and arrays");
  const auto place = static_cast<std::uint32_t>(places_.size());
  places_.push_back({&value, pointer, base});
  by_pointer_[pointer] = place;
  if (role == Role::schema) identify(place);
  base = places_[place].base;

  if (value.is_array()) {
    for (std::size_t i = 0; i < value.size(); ++i) {
      if (is_place(value[i])) index(value[i], pointer + '/' + std::to_string(i), base, role);
    }
  }
  if (!value.is_object()) return;
  for (const auto& [key, child] : value.get_ref<const Json::object_t&>()) {
    Role inner = role == Role::data ? Role::data : Role::schema;
    if (role == Role::schema) {
      for (const char* holder : {"enum", "const", "default", "examples", "example"}) {
        if (key == holder) inner = Role::data;
      }
      for (const char* holder : {"properties", "patternProperties", "$defs", "definitions",
                                 "dependencies", "dependentSchemas"}) {
        if (key == holder) inner = Role::schemas_by_name;
      }
    }
    index(child, child_pointer(pointer, key), base, inner);
  }
}

void References::identify(std::uint32_t index) {
  Place& place = places_[index];
  const auto record = [&](const std::string& uri) { by_uri_.try_emplace(uri, index); };
  const std::string* id = string_member(*place.schema, "$id");
  if (id == nullptr && reads_old_ids_) id = string_member(*place.schema, "id");
  if (id != nullptr && !id->empty() && !id->starts_with('#')) {
    place.uri = absolute(places_[place.base].uri, id->substr(0, id->find('#')));
    place.base = index;
  }
  const std::string& uri = places_[place.base].uri;
  if (place.base == index) record(uri);
  if (id != nullptr) record(uri + '#' + fragment_of(*id));
  for (const char* keyword : {"$anchor", "$dynamicAnchor"}) {
    if (const std::string* anchor = string_member(*place.schema, keyword)) {
      record(uri + '#' + *anchor);
    }
  }
}

const References::Place* References::find(std::uint32_t base, const std::string& reference) const {
  const std::string address = reference.substr(0, reference.find('#'));
  const std::string uri = absolute(places_[base].uri, address);
  const std::string fragment = fragment_of(reference);
  const bool is_anchor = !fragment.empty() && fragment[0] != '/';
  if (is_anchor || !address.empty()) {
    const auto found = by_uri_.find(is_anchor ? uri + '#' + fragment : uri);
    if (found == by_uri_.end()) return nullptr;
    base = found->second;
  }
  const auto found = by_pointer_.find(places_[base].pointer + (is_anchor ? "" : fragment));
  return found == by_pointer_.end() ? nullptr : &places_[found->second];
}

const Json* References::at(const std::string& pointer) const {
  const auto found = by_pointer_.find(pointer);
  return found == by_pointer_.end() ? nullptr : places_[found->second].schema;
}

const References::Place& References::resolve(const std::string& from_pointer,
                                             const std::string& reference) const {
  const Place* target = find(places_[by_pointer_.at(from_pointer)].base, reference);
  // Generators of draft-04 gave every subschema an id, yet wrote pointers from the root.
  if (target == nullptr) target = find(0, reference);
  if (target != nullptr) return *target;
  if (reference.starts_with('#')) malformed("there is no schema at " + reference);
  unsupported(reference + " is outside this schema and is never fetched, so copy it into $defs");
}

}  // namespace offhand::grammar
