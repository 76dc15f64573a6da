#include "decide/readouts/kev_prompt.h"

#include "model/eligibility.h"
#include "text/unicode.h"

namespace offhand::decide {
namespace {

// As Python's `lstrip`, which also takes the four information separators for spaces.
std::string_view without_leading_space(std::string_view text) {
  while (!text.empty()) {
    const auto [code, length] = text::decode_utf8(text, 0);
    if (!text::is_whitespace(code) && (code < 0x1C || code > 0x1F)) break;
    text.remove_prefix(length);
  }
  return text;
}

// `key: value` and `- item` lines, with Python's spelling of scalars.
std::string outline(const Json& value, std::size_t indent) {
  if (value.is_null()) return "";
  if (value.is_string()) return value.get<std::string>();
  if (value.is_boolean()) return value.get<bool>() ? "True" : "False";
  if (value.is_number()) return value.dump();
  std::string text;
  for (auto entry = value.begin(); entry != value.end(); ++entry) {
    if (entry != value.begin()) text += '\n';
    text.append(indent, ' ');
    const std::string inner = outline(*entry, indent + 2);
    if (value.is_object()) {
      text.append(entry.key()).append(entry->is_structured() ? ":\n" : ": ").append(inner);
    } else {
      text.append("- ").append(entry->is_string() ? inner : without_leading_space(inner));
    }
  }
  return text;
}

bool is_name_byte(char byte) {
  const char lower = static_cast<char>(byte | 0x20);
  return (lower >= 'a' && lower <= 'z') || (byte >= '0' && byte <= '9') || byte == '_';
}

std::string content(const std::string& text, const Json& structured) {
  return structured.is_null() ? text : outline(structured, 0);
}

std::string option_line(const contract::Question& question, const contract::Option& option) {
  if (question.type == contract::QuestionType::score) {
    return content(option.label, option.structured);
  }
  if (option.description.empty() && option.structured.is_null()) return option.label;
  return option.label + ": " + content(option.description, option.structured);
}

// With each `<|name|>` as `<¦name¦>`.
std::string without_delimiters(std::string_view text) {
  std::string safe;
  for (std::size_t start = text.find("<|"); start != text.npos; start = text.find("<|")) {
    safe += text.substr(0, start);
    text.remove_prefix(start + 2);
    std::size_t length = 0;
    while (length < text.size() && is_name_byte(text[length])) ++length;
    if (length > 0 && text.substr(length).starts_with("|>")) {
      safe.append("<¦").append(text.substr(0, length)).append("¦>");
      text.remove_prefix(length + 2);
    } else {
      safe += "<|";
    }
  }
  return safe.append(text);
}

}  // namespace

KevPrompt::KevPrompt(const text::Tokenizer& tokenizer)
    : tokenizer_(tokenizer),
      state_start_(delimiter("<|fim_prefix|>")),
      question_start_(delimiter("<|fim_middle|>")),
      option_start_(delimiter("<|box_start|>")),
      option_end_(delimiter("<|box_end|>")),
      question_end_(delimiter("<|fim_suffix|>")) {}

std::vector<TokenId> KevPrompt::state(const contract::EvaluateRequest& request) const {
  std::vector<TokenId> tokens;
  append(tokens, state_start_, content(request.state, request.structured_state), "/state");
  return tokens;
}

KevPrompt::Branch KevPrompt::branch(const contract::Question& question) const {
  const std::string pointer = contract::question_pointer(question);
  Branch branch;
  append(branch.tokens, question_start_,
         content(question.instructions, question.structured_instructions), pointer);
  for (const contract::Option& option : question.options) {
    append(branch.tokens, option_start_, option_line(question, option), pointer);
    branch.ends.push_back(branch.tokens.size());
    branch.tokens.push_back(option_end_);
  }
  branch.tokens.push_back(question_end_);
  return branch;
}

TokenId KevPrompt::delimiter(const std::string& spelling) const {
  if (const std::optional<TokenId> token = tokenizer_.find(spelling)) return *token;
  throw bad_model("The tokenizer lacks " + spelling + ", which Kev needs.");
}

void KevPrompt::append(std::vector<TokenId>& tokens, TokenId start, std::string_view text,
                       const std::string& pointer) const {
  model::require_countable(text, pointer);
  tokens.push_back(start);
  for (const text::Token& token : tokenizer_.encode(without_delimiters(text))) {
    tokens.push_back(token.id);
  }
}

}  // namespace offhand::decide
