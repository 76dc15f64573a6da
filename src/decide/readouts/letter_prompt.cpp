#include "decide/readouts/letter_prompt.h"

#include "decide/readouts/python_json.h"

namespace offhand::tasks {
namespace {

using contract::QuestionType;

Json option_json(const contract::Question& question, std::size_t index, std::size_t place) {
  const contract::Option& option = question.options[index];
  std::string key = option.label;
  std::string fallback = option.label;
  if (question.type == QuestionType::score) key = std::to_string(index);
  if (question.type == QuestionType::noul) {
    key = index == 0 ? "false" : "true";
    fallback = index == 0 ? "No" : "Yes";
  }
  const std::string& description = option.description.empty() ? fallback : option.description;
  return {{"label", letter(place)},
          {"key", key},
          {"description", as_text(description, option.structured)}};
}

}  // namespace

std::string letter_prompt_start(const contract::EvaluateRequest& request) {
  const bool is_text = request.structured_state.is_null();
  return R"({"state": )" + python_json(is_text ? Json(request.state) : request.structured_state) +
         R"(, "question":)";
}

std::string letter_prompt_end(const contract::Question& question, std::size_t first) {
  const std::size_t count = question.options.size();
  Json options = Json::array();
  for (std::size_t place = 0; place < count; ++place) {
    options.push_back(option_json(question, (first + place) % count, place));
  }
  return ' ' + python_json(as_text(question.instructions, question.structured_instructions)) +
         R"(, "options": )" + python_json(options) + '}';
}

}  // namespace offhand::tasks
