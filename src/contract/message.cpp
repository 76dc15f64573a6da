#include "contract/message.h"

#include "contract/limits.h"

namespace offhand::contract {

bool check_objects(const Field& list, std::string_view noun) {
  const std::vector<Field> items = list.items(0, kMaxTools, noun);
  for (const Field& item : items) {
    if (item.require("an object")) item.is_object();
  }
  return !items.empty();
}

Message read_message(const Field& field) {
  Message message;
  if (!field.require("a message") || !field.is_object()) return message;
  field.refuse_misspellings({"role", "content", "name", "tool_calls", "tool_call_id"});
  const Field role = field["role"];
  if (role.given() && role.json().is_string()) message.role = role.json().get<std::string>();
  if (message.role != "system" && message.role != "user" && message.role != "assistant" &&
      message.role != "tool") {
    role.fail(R"(This must be "system", "user", "assistant" or "tool".)");
  }
  message.has_tool_calls = check_objects(field["tool_calls"], "tool calls");
  if (message.has_tool_calls && message.role != "assistant") {
    field["tool_calls"].fail("Only an assistant's message can call tools.");
  }
  if (!message.has_tool_calls) field["content"].require("a string");
  message.content = field["content"].text().value_or("");
  field["name"].text();
  field["tool_call_id"].text();
  return message;
}

}  // namespace offhand::contract
