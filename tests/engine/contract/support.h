#pragma once

#include <doctest/doctest.h>

#include <string>
#include <string_view>

#include "base/error.h"
#include "contract/request.h"

namespace offhand::contract {

template <class Action>
Error error_of(Action action) {
  try {
    action();
  } catch (const Error& error) {
    return error;
  }
  return {ErrorCode::ineligible, "accepted", ""};
}

// The pointers that `parse` complains of, separated by spaces. Empty for a valid request.
template <class Parse>
std::string bad_fields(Parse parse, std::string_view text) {
  const Error error = error_of([&] { parse(text).finish(); });
  if (error.reason != "accepted") CHECK(error.reason == "bad_fields");
  std::string pointers;
  for (const auto& field : error.fields) pointers += (pointers.empty() ? "" : " ") + field.pointer;
  return pointers;
}

inline std::string asking(const std::string& question) {
  return R"({"state": "text", "questions": {"q": )" + question + "}}";
}

inline Question question_of(const std::string& question) {
  return parse_evaluate(asking(question)).finish().questions.front();
}

// `count` entries made by `entry` from their index, separated by commas.
template <class Entry>
std::string repeated(std::size_t count, Entry entry) {
  std::string list;
  for (std::size_t i = 0; i < count; ++i) list += (i == 0 ? "" : ",") + entry(std::to_string(i));
  return list;
}

inline std::string strings(std::size_t count) {
  return "[" + repeated(count, [](const std::string& i) { return '"' + i + '"'; }) + "]";
}

}  // namespace offhand::contract
