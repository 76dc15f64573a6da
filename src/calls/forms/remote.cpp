#include "calls/forms/remote.h"

#include <utility>

#include "base/error.h"
#include "calls/forms/response.h"
#include "grammar/references.h"

// No message here quotes the reply: a server may echo the key anywhere in it.
namespace offhand::forms {
namespace {

Error bad_reply(const std::string& problem) {
  return {ErrorCode::backend_failed, "bad_reply", problem};
}

Error breaks_schema(const std::string& pointer) {
  const std::string message = "The reply is not valid under the schema at " + pointer + ".";
  return {ErrorCode::backend_failed, "bad_reply", message, {{pointer, message}}};
}

Json parse_reply(std::string_view reply) {
  try {
    return parse_json(reply);
  } catch (const Error&) {
    throw bad_reply("The reply is not valid JSON.");
  }
}

// Nothing of `given` was dropped from `kept`, but for nulls and what holds only nulls.
bool survives(const Json& given, const Json* kept) {
  if (given.is_null()) return true;
  if (given.is_object()) {
    for (const auto& [key, value] : given.get_ref<const Json::object_t&>()) {
      if (!survives(value, kept != nullptr ? grammar::member(*kept, key) : nullptr)) return false;
    }
    return true;
  }
  if (kept == nullptr) return false;
  if (!given.is_array()) return given == *kept;
  if (!kept->is_array() || kept->size() != given.size()) return false;
  for (std::size_t i = 0; i < given.size(); ++i) {
    if (!survives(given[i], &(*kept)[i])) return false;
  }
  return true;
}

Record checked_record(const Json& schema, const std::string& pointer, const Json& reply,
                      std::string_view text, Known known, float confidence) {
  const Form form = read_form(schema, pointer);
  known = with_reply(std::move(known), form, reply);
  known.fields = nullptr;
  known.confidence = confidence;
  Record record = build_record(form, {}, text, known);
  if (!survives(reply, &record.value) || reply.is_object() != record.value.is_object()) {
    throw breaks_schema(pointer);
  }
  return record;
}

Call checked_call(const contract::CallRequest& request, const Json& call, float confidence,
                  std::vector<const contract::Pending*>& waiting) {
  const Json* name = grammar::member(call, "name");
  const bool is_named = name != nullptr && name->is_string();
  std::size_t index = 0;
  while (index < request.tools.size() &&
         !(is_named && request.tools[index].name == name->get_ref<const std::string&>())) {
    ++index;
  }
  if (index == request.tools.size())
    throw bad_reply("The reply calls a tool that was not offered.");
  const contract::Tool& tool = request.tools[index];

  const Json* given = grammar::member(call, "arguments");
  Json arguments = given != nullptr && !given->is_null() ? *given : Json::object();
  if (const auto* text = arguments.get_ptr<const std::string*>()) {
    arguments = text->empty() ? Json::object() : parse_reply(*text);
  }
  if (!arguments.is_object()) throw breaks_schema(tool.schema_pointer);
  const contract::Pending* pending = nullptr;
  for (const contract::Pending*& other : waiting) {
    if (pending == nullptr && other != nullptr && other->tool == index) std::swap(pending, other);
  }
  return {tool.name,
          checked_record(tool.parameters(), tool.schema_pointer, arguments, request.query,
                         known_for(request, index, pending), confidence),
          confidence};
}

}  // namespace

Json list_tools(const contract::CallRequest& request) {
  Json tools = Json::array();
  for (const contract::Tool& tool : request.tools) {
    Json entry = Json::object();
    append_member(entry, "name", tool.name);
    append_member(entry, "description", tool.description);
    grammar::compile_schema(append_member(entry, "parameters", tool.parameters()),
                            tool.schema_pointer);
    tools.push_back(std::move(entry));
  }
  Json pending = Json::array();
  for (const contract::Pending& call : request.pending) {
    Json entry = Json::object();
    append_member(entry, "name", request.tools[call.tool].name);
    append_member(entry, "arguments", call.arguments);
    Json& missing = append_member(entry, "missing", Json::array());
    for (const std::string& pointer : call.missing) missing.push_back(pointer);
    pending.push_back(std::move(entry));
  }
  Json earlier = Json::array();
  for (const contract::Message& message : request.earlier) {
    Json entry = Json::object();
    append_member(entry, "role", message.role);
    append_member(entry, "content", message.content);
    earlier.push_back(std::move(entry));
  }
  Json listing = Json::object();
  append_member(listing, "query", request.query);
  append_member(listing, "earlier", std::move(earlier));
  append_member(listing, "tools", std::move(tools));
  append_member(listing, "pending", std::move(pending));
  return listing;
}

Json check_calls(const contract::CallRequest& request, const Json& calls, float confidence) {
  if (!calls.is_array()) throw bad_reply("The reply's tool calls are not a list.");
  std::vector<const contract::Pending*> waiting;
  waiting.reserve(request.pending.size());
  for (const contract::Pending& pending : request.pending) waiting.push_back(&pending);
  std::vector<Call> checked;
  for (const Json& call : calls)
    checked.push_back(checked_call(request, call, confidence, waiting));
  return call_response(std::move(checked), confidence, Json::object());
}

Json check_record(const contract::ExtractRequest& request, std::string_view reply,
                  float confidence) {
  return extract_response(
      checked_record(request.schema, "/schema", parse_reply(reply), request.text, {}, confidence),
      confidence, Json::object());
}

Json check_text(const contract::GenerateRequest& request, std::string_view reply) {
  Json result = Json::object();
  if (request.schema) {
    grammar::Validator validator(grammar::compile_schema(*request.schema));
    if (!validator.accepts(append_member(result, "value", parse_reply(reply))))
      throw breaks_schema("/schema");
  } else if (request.regex &&
             !grammar::Validator(grammar::compile_regex(*request.regex)).accepts_text(reply)) {
    throw bad_reply("The reply does not match the regex.");
  }
  return result;
}

}  // namespace offhand::forms
