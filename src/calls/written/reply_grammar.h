#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

#include "grammar/grammar.h"
#include "grammar/parts.h"

// What a model may write. It is looser than the schemas, since a model that must give a field makes
// one up: nothing is required, and keys come in any order. `forms::build_record` has the last word.
namespace offhand::written {

inline constexpr std::size_t kMaxCalls = 32;

struct ShownTool {
  std::string name;
  std::string description;
  Json parameters;
  std::string pointer;  // Of the schema, in the request.
};

// How calls are put in JSON.
struct CallLayout {
  std::string arguments_key = "arguments";
  std::size_t most_listed = 0;  // An array of up to this many calls, or with 0 one call alone.
  bool may_end_line = false;    // A line break may follow, since a token such as "}\n" holds both.
  std::string wrapping_key{};   // If given, the one argument, which is a value of the whole schema.
};

// `input_bytes` bounds free strings and lists, which are to be copied from the input.
Task<grammar::Grammar> calls_grammar(std::span<const ShownTool> tools, const CallLayout& layout,
                                     std::size_t input_bytes, std::string_view pointer);
Task<grammar::Grammar> record_grammar(const Json& schema, std::size_t input_bytes);

}  // namespace offhand::written
