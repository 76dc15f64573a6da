#include <algorithm>
#include <set>
#include <utility>

#include "contract/content.h"
#include "contract/envelope.h"
#include "contract/limits.h"

namespace offhand::contract {
namespace {

// Absent and blank are the same thing to a model.
Task<std::string> read_description(const Field& field) {
  std::string text = (co_await field.content()).value_or("");
  co_return is_blank(text) ? "" : std::move(text);
}

// Some models were trained on their own way of writing JSON.
Json structured(const Field& field) {
  return field.given() && !field.json().is_string() ? field.json() : Json();
}

Task<> add_option(std::string_view label, const Field& description, Question& question) {
  std::string text;
  if (description.given()) text = co_await read_description(description);
  question.options.push_back({std::string(label), std::move(text), structured(description)});
}

using Labels = std::set<std::string>;

void require_new(const Field& field, const std::string& label, Labels& seen) {
  if (!seen.insert(label).second) field.fail("This repeats an earlier option.");
}

Task<> read_labels(const Field& criteria, Question& question) {
  if (!criteria.require("the labels to choose from")) co_return;
  if (criteria.json().is_array()) {
    Labels seen;
    for (const Field& item : criteria.items(1, kMaxLabels, "labels")) {
      const bool described = item.json().is_object();
      if (described) item.allow_only({"label", "description"});
      const Field label = described ? item["label"] : item;
      const std::optional<std::string> name = label.name();
      co_await add_option(name.value_or(""), item["description"], question);
      if (name) {
        require_new(label, *name, seen);
      } else {
        question.options.pop_back();
      }
    }
  } else if (criteria.json().is_object()) {
    for (const Field& member : criteria.members(1, kMaxLabels, "labels")) {
      member.check_name(member.key());
      co_await add_option(member.key(), member, question);
    }
  } else {
    criteria.fail("This must be an array of labels, or an object from label to description.");
  }
}

Task<> read_levels(const Field& criteria, Question& question) {
  if (!criteria.require("the levels, lowest first")) co_return;
  Labels seen;
  for (const Field& level : criteria.items(2, kMaxLevels, "levels")) {
    if (!level.require("a description of the level")) continue;
    std::optional<std::string> text = co_await level.content();
    if (!text) continue;
    if (is_blank(*text)) {
      level.fail("This level is blank.");
      continue;
    }
    require_new(level, *text, seen);
    question.options.push_back({std::move(*text), "", structured(level)});
    question.levels.push_back(level.json());
  }
}

// Nothing, or nothing but space. A value of the wrong type is reported as that instead.
bool says_nothing(const Field& field) {
  if (!field.given()) return true;
  const Json& value = field.json();
  return value.is_string() ? is_blank(value.get_ref<const std::string&>()) : value.empty();
}

Task<> read_outcomes(const Field& field, Question& question) {
  const Field criteria = field["criteria"];
  if (criteria.is_object()) criteria.allow_only({"true", "false"});
  co_await add_option("no", criteria["false"], question);
  co_await add_option("yes", criteria["true"], question);
  if (says_nothing(field["instructions"]) && says_nothing(criteria["true"]) &&
      says_nothing(criteria["false"])) {
    field["instructions"].fail("A yes-or-no question needs instructions, or criteria.");
  }
}

std::optional<std::size_t> read_label(const Field& field, const Question& question) {
  const std::optional<std::string> label = field.text();
  if (!label) return std::nullopt;
  const auto option = std::ranges::find(question.options, *label, &Option::label);
  if (option != question.options.end()) return option - question.options.begin();
  field.fail("This is not one of the question's labels.");
  return std::nullopt;
}

std::vector<std::size_t> read_tags(const Field& field, const Question& question) {
  std::vector<std::size_t> tags;
  if (!field.require("the labels that apply, or [] for none") || question.options.empty()) {
    return tags;
  }
  for (const Field& item : field.items(0, kMaxLabels, "labels")) {
    if (!item.require("a label")) continue;
    const std::optional<std::size_t> tag = read_label(item, question);
    if (!tag) continue;
    const auto place = std::ranges::lower_bound(tags, *tag);
    if (place != tags.end() && *place == *tag) {
      item.fail("This repeats an earlier label.");
    } else {
      tags.insert(place, *tag);
    }
  }
  return tags;
}

std::size_t read_answer(const Field& field, const Question& question) {
  if (!field.require("the right answer")) return 0;
  if (question.type == QuestionType::noul) return field.boolean().value_or(false) ? 1 : 0;
  if (question.options.empty()) return 0;
  if (question.type == QuestionType::score) {
    return field.integer(0, question.options.size() - 1).value_or(0);
  }
  return read_label(field, question).value_or(0);
}

Task<> read_examples(const Field& field, std::size_t least, Question& question) {
  for (const Field& example : field.items(least, kMaxExamples, "examples")) {
    if (!example.require("a state and its answer") || !example.is_object()) continue;
    example.allow_only({"state", "answer"});
    example["state"].require("the text or JSON that was judged");
    Example read;
    read.state = (co_await example["state"].content()).value_or("");
    if (question.type == QuestionType::tags) {
      read.tags = read_tags(example["answer"], question);
    } else {
      read.answer = read_answer(example["answer"], question);
    }
    question.examples.push_back(std::move(read));
    co_await Pause{};
  }
}

Task<> read_definition(const Field& field, Question& question) {
  question.instructions = co_await read_description(field["instructions"]);
  question.structured_instructions = structured(field["instructions"]);
  const Field type = field["type"];
  const std::string_view name = type.given() && type.json().is_string()
                                    ? std::string_view(type.json().get_ref<const std::string&>())
                                    : "";
  if (name == "choice") {
    co_await read_labels(field["criteria"], question);
  } else if (name == "score") {
    question.type = QuestionType::score;
    co_await read_levels(field["criteria"], question);
  } else if (name == "noul") {
    question.type = QuestionType::noul;
    co_await read_outcomes(field, question);
  } else if (name == "tags") {
    question.type = QuestionType::tags;
    co_await read_labels(field["criteria"], question);
  } else {
    type.fail(R"(This must be "choice", "score", "noul" or "tags".)");
  }
}

Task<Question> read_question(const Field& field) {
  Question question;
  question.id = field.key();
  field.check_name(question.id);
  if (!field.require("a question") || !field.is_object()) co_return question;
  field.allow_only({"type", "instructions", "criteria", "examples", "head"});
  co_await read_definition(field, question);
  co_await read_examples(field["examples"], 0, question);
  if (field["head"].is_object()) question.head = field["head"].json();
  co_return question;
}

// System One clients add fields of their own, so only those whose loss would matter are refused.
void refuse_misleading(const Field& root) {
  root.refuse_misspellings({"id", "model", "routing", "state", "questions"});
  const auto refuse = [&](Names names, std::string_view message) {
    for (const std::string_view name : names) {
      if (root[name].given()) root[name].fail(message);
    }
  };
  refuse({"primary", "fallback", "allow_remote", "allowRemote", "deadline_ms", "escalate_below"},
         "This belongs inside `routing`.");
  refuse({"instructions", "criteria", "examples", "head"}, "This belongs inside a question.");
  refuse({"signal"}, "This belongs in the call's second argument.");
  refuse({"assets", "images"}, "Offhand reads text only.");
}

}  // namespace

Task<EvaluateRequest> parse_evaluate(std::string_view text) {
  Json json = co_await parse_request_text(text);
  Problems problems;
  const Field root(json, problems);
  EvaluateRequest request;
  request.routing = read_envelope(root);
  refuse_misleading(root);
  root["state"].require("the text or JSON to judge");
  request.state = (co_await root["state"].content()).value_or("");
  root["questions"].require("an object from id to question");
  for (const Field& field : root["questions"].members(1, kMaxQuestions, "questions")) {
    request.questions.push_back(co_await read_question(field));
    co_await Pause{};
  }
  problems.throw_if_any();
  if (Json& state = json.at("state"); !state.is_string()) request.structured_state.swap(state);
  co_return request;
}

Task<TeachRequest> parse_teach(std::string_view text) {
  const Json json = co_await parse_request_text(text);
  Problems problems;
  const Field root(json, problems);
  read_envelope(root);
  root.allow_only({"id", "model", "routing", "type", "instructions", "criteria", "examples", "head",
                   "cross_validate", "spelling_only"});
  TeachRequest request;
  co_await read_definition(root, request.question);
  root["examples"].require("an array of {state, answer}");
  co_await read_examples(root["examples"], 1, request.question);
  if (root["head"].is_object()) request.question.head = root["head"].json();
  request.cross_validate = root["cross_validate"].boolean().value_or(false);
  request.spelling_only = root["spelling_only"].boolean().value_or(false);
  problems.throw_if_any();
  co_return request;
}

std::string_view type_name(QuestionType type) {
  if (type == QuestionType::choice) return "choice";
  if (type == QuestionType::tags) return "tags";
  return type == QuestionType::score ? "score" : "noul";
}

std::string question_pointer(const Question& question) {
  return question.id.empty() ? "" : child_pointer("/questions", question.id);
}

}  // namespace offhand::contract
