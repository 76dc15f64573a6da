#include "calls/written/needle_prompt.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "english/words.h"
#include "model/eligibility.h"

namespace offhand::written {
namespace {

TokenId marker(const text::Tokenizer& tokenizer, const char* spelling) {
  const std::optional<TokenId> id = tokenizer.find(spelling);
  if (id && tokenizer.is_control(*id)) return *id;
  throw bad_model(std::string("The tokenizer has no marker ") + spelling + ".");
}

std::string facts_of(const Moment& now) {
  constexpr const char* kDays[] = {"Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"};
  return "date: " + write_moment(now, "CY-M-D ") + kDays[weekday_of(now.day)] +
         write_moment(now, " h:m");
}

// The request that led to the pending calls is gone, so one is made up from them.
std::string restate(const contract::CallRequest& request) {
  std::string text;
  for (const contract::Pending& pending : request.pending) {
    text += (text.empty() ? "" : " and ") + english::words_of(request.tools[pending.tool].name);
    for (const auto& [key, value] : pending.arguments.get_ref<const Json::object_t&>()) {
      text += ", " + english::words_of(key) + " " +
              (value.is_string() ? value.get_ref<const std::string&>() : value.dump());
    }
  }
  return text;
}

Json pending_calls(const contract::CallRequest& request) {
  Json calls = Json::array();
  for (const contract::Pending& pending : request.pending) {
    Json call = Json::object();
    append_member(call, "name", request.tools[pending.tool].name);
    append_member(call, "arguments", pending.arguments);
    calls.push_back(std::move(call));
  }
  return calls;
}

}  // namespace

NeedlePrompt::NeedlePrompt(const text::Tokenizer& tokenizer, std::size_t version)
    : think(marker(tokenizer, "<think>")),
      end_think(marker(tokenizer, "</think>")),
      call(marker(tokenizer, "<tool_call>")),
      end_call(marker(tokenizer, "</tool_call>")),
      end_turn(marker(tokenizer, "<|im_end|>")),
      tokenizer_(tokenizer),
      end_tools_(marker(tokenizer, "</tools>")),
      escapes_(version == 2) {}

std::string NeedlePrompt::compact(const Json& value) const {
  return value.dump(-1, ' ', escapes_);
}

std::string NeedlePrompt::describe(const ShownTool& tool) const {
  Json entry = Json::object();
  append_member(entry, "name", tool.name);
  append_member(entry, "description", tool.description);
  Json& parameters = append_member(entry, "parameters", Json::object());
  for (const auto& [key, value] : tool.parameters.get_ref<const Json::object_t&>()) {
    // Zod adds it. It says nothing of the tool, and pinned tokens are few.
    if (key != "$schema") append_member(parameters, key, value);
  }
  return compact(entry);
}

arch::Tokens NeedlePrompt::encode_plain(std::string_view text) const {
  return tokenizer_.wrap(tokenizer_.encode(text));
}

NeedlePrompt::Encoded NeedlePrompt::encode(std::span<const ShownTool> tools, const Moment& now,
                                           std::string_view query,
                                           const contract::CallRequest* follows) const {
  constexpr std::string_view kAnswer = "<|im_end|>\n<|im_start|>assistant\n";
  constexpr std::string_view kAsk = "<|im_end|>\n<|im_start|>user\n";
  std::string listed;
  for (const ShownTool& tool : tools) listed += (listed.empty() ? "" : ",") + describe(tool);
  model::require_countable(listed, follows != nullptr ? "/tools" : "/schema");
  const std::string facts = facts_of(now);
  std::vector<text::Piece> pieces = {{"<|im_start|>system\n", true},
                                     {facts, true},
                                     {kAsk, true},
                                     {"<tools>[", true},
                                     {listed, false},
                                     {"]</tools>\n", true}};
  if (follows != nullptr) {
    for (const contract::Message& message : follows->earlier) {
      model::require_countable(message.content, "/messages");
      // Its own turns hold only calls, so what an assistant said in words has no place.
      if (message.role != "user") continue;
      pieces.insert(pieces.end(), {{message.content, false}, {kAsk, true}});
    }
  }
  std::string asked, answered;
  if (follows != nullptr && !follows->pending.empty()) {
    asked = restate(*follows);
    answered = compact(pending_calls(*follows));
    model::require_countable(answered, "/pending");
    pieces.insert(pieces.end(), {{asked, false},
                                 {kAnswer, true},
                                 {"<tool_call>", true},
                                 {answered, false},
                                 {"</tool_call>", true},
                                 {kAsk, true}});
  }
  pieces.insert(pieces.end(), {{query, false}, {kAnswer, true}});

  Encoded encoded{tokenizer_.wrap(tokenizer_.encode(pieces))};
  encoded.pinned = std::ranges::find(encoded.tokens, end_tools_) - encoded.tokens.begin() + 1;
  return encoded;
}

}  // namespace offhand::written
