#pragma once

#include <cstddef>
#include <nlohmann/json.hpp>
#include <string>
#include <string_view>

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
// search, so code that looks up many keys of a large object builds its own index.
using Json = nlohmann::ordered_json;

inline constexpr std::size_t kMaxJsonDepth = 128;

// Parses in linear time. Throws `invalid_request` on bad syntax, a repeated key or deep nesting.
Json parse_json(std::string_view text);

// The same for a model's own files, whose faults are `model_unavailable` and name the file.
Json parse_model_json(std::string_view text, std::string_view file);

// Adds a key that the caller knows to be new, without searching for it.
Json& append_member(Json& object, std::string key, Json value);

// `pointer` with one more step, escaped as RFC 6901 asks.
std::string child_pointer(std::string_view pointer, std::string_view key);

}  // namespace offhand
