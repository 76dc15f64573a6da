#include "contract/tags.h"

#include <algorithm>
#include <cstdint>
#include <utility>

#include "base/error.h"
#include "contract/limits.h"

namespace offhand::contract {
namespace {

Error too_many_nouls(const char* reason, const std::string& problem, std::size_t limit) {
  const std::string message = "This backend is asked yes or no for each tag, " + problem;
  return Error(ErrorCode::ineligible, reason, message, {{"/questions", message}})
      .with("limit", limit);
}

// Each noul repeats the instructions, so a small request can stand for a huge one.
void require_room_for_nouls(const std::vector<Question>& questions) {
  std::size_t count = 0;
  std::uint64_t bytes = 0;
  for (const Question& question : questions) {
    const std::size_t copies = question.type == QuestionType::tags ? question.options.size() : 1;
    count += copies;
    if (copies > 1) bytes += std::uint64_t{copies} * question.instructions.size();
  }
  if (count > kMaxQuestions) {
    throw too_many_nouls("too_many_questions",
                         "which makes " + std::to_string(count) + " questions, and takes " +
                             std::to_string(kMaxQuestions) + ". Send fewer tags at once.",
                         kMaxQuestions);
  }
  if (bytes > kMaxRequestBytes) {
    throw too_many_nouls("too_long",
                         "and their instructions take " + std::to_string(bytes) +
                             " bytes in all. Shorten them, or send fewer tags at once.",
                         kMaxRequestBytes);
  }
}

}  // namespace

Question tag_noul(const Question& question, const Option& tag) {
  Question noul;
  noul.id = question.id;
  noul.type = QuestionType::noul;
  if (!question.instructions.empty()) noul.instructions = question.instructions + '\n';
  noul.instructions += "Does the tag \"" + tag.label + "\" apply?";
  noul.options = {{"no", ""}, {"yes", tag.description, tag.structured}};
  return noul;
}

std::vector<Question> with_tags_as_nouls(const std::vector<Question>& questions) {
  require_room_for_nouls(questions);
  std::vector<Question> plain;
  for (const Question& question : questions) {
    if (question.type == QuestionType::tags) {
      for (const Option& tag : question.options) plain.push_back(tag_noul(question, tag));
    } else {
      Question& copy = plain.emplace_back(question);
      copy.examples = {};
      copy.head.reset();
    }
  }
  return plain;
}

std::vector<std::string> relayed_ids(const std::vector<Question>& questions) {
  std::vector<std::string> ids;
  std::size_t number = 0;
  for (const Question& question : questions) {
    if (question.type != QuestionType::tags) {
      ids.push_back(question.id);
      continue;
    }
    for (const std::size_t end = ids.size() + question.options.size(); ids.size() < end;) {
      std::string id = "tag_" + std::to_string(++number);
      if (std::ranges::find(questions, id, &Question::id) == questions.end()) {
        ids.push_back(std::move(id));
      }
    }
  }
  return ids;
}

}  // namespace offhand::contract
