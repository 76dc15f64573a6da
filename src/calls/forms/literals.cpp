#include "calls/forms/literals.h"

#include <string>

#include "base/error.h"
#include "english/words.h"

namespace offhand::forms {
namespace {

bool is_in(const char* marks, char byte) {
  return std::string_view(marks).find(byte) != std::string_view::npos;
}

bool is_letter(char byte) {
  return (byte >= 'a' && byte <= 'z') || (byte >= 'A' && byte <= 'Z') || byte == '_';
}

void take_string(std::string_view text, std::size_t& at, std::string& json) {
  const char quote = text[at];
  json += '"';
  for (++at; at < text.size() && text[at] != quote; ++at) {
    const bool escaped = text[at] == '\\' && at + 1 < text.size();
    if (escaped) ++at;
    if (escaped ? text[at] != '\'' : text[at] == '"') json += '\\';
    json += text[at];
  }
  json += '"';
  ++at;
}

// A keyword, or a key without quotes. False for any other word, which shows that this is prose.
bool take_word(std::string_view text, std::size_t& at, std::string& json) {
  static constexpr const char* kKeywords[] = {"true", "false", "null", "e"};
  const std::size_t first = at;
  while (at < text.size() && is_letter(text[at])) ++at;
  const std::string_view word = text.substr(first, at - first);
  if (at < text.size() && text[at] == ':') {
    json.append("\"").append(word) += '"';
    return true;
  }
  const int keyword = english::index_in("true|True false|False null|None e|E", word);
  if (keyword >= 0) json += kKeywords[keyword];
  return keyword >= 0;
}

// Rewrites the value that opens at `at` as JSON, and moves past it. Empty if it does not close.
std::string take_literal(std::string_view text, std::size_t& at) {
  std::string json;
  for (int depth = 0; at < text.size();) {
    const char byte = text[at];
    if (is_in("\"'", byte)) {
      take_string(text, at, json);
    } else if (is_letter(byte)) {
      if (!take_word(text, at, json)) break;
    } else {
      ++at;
      json += byte == '(' ? '[' : byte == ')' ? ']' : byte;
      if (is_in("([{", byte)) ++depth;
      if (is_in(")]}", byte) && --depth == 0) return json;
    }
  }
  return "";
}

}  // namespace

std::vector<Value> read_literals(std::string_view text) {
  std::vector<Value> literals;
  for (std::size_t at = 0; (at = text.find_first_of("([{", at)) != text.npos;) {
    const std::size_t begin = at;
    const std::string json = take_literal(text, at);
    if (json.empty()) continue;
    try {
      literals.push_back({begin, at, parse_json(json)});
    } catch (const Error&) {
      continue;  // Brackets in prose.
    }
  }
  return literals;
}

}  // namespace offhand::forms
