#include "contract/call.h"

#include <algorithm>
#include <map>
#include <utility>

#include "contract/envelope.h"
#include "contract/limits.h"
#include "contract/message.h"

namespace offhand::contract {
namespace {

constexpr std::string_view kSchemaKeys[] = {"parameters", "inputSchema", "input_schema"};

// The index of the quote that closes the string at `at`, or the size of the text.
std::size_t string_end(std::string_view text, std::size_t at) {
  for (++at; at < text.size() && text[at] != '"'; ++at) at += text[at] == '\\' ? 1 : 0;
  return std::min(at, text.size());
}

// A request with each tool's schema cut out. Schemas are most of its bytes, and parsing a thousand
// of them would cost more than the model does.
struct Skeleton {
  std::string text;  // Where a schema was, it has `{"":N}`, with an index into `schemas`.
  std::vector<std::string_view> schemas;

  explicit Skeleton(std::string_view request) {
    std::string_view key, top_key;
    std::size_t copied = 0;
    int depth = 0, schema_depth = 0;
    for (std::size_t at = 0; at < request.size(); ++at) {
      const char byte = request[at];
      if (byte == '"') {
        const std::size_t end = string_end(request, at);
        key = {request.data() + at + 1, end - at - 1};
        if (depth == 1) top_key = key;
        at = end;
      } else if (byte == '{' || byte == '[') {
        ++depth;
        if (schema_depth != 0 || byte != '{' || (depth != 4 && depth != 5) || top_key != "tools" ||
            std::find(kSchemaKeys, kSchemaKeys + 3, key) == kSchemaKeys + 3) {
          continue;
        }
        text.append(request, copied, at - copied);
        copied = at;
        schema_depth = depth;
      } else if ((byte == '}' || byte == ']') && depth-- == schema_depth && schema_depth != 0) {
        text += "{\"\":" + std::to_string(schemas.size()) + '}';
        schemas.emplace_back(request.data() + copied, at + 1 - copied);
        copied = at + 1;
        schema_depth = 0;
      }
    }
    text.append(request, copied);
  }

  std::string schema_of(const Json& stand_in) const {
    // A key that was written with escapes keeps its schema.
    if (stand_in.size() != 1 || !stand_in.begin().key().empty() ||
        !stand_in.front().is_number_unsigned() ||
        stand_in.front().get<std::size_t>() >= schemas.size()) {
      return stand_in.dump();
    }
    return std::string(schemas[stand_in.front().get<std::size_t>()]);
  }
};

Task<Json> parse_skeleton(const Skeleton& skeleton, std::string_view request) {
  try {
    if (request.size() <= kMaxRequestBytes) co_return co_await read_json(skeleton.text);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch)
    // The whole request fails too, and names the right byte.
  }
  co_return co_await parse_request_text(request);
}

// FNV-1a, with a mark between the parts.
std::uint64_t hash_of(const Tool& tool) {
  constexpr std::uint64_t kPrime = 0x100000001b3;
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const std::string* part : {&tool.name, &tool.description, &tool.schema_text}) {
    for (const char byte : *part) hash = (hash ^ static_cast<unsigned char>(byte)) * kPrime;
    hash = (hash ^ 0xFF) * kPrime;
  }
  return hash;
}

Tool read_tool(const Field& listed, const Skeleton& skeleton) {
  Tool tool;
  if (!listed.require("a tool") || !listed.is_object()) return tool;
  const Field wrapped = listed["function"];
  const Field& field = wrapped.is_object() ? wrapped : listed;
  // Providers add fields of their own, such as `strict` and `annotations`.
  const bool is_plain = field.json().size() == 3 && field.json().contains("parameters") &&
                        field.json().contains("description");
  if (!is_plain)
    field.refuse_misspellings({"name", "description", "parameters", "inputSchema", "input_schema"});
  tool.name = field["name"].name().value_or("");
  tool.description = field["description"].text().value_or("");
  tool.schema_pointer = "/tools/" + listed.key() + (wrapped.given() ? "/function/" : "/");
  std::string_view schema_key = kSchemaKeys[0];
  for (const std::string_view key : kSchemaKeys) {
    if (!field.json().contains(key)) continue;
    const Field schema = field[key];
    if (!schema.is_object()) continue;
    if (!tool.schema_text.empty()) schema.fail("This tool already has a schema.");
    tool.schema_text = skeleton.schema_of(schema.json());
    schema_key = key;
  }
  tool.schema_pointer += schema_key;
  tool.hash = hash_of(tool);
  return tool;
}

using ToolIndex = std::map<std::string, std::uint32_t>;

Dropped read_dropped(const Field& field) {
  Dropped dropped;
  if (!field.require("an entry of `dropped`") || !field.is_object()) return dropped;
  field.allow_only({"pointer", "count", "reason"});
  dropped.pointer = field["pointer"].text().value_or("");
  dropped.count = field["count"].integer(1, UINT32_MAX).value_or(1);
  const std::string reason = field["reason"].text().value_or("invalid");
  const auto* found = std::ranges::find(Dropped::kReasons, reason);
  if (found == std::end(Dropped::kReasons)) {
    field["reason"].fail("This must be too_many, too_few or invalid.");
  } else {
    dropped.reason = static_cast<Dropped::Reason>(found - Dropped::kReasons);
  }
  return dropped;
}

// Each is checked against its tool for every call that it may join.
Json read_known(const Field& field) {
  if (count_values(field.json()) <= kMaxKnownValues) return field.json();
  field.fail("This holds over " + std::to_string(kMaxKnownValues) + " values.");
  return {};
}

