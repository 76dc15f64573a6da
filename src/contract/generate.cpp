#include <limits>
#include <utility>

#include "contract/envelope.h"
#include "contract/limits.h"
#include "contract/message.h"

namespace offhand::contract {
namespace {

Task<> read_input(const Field& root, GenerateRequest& request) {
  const Field prompt = root["prompt"];
  const Field messages = root["messages"];
  if (prompt.given() == messages.given()) {
    messages.fail(prompt.given() ? "Give `messages` or `prompt`, not both."
                                 : "Give `messages` or `prompt`.");
  }
  request.prompt = prompt.text();
  for (const Field& message : messages.items(1, kMaxMessages, "messages")) {
    request.messages.push_back(read_message(message));
    co_await Pause{};
  }
  request.has_tools = check_objects(root["tools"], "tools");
  if (request.has_tools && prompt.given()) {
    root["tools"].fail("Tools need `messages`: a raw prompt has no chat template.");
  }
  request.sliding_window = root["sliding_window"].boolean().value_or(false);
}

void read_sampling(const Field& root, GenerateRequest& request) {
  const auto read = [&](std::string_view name, double least, double most, float& setting) {
    setting = static_cast<float>(root[name].number(least, most).value_or(setting));
  };
  read("temperature", 0, 100, request.temperature);
  read("top_p", 0, 1, request.top_p);
  read("min_p", 0, 1, request.min_p);
  read("repetition_penalty", 0.01, 100, request.repetition_penalty);
  request.top_k = root["top_k"].integer(0, kMaxCount).value_or(0);
  request.seed = root["seed"].integer(0, std::numeric_limits<std::uint32_t>::max());
  request.surprisal = root["surprisal"].boolean().value_or(false);
}

void read_stops(const Field& field, GenerateRequest& request) {
  const bool single = field.given() && field.json().is_string();
  for (const Field& stop : single ? std::vector{field} : field.items(0, kMaxStops, "strings")) {
    if (!stop.require("a string")) continue;
    std::optional<std::string> text = stop.text();
    if (!text) continue;
    if (text->empty() || text->size() > kMaxStopBytes) {
      stop.fail("A stop string has 1 to " + std::to_string(kMaxStopBytes) + " bytes.");
    }
    request.stop.push_back(std::move(*text));
  }
}

void read_constraints(const Field& root, GenerateRequest& request) {
  request.max_tokens = root["max_tokens"].integer(1, kMaxCount);
  request.max_sentences = root["max_sentences"].integer(1, kMaxCount);
  read_stops(root["stop"], request);
  for (const Field& script : root["block_scripts"].items(0, kMaxNames, "script names")) {
    request.block_scripts.push_back(script.name().value_or(""));
  }

  const Field schema = root["schema"];
  request.regex = root["regex"].text();
  if (schema.given()) {
    request.schema.emplace(schema.json());
    if (!schema.json().is_object() && !schema.json().is_boolean()) {
      schema.fail("This must be a JSON Schema: an object, true or false.");
    }
    if (request.regex) root["regex"].fail("Give `schema` or `regex`, not both.");
  }
  if (!schema.given() && !request.regex) return;
  const std::string conflict = std::string("This cannot be used with `") +
                               (schema.given() ? "schema" : "regex") +
                               "`: it could end the output before it is valid.";
  if (!request.stop.empty()) root["stop"].fail(conflict);
  if (request.max_sentences) root["max_sentences"].fail(conflict);
}

}  // namespace

Task<GenerateRequest> parse_generate(std::string_view text) {
  const Json json = co_await parse_request_text(text);
  Problems problems;
  const Field root(json, problems);
  GenerateRequest request;
  request.routing = read_envelope(root);
  root.allow_only({"id",    "model",         "routing",       "messages",           "prompt",
                   "tools", "schema",        "regex",         "max_tokens",         "temperature",
                   "top_k", "top_p",         "min_p",         "repetition_penalty", "seed",
                   "stop",  "block_scripts", "max_sentences", "sliding_window",     "surprisal"});
  co_await read_input(root, request);
  read_sampling(root, request);
  read_constraints(root, request);
  problems.throw_if_any();
  co_return request;
}

}  // namespace offhand::contract
