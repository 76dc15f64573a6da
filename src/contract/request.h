#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/json.h"

// Each `parse_` function throws `invalid_request` with every bad field in `Error::fields`.
namespace offhand::contract {

struct Routing {
  std::optional<std::string> primary;
  bool fallback = true;
  std::vector<std::string> fallbacks;
  bool allow_any_remote = false;
  std::vector<std::string> allowed_remotes;
  std::optional<double> deadline_ms;
  std::optional<double> escalate_below;
};

enum class QuestionType : std::uint8_t { choice, score, noul, tags };

struct Option {
  std::string label;        // A choice's label, a tag, a score level as text, or "no" or "yes".
  std::string description;  // Empty when there is none, and always for a level.
  Json structured{};        // The description or the level as it was sent, unless that was text.
};

inline constexpr std::size_t kMaxExamples = 1000;

struct Example {
  std::string state;
  std::size_t answer = 0;           // An index of the question's options, unless they are tags.
  std::vector<std::size_t> tags{};  // The indices of the tags that apply, ascending.

  // The one answer, or the tags.
  [[nodiscard]] std::vector<std::size_t> options(QuestionType type) const {
    return type == QuestionType::tags ? tags : std::vector{answer};
  }
};

struct Question {
  std::string id;  // Empty in a `teach` request.
  QuestionType type = QuestionType::choice;
  std::string instructions;     // Empty when there are none.
  std::vector<Option> options;  // In the caller's order. A noul has two: no, then yes.
  Json::array_t levels;         // A score's levels as they were sent, for the answer's legend.
  std::vector<Example> examples;
  std::optional<Json> head;  // Examples add to it. The backend that uses it checks its contents.
  Json structured_instructions{};  // As they were sent, unless that was text.
};

struct EvaluateRequest {
  std::string state;
  std::vector<Question> questions;
  Routing routing;
  Json structured_state{};  // As it was sent, unless that was text.
};

struct TeachRequest {
  Question question;
  bool cross_validate = false;
  bool spelling_only = false;
};

// What a text is in a search.
enum class TextKind : std::uint8_t { unstated, query, passage };

struct EmbedRequest {
  std::vector<std::string> texts;
  TextKind kind = TextKind::unstated;
  bool passages = false;
  std::optional<std::uint32_t> passage_tokens;
  Routing routing;
};

struct Message {
  std::string role;     // system, user, assistant or tool
  std::string content;  // Empty for an assistant's turn that only calls tools.
  bool has_tool_calls = false;
};

struct GenerateRequest {
  std::optional<std::string> prompt;  // Either this or `messages` is given, never both.
  std::vector<Message> messages;
  bool has_tools = false;
  std::optional<Json> schema;  // At most one of `schema` and `regex` is given.
  std::optional<std::string> regex;
  std::optional<std::uint32_t> max_tokens;
  float temperature = 0;    // Greedy.
  std::uint32_t top_k = 0;  // Off.
  float top_p = 1;
  float min_p = 0;
  float repetition_penalty = 1;
  std::optional<std::uint32_t> seed;
  std::vector<std::string> stop;
  std::vector<std::string> block_scripts;  // Whoever holds the Unicode tables checks the names.
  std::optional<std::uint32_t> max_sentences;
  bool sliding_window = false;
  bool surprisal = false;
  Routing routing;
};

// `read_json`, after checking the size of the text.
Task<Json> parse_request_text(std::string_view text);

Task<EvaluateRequest> parse_evaluate(std::string_view text);
Task<TeachRequest> parse_teach(std::string_view text);
Task<EmbedRequest> parse_embed(std::string_view text);
Task<GenerateRequest> parse_generate(std::string_view text);

std::string_view type_name(QuestionType type);

// The JSON pointer to a question, for errors about it.
std::string question_pointer(const Question& question);

}  // namespace offhand::contract