Pending read_pending(const Field& field, const ToolIndex& tools) {
  Pending pending{0, Json::object(), {}, {}};
  if (!field.require("an incomplete call") || !field.is_object()) return pending;
  field.allow_only({"name", "arguments", "missing", "dropped", "confidence", "fields"});
  if (const std::optional<std::string> name = field["name"].name()) {
    const auto found = tools.find(*name);
    if (found == tools.end()) {
      field["name"].fail("No tool in `tools` has this name.");
    } else {
      pending.tool = found->second;
    }
  }
  if (const Field given = field["arguments"]; given.is_object())
    pending.arguments = read_known(given);
  if (const Field given = field["fields"]; given.is_object()) pending.fields = given.json();
  for (const Field& pointer : field["missing"].items(0, kMaxCount, "JSON pointers")) {
    pending.missing.push_back(pointer.text().value_or(""));
  }
  for (const Field& entry : field["dropped"].items(0, kMaxCount, "entries")) {
    pending.dropped.push_back(read_dropped(entry));
  }
  pending.confidence = static_cast<float>(field["confidence"].number(0, 1).value_or(1));
  return pending;
}

std::string read_input(const Field& field) {
  field.require("a string");
  return field.text().value_or("");
}

Task<> read_turns(const Field& root, CallRequest& request) {
  const Field query = root["query"];
  const std::vector<Field> messages =
      root["messages"].items(query.given() ? 0 : 1, kMaxMessages, "messages");
  for (const Field& message : messages) {
    request.earlier.push_back(read_message(message));
    co_await Pause{};
  }
  if (query.given() || !root["messages"].given()) {
    request.query = read_input(query);
  } else if (!messages.empty()) {
    if (request.earlier.back().role != "user") {
      messages.back().fail("With no `query`, the last message is the request, and so the user's.");
    }
    request.query = std::move(request.earlier.back().content);
    request.query_pointer = "/messages/" + messages.back().key() + "/content";
    request.earlier.pop_back();
  }
  std::erase_if(request.earlier, [](const Message& message) {
    return message.content.empty() || (message.role != "user" && message.role != "assistant");
  });
}

// A language of two or three letters, then subtags of one to eight letters or digits.
bool is_language_tag(std::string_view tag) {
  constexpr std::size_t kLongestTag = 255;
  if (tag.size() > kLongestTag) return false;
  for (std::size_t begin = 0, end = 0; begin <= tag.size(); begin = end + 1) {
    end = std::min(tag.find('-', begin), tag.size());
    const std::size_t size = end - begin;
    if (size < (begin == 0 || end == tag.size() ? 2 : 1) || size > (begin == 0 ? 3 : 8))
      return false;
    for (const char c : tag.substr(begin, size)) {
      const bool is_letter = (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
      if (!is_letter && (begin == 0 || c < '0' || c > '9')) return false;
    }
  }
  return true;
}

Conventions read_conventions(const Field& root, Conventions host) {
  if (const std::optional<std::string> text = root["now"].text()) {
    const std::optional<Moment> now = parse_moment(*text);
    if (!now) {
      root["now"].fail(
          "This must be an ISO 8601 time with an offset, such as 2026-03-04T09:30:00+01:00.");
    }
    host.now = now.value_or(Moment{});
  }
  if (const std::optional<std::string> tag = root["locale"].text(); tag && !is_language_tag(*tag)) {
    root["locale"].fail("This must be a BCP 47 language tag, such as en-GB or de-DE.");
  }
  return host;
}

}  // namespace

Task<Json> Tool::parameters() const {
  Json schema;
  if (!schema_text.empty()) schema = co_await read_json(schema_text);
  co_return schema.empty() ? parse_json(R"({"type":"object","properties":{}})") : std::move(schema);
}

Task<CallRequest> parse_call(std::string_view text, Conventions host) {
  const Skeleton skeleton(text.size() <= kMaxRequestBytes ? text : "");
  const Json json = co_await parse_skeleton(skeleton, text);
  Problems problems;
  const Field root(json, problems);
  CallRequest request;
  request.routing = read_envelope(root);
  root.allow_only({"id", "model", "routing", "query", "messages", "tools", "now", "locale",
                   "defaults", "pending"});
  co_await read_turns(root, request);
  request.conventions = read_conventions(root, host);

  ToolIndex names;
  root["tools"].require("an array of tools");
  for (const Field& field : root["tools"].items(1, kMaxCallTools, "tools")) {
    Tool tool = read_tool(field, skeleton);
    if (!tool.name.empty() && !names.try_emplace(tool.name, request.tools.size()).second) {
      field.fail("This repeats the name of an earlier tool.");
    }
    request.tools.push_back(std::move(tool));
    co_await Pause{};
  }
  if (const Field defaults = root["defaults"];
      !defaults.members(0, kMaxCallTools, "defaults").empty())
    request.defaults = read_known(defaults);
  const Field pending = root["pending"];
  if (pending.given() && pending.json().is_object()) {
    request.pending.push_back(read_pending(pending, names));
  } else {
    for (const Field& call : pending.items(0, kMaxPendingCalls, "incomplete calls")) {
      request.pending.push_back(read_pending(call, names));
    }
  }
  problems.throw_if_any();
  co_return request;
}

Task<ExtractRequest> parse_extract(std::string_view text, Conventions host) {
  const Json json = co_await parse_request_text(text);
  Problems problems;
  const Field root(json, problems);
  ExtractRequest request;
  request.routing = read_envelope(root);
  root.allow_only({"id", "model", "routing", "text", "schema", "now", "locale"});
  request.text = read_input(root["text"]);
  request.conventions = read_conventions(root, host);
  const Field schema = root["schema"];
  if (schema.require("a JSON Schema") && schema.is_object()) request.schema = schema.json();
  problems.throw_if_any();
  co_return request;
}

}  // namespace offhand::contract
