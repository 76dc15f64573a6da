#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

#include "base/json.h"

namespace offhand::grammar {

// A compiled constraint. It knows no vocabulary and never changes, so matchers may share it.
struct Program;
using Grammar = std::shared_ptr<const Program>;

// What becomes of other keys in an object that lists its properties and says nothing of others.
// They are valid, but a model that may write them makes some up.
enum class OtherKeys : std::uint8_t { allowed, left_out };

// Both throw `unsupported_schema` for what cannot be enforced and `invalid_request` for what is
// malformed. `pointer` is the place of the schema or regex in the request, for those errors.
Task<Grammar> compile_schema(const Json& schema, std::string_view pointer = "/schema",
                             OtherKeys other_keys = OtherKeys::allowed);

// The whole text must match `pattern`, which is in JavaScript's syntax, as with the `u` flag.
Grammar compile_regex(std::string_view pattern, std::string_view pointer = "/regex");

// Any well-formed UTF-8.
Grammar any_text();

}  // namespace offhand::grammar
