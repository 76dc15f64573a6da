#pragma once

#include <doctest/doctest.h>

#include <initializer_list>
#include <optional>
#include <string>

#include "tests/engine/grammar/support.h"

namespace offhand::grammar::testing {

using Texts = std::initializer_list<const char*>;

inline Grammar schema(std::string_view json) {
  return compile_schema(parse_json(json)).finish();
}

inline void expect(const Grammar& grammar, Texts valid, Texts invalid) {
  for (const std::string text : valid) CHECK_MESSAGE(accepts(grammar, text), "refused ", text);
  for (const std::string text : invalid) CHECK_MESSAGE(!accepts(grammar, text), "took ", text);
}

// "reason at pointer" of the Error that `work` throws.
template <typename Work>
std::string refusal(const Work& work) {
  try {
    work();
  } catch (const Error& error) {
    return error.reason + " at " + error.fields.at(0).pointer;
  }
  return "no error";
}

inline std::string refusal_of(const std::string& json) {
  return refusal([&] { Matcher(schema(json), byte_vocabulary(), within(1'000'000)); });
}

// `count` copies of `pattern`, with commas between and each one's number in place of its `%`.
inline std::string numbered(std::string_view pattern, int count) {
  std::string list;
  for (int i = 0; i < count; ++i) {
    if (i > 0) list += ',';
    for (const char character : pattern) {
      list += character == '%' ? std::to_string(i) : std::string(1, character);
    }
  }
  return list;
}

}  // namespace offhand::grammar::testing
