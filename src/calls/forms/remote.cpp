#include "calls/forms/remote.h"

#include <utility>

#include "base/error.h"
#include "calls/forms/response.h"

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
    MemberIndex index;
    for (const auto& [key, value] : given.get_ref<const Json::object_t&>()) {
      if (!survives(value, kept != nullptr ? index.find(*kept, key) : nullptr)) return false;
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

Task<Record> checked_record(const Form& form, const std::string& pointer, const Json& reply,
                            std::string_view text, Known& known, float confidence) {
  known = with_reply(std::move(known), form, reply);
  known.fields = nullptr;
  known.confidence = confidence;
  const std::vector<Pick> none;
  Record record = co_await build_record(form, none, text, known);
  if (!survives(reply, &record.value) || reply.is_object() != record.value.is_object()) {
    throw breaks_schema(pointer);
  }
  co_return record;
}

Task<Call> checked_call(const contract::CallRequest& request, const Json& call, float confidence,
                        std::vector<const contract::Pending*>& waiting) {
  const Json* name = find_member(call, "name");
  const bool is_named = name != nullptr && name->is_string();
  std::size_t index = 0;
  while (index < request.tools.size() &&
         !(is_named && request.tools[index].name == name->get_ref<const std::string&>())) {
    ++index;
  }
  if (index == request.tools.size())
    throw bad_reply("The reply calls a tool that was not offered.");
  const contract::Tool& tool = request.tools[index];

  const Json* given = find_member(call, "arguments");
  Json arguments = given != nullptr && !given->is_null() ? *given : Json::object();
  if (const auto* text = arguments.get_ptr<const std::string*>()) {
    arguments = text->empty() ? Json::object() : parse_reply(*text);
  }
  if (!arguments.is_object()) throw breaks_schema(tool.schema_pointer);
  const contract::Pending* pending = nullptr;
  for (const contract::Pending*& other : waiting) {
    if (pending == nullptr && other != nullptr && other->tool == index) std::swap(pending, other);
  }
  const Form form = co_await read_form(tool);
  Known known = known_for(request, index, pending);
  Record record = co_await checked_record(form, tool.schema_pointer, arguments, request.query,
                                          known, confidence);
  co_return Call{tool.name, std::move(record), confidence};
}

}  // namespace

Task<Json> list_tools(const contract::CallRequest& request) {
  Json tools = Json::array();
  for (const contract::Tool& tool : request.tools) {
    Json entry = Json::object();
    append_member(entry, "name", tool.name);
    append_member(entry, "description", tool.description);
    const Json& schema = append_member(entry, "parameters", co_await tool.parameters());
    co_await grammar::compile_schema(schema, tool.schema_pointer);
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
  co_return listing;
}

Task<Json> check_calls(const contract::CallRequest& request, const Json& calls, float confidence) {
  if (!calls.is_array()) throw bad_reply("The reply's tool calls are not a list.");
  std::vector<const contract::Pending*> waiting;
  waiting.reserve(request.pending.size());
  for (const contract::Pending& pending : request.pending) waiting.push_back(&pending);
  std::vector<Call> checked;
  for (const Json& call : calls)
    checked.push_back(co_await checked_call(request, call, confidence, waiting));
  co_return call_response(std::move(checked), confidence, Json::object());
}

Task<Json> check_record(const contract::ExtractRequest& request, std::string_view reply,
                        float confidence) {
  const Json value = parse_reply(reply);
  const std::string pointer = "/schema";
  const Form form = co_await read_form(request.schema, pointer);
  Known known;
  Record record = co_await checked_record(form, pointer, value, request.text, known, confidence);
  co_return extract_response(std::move(record), confidence, Json::object());
}

Task<Json> check_text(const contract::GenerateRequest& request, std::string_view reply) {
  Json result = Json::object();
  if (request.schema) {
    grammar::Validator validator(co_await grammar::compile_schema(*request.schema));
    if (!validator.accepts(append_member(result, "value", parse_reply(reply))))
      throw breaks_schema("/schema");
  } else if (request.regex &&
             !grammar::Validator(grammar::compile_regex(*request.regex)).accepts_text(reply)) {
    throw bad_reply("The reply does not match the regex.");
  }
  co_return result;
}

}  // namespace offhand::forms
