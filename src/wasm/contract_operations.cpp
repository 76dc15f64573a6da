#include <utility>

#include "calls/forms/remote.h"
#include "contract/call.h"
#include "contract/reply.h"
#include "contract/request.h"
#include "contract/tags.h"
#include "grammar/grammar.h"
#include "wasm/jobs.h"

// The payload of each operation is a request, as JSON text. Each starts a job, and none needs a
// model.
namespace offhand::wasm {
namespace {

const std::string& argument(const JobInput& input, const char* name) {
  return input.args.at(name).get_ref<const std::string&>();
}

model::Job validate(JobInput& input) {
  const std::string& task = argument(input, "task");
  if (task == "call") {
    co_await contract::parse_call(input.request);
  } else if (task == "extract") {
    co_await contract::parse_extract(input.request);
  } else if (task == "teach") {
    co_await contract::parse_teach(input.request);
  } else if (task == "embed") {
    co_await contract::parse_embed(input.request);
  } else if (task == "generate") {
    co_await contract::parse_generate(input.request);
  } else {
    co_await contract::parse_evaluate(input.request);
  }
  co_return Json::object();
}

Json outline_question(const contract::Question& question, const std::string& id) {
  Json options = Json::array();
  for (const auto& [label, description, structured] : question.options) {
    Json option = Json::object();
    append_member(option, "label", label);
    append_member(option, "description", description);
    options.push_back(std::move(option));
  }
  Json outline = Json::object();
  append_member(outline, "id", id);
  if (id != question.id) append_member(outline, "tag_of", question.id);
  append_member(outline, "pointer", contract::question_pointer(question));
  append_member(outline, "type", std::string(contract::type_name(question.type)));
  append_member(outline, "instructions", question.instructions);
  append_member(outline, "options", std::move(options));
  return outline;
}

// A valid evaluate request as ordered lists of text: `Outline` in web/sdk/relay/outline.ts.
model::Job outline(JobInput& input) {
  const auto request = co_await contract::parse_evaluate(input.request);
  Json questions = Json::array();
  const std::vector<contract::Question> relayed = contract::with_tags_as_nouls(request.questions);
  const std::vector<std::string> ids = contract::relayed_ids(request.questions);
  for (std::size_t i = 0; i < ids.size(); ++i) {
    questions.push_back(outline_question(relayed[i], ids[i]));
    co_await Pause{};
  }
  Json outline = Json::object();
  append_member(outline, "state", request.state);
  append_member(outline, "questions", std::move(questions));
  co_return outline;
}

model::Job check_reply(JobInput& input) {
  const auto request = co_await contract::parse_evaluate(input.request);
  co_return contract::check_reply(request, argument(input, "reply"));
}

// Refuses a constraint that cannot be enforced, before the request is sent anywhere.
model::Job check_schema(JobInput& input) {
  if (argument(input, "task") == "extract") {
    const auto request = co_await contract::parse_extract(input.request);
    co_await grammar::compile_schema(request.schema);
  } else {
    const auto request = co_await contract::parse_generate(input.request);
    if (request.schema) co_await grammar::compile_schema(*request.schema);
    if (request.regex) grammar::compile_regex(*request.regex);
  }
  co_return Json::object();
}

model::Job list_tools(JobInput& input) {
  const auto request = co_await contract::parse_call(input.request);
  co_return co_await forms::list_tools(request);
}

float confidence(const JobInput& input) {
  const auto given = input.args.find("confidence");
  return given != input.args.end() && given->is_number() ? static_cast<float>(given->get<double>())
                                                         : 1;
}

model::Job check_calls(JobInput& input) {
  const auto request = co_await contract::parse_call(input.request);
  co_return co_await forms::check_calls(request, input.args.at("calls"), confidence(input));
}

model::Job check_record(JobInput& input) {
  const auto request = co_await contract::parse_extract(input.request);
  co_return co_await forms::check_record(request, argument(input, "reply"), confidence(input));
}

model::Job check_text(JobInput& input) {
  const auto request = co_await contract::parse_generate(input.request);
  co_return co_await forms::check_text(request, argument(input, "reply"));
}

}  // namespace

std::optional<Json> run_contract_operation(const Operation& operation) {
  static constexpr std::pair<std::string_view, model::Job (*)(JobInput&)> kJobs[] = {
      {"validate", validate},         {"outline", outline},       {"check_reply", check_reply},
      {"check_schema", check_schema}, {"list_tools", list_tools}, {"check_calls", check_calls},
      {"check_record", check_record}, {"check_text", check_text}};
  for (const auto& [name, work] : kJobs) {
    if (name == operation.name) return start_job(operation, work);
  }
  return std::nullopt;
}

}  // namespace offhand::wasm
