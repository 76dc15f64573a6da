#include "calls/written/responses.h"

#include <algorithm>
#include <utility>

#include "calls/forms/response.h"
#include "calls/forms/transcript.h"
#include "calls/written/grounding.h"
#include "english/commands.h"
#include "model/eligibility.h"

namespace offhand::written {
namespace {

Error reply_too_long(const ReplyDecoder& decoder, const std::string& pointer) {
  return model::refusal("reply_too_long",
                        "The model had not finished after " + std::to_string(decoder.room()) +
                            " tokens or " + std::to_string(kMaxCalls) +
                            " calls. Ask for less at once, or load with a larger contextLength.",
                        pointer)
      .with("limit", decoder.room());
}

Task<forms::Record> record_of(const forms::Form& form, const Grounded& grounded,
                              const forms::Transcript& said, forms::Known& known) {
  known = forms::with_reply(std::move(known), form, grounded.value);
  known.sources = &grounded.sources;
  const std::vector<forms::Pick> none;
  co_return co_await forms::build_record(form, none, said.text, known, said.query_start);
}

bool contradicts(const Json& earlier, const Json& later) {
  if (earlier.is_array() && later.is_array()) return false;  // A list may be filled in.
  if (!earlier.is_object() || !later.is_object()) return !later.is_null() && earlier != later;
  for (const auto& [key, value] : earlier.get_ref<const Json::object_t&>()) {
    const Json* other = find_member(later, key);
    if (other != nullptr && contradicts(value, *other)) return true;
  }
  return false;
}

// Keeps a pending list's items, and writes `later`'s over them one by one.
void merge(Json& earlier, const Json& later) {
  if (earlier.is_array() && later.is_array()) {
    for (std::size_t i = 0; i < later.size(); ++i) {
      if (i == earlier.size()) earlier.push_back(nullptr);
      merge(earlier[i], later[i]);
    }
  } else if (earlier.is_object() && later.is_object()) {
    for (const auto& [key, value] : later.get_ref<const Json::object_t&>()) {
      merge(earlier[key], value);
    }
  } else if (!later.is_null()) {
    earlier = later;
  }
}

// Turns one reply's calls into those of the response.
class CallReader {
 public:
  CallReader(const contract::CallRequest& request, float ceiling)
      : request_(request),
        said_(forms::transcript_of(request)),
        grounding_(said_.text, request.conventions),
        ceiling_(ceiling),
        is_continued_(request.pending.size()) {}

  Task<> read(const Written& call) {
    const auto& name = call.parts[0].value.get_ref<const std::string&>();
    const auto tool = static_cast<std::size_t>(
        std::ranges::find(request_.tools, name, &contract::Tool::name) - request_.tools.begin());
    const forms::Form form = co_await forms::read_form(request_.tools[tool]);
    Grounded grounded = grounding_.ground(call.parts[1], form);
    float confidence = std::min(ceiling_, call.probability * grounded.certainty);

    const contract::Pending* pending = continued_by(tool, grounded.value);
    if (pending != nullptr) {
      Json merged = pending->arguments;
      merge(merged, grounded.value);
      if (merged == pending->arguments) co_return;  // The model only said it again.
      grounded.value = std::move(merged);
      confidence *= pending->confidence;
      is_continued_[pending - request_.pending.data()] = true;
    }
    co_await add(tool, form, grounded, pending, confidence);
  }

  // Drops the calls from the first repeat on. False if there is none.
  bool drop_loop() {
    for (std::size_t i = 1; i < calls_.size(); ++i) {
      for (std::size_t j = 0; j < i; ++j) {
        if (calls_[i].name != calls_[j].name || calls_[i].record.value != calls_[j].record.value) {
          continue;
        }
        calls_.resize(i);
        return true;
      }
    }
    return false;
  }

  // An answer to one pending call leaves the others waiting. A new command drops them.
  Task<std::vector<forms::Call>> finish() {
    const bool is_answer = std::ranges::find(is_continued_, true) != is_continued_.end();
    for (std::size_t i = 0; is_answer && i < is_continued_.size(); ++i) {
      if (is_continued_[i]) continue;
      const contract::Pending& pending = request_.pending[i];
      const forms::Form form = co_await forms::read_form(request_.tools[pending.tool]);
      const Grounded nothing;
      co_await add(pending.tool, form, nothing, &pending, pending.confidence);
    }
    co_return std::move(calls_);
  }

 private:
  Task<> add(std::size_t tool, const forms::Form& form, const Grounded& grounded,
             const contract::Pending* pending, float confidence) {
    forms::Known known = forms::known_for(request_, tool, pending);
    forms::Record record = co_await record_of(form, grounded, said_, known);
    calls_.push_back({request_.tools[tool].name, std::move(record), confidence});
  }

  // The first waiting call to the tool that `arguments` agree with.
  [[nodiscard]] const contract::Pending* continued_by(std::size_t tool,
                                                      const Json& arguments) const {
    for (std::size_t i = 0; i < is_continued_.size(); ++i) {
      const contract::Pending& pending = request_.pending[i];
      if (!is_continued_[i] && pending.tool == tool && !contradicts(pending.arguments, arguments)) {
        return &pending;
      }
    }
    return nullptr;
  }

  const contract::CallRequest& request_;
  forms::Transcript said_;
  Grounding grounding_;
  float ceiling_;
  std::vector<bool> is_continued_;  // For each pending call.
  std::vector<forms::Call> calls_;
};

}  // namespace

Task<ShownTool> show_tool(const contract::Tool& tool) {
  Json schema = co_await tool.parameters();
  co_await forms::read_form(schema, tool.schema_pointer);
  co_return ShownTool{tool.name, tool.description, std::move(schema), tool.schema_pointer};
}

std::optional<Json> refuse_unread(const contract::CallRequest& request) {
  model::require_countable(request.query, request.query_pointer);
  const english::Words words(request.query, english::Words::Split::spans);
  if (words.size() > 0 && (request.pending.empty() || !english::is_dismissal(words))) {
    return std::nullopt;
  }
  return forms::call_response({}, 1, model::usage_json(0, 0));
}

Task<Json> respond(const contract::CallRequest& request, const Reply& reply,
                   const ReplyDecoder& decoder) {
  const bool ran_out = decoder.ran_out() || reply.values.size() == kMaxCalls;
  // A model that is stuck in a loop has said all that it will, but is not to be trusted.
  CallReader reader(request, ran_out ? 0 : reply.ceiling);
  for (const Written& call : reply.values) co_await reader.read(call);
  if (ran_out && !reader.drop_loop()) throw reply_too_long(decoder, request.query_pointer);
  std::vector<forms::Call> calls = co_await reader.finish();
  float confidence = std::min(reply.probability, reply.ceiling);
  for (const forms::Call& call : calls) confidence = std::min(confidence, call.confidence);
  co_return forms::call_response(std::move(calls), confidence, decoder.usage());
}

Task<Json> respond(const contract::ExtractRequest& request, const forms::Form& form,
                   const Reply& reply, const ReplyDecoder& decoder) {
  if (decoder.ran_out()) throw reply_too_long(decoder, "/text");
  Grounded grounded;
  if (!reply.values.empty()) {
    grounded = Grounding(request.text, request.conventions).ground(reply.values[0], form);
  }
  const forms::Transcript said{request.text};
  forms::Known known;
  forms::Record record = co_await record_of(form, grounded, said, known);
  co_return forms::extract_response(std::move(record),
                                    std::min(reply.probability * grounded.certainty, reply.ceiling),
                                    decoder.usage());
}

}  // namespace offhand::written
