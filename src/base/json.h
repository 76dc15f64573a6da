#pragma once

#include <cstddef>
#include <map>
#include <nlohmann/json.hpp>
#include <string>
#include <string_view>

#include "base/task.h"

// This replaces a private member, because no limit on depth can do its job. The library allocates a
// list to free any array or object that has members, however shallow, and it uses `std::allocator`
// for that, whatever the type's own. So while a `bad_alloc` unwinds, a value's destructor would
// throw a second one and end the program, where we owe the caller `out_of_memory` and a working
// engine. Ours allocates nothing. It recurses, which the parser's `kMaxJsonDepth` makes safe.
static_assert(NLOHMANN_JSON_VERSION_MAJOR == 3 && NLOHMANN_JSON_VERSION_MINOR <= 12,
              "Check that json_value::destroy still owns what json.cpp frees.");
template <>
void nlohmann::ordered_json::json_value::destroy(value_t t);

namespace offhand {

// Keeps keys in the order written, which prompts and schemas depend on. Finding a key is a linear
// search, so code that looks up many keys of a large object uses a `MemberIndex`.
using Json = nlohmann::ordered_json;

inline constexpr std::size_t kMaxJsonDepth = 128;

// Parses in linear time. Throws `invalid_request` on bad syntax, a repeated key or deep nesting.
Task<Json> read_json(std::string_view text);
// The same, at once.
Json parse_json(std::string_view text);

// The same for a model's own files, whose faults are `model_unavailable` and name the file.
Json parse_model_json(std::string_view text, std::string_view file);

// Adds a key that the caller knows to be new, without searching for it.
Json& append_member(Json& object, std::string key, Json value);

// Finds the members of objects, which must not change while it lives.
class MemberIndex {
 public:
  // Null if there is none, or if `object` is no object.
  const Json* find(const Json& object, std::string_view key);

 private:
  std::map<std::pair<const Json*, std::string_view>, const Json*> members_;  // Of large objects.
};

// A member of `object`, or null.
const Json* find_member(const Json& object, std::string_view key);

// Itself and all within it.
std::size_t count_values(const Json& value);

// As `dump`, whose set-up costs ten times as much as a number does.
std::string json_text(const Json& value);

// `pointer` with one more step, escaped as RFC 6901 asks.
std::string child_pointer(std::string_view pointer, std::string_view key);

}  // namespace offhand
