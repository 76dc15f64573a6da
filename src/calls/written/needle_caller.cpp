#include <array>
#include <cmath>
#include <utility>

#include "arch/config.h"
#include "calls/forms/transcript.h"
#include "calls/written/methods.h"
#include "calls/written/responses.h"
#include "calls/written/tool_retrieval.h"
#include "model/eligibility.h"
#include "text/unicode.h"

namespace offhand::written {
namespace {

constexpr std::size_t kReasoningTokens = 192;

// Needle extracts by calling the schema as its only tool, whose arguments must be an object.
ShownTool tool_for(const Json& schema, bool is_wrapped) {
  const auto annotation = [&](const char* key, const char* fallback) -> std::string {
    const auto found = schema.find(key);
    return found != schema.end() && found->is_string() ? found->get<std::string>() : fallback;
  };
  ShownTool tool{annotation("title", "extract"),
                 annotation("description", "Extract a record from the text."), schema, "/schema"};
  if (is_wrapped) {
    tool.parameters = parse_json(R"({"type":"object","properties":{"value":0}})");
    tool.parameters["properties"]["value"] = schema;
  }
  return tool;
}

class NeedleCaller final : public model::Caller {
 public:
  explicit NeedleCaller(const model::Parts& parts)
      : text_generator_(*parts.text_generator),
        workspace_(parts.workspace),
        model_(*text_generator_.component().network().probed()),
        prompt_(text_generator_.component().tokenizer(),
                arch::Config(&parts.plan.components[0].config).size("needle_version")),
        retrieval_(model_, prompt_, text_generator_.generator().limits().prompt) {}

  model::Job call(contract::CallRequest request, const model::JobContext& /*context*/,
                  model::JobStatus& status) override {
    if (std::optional<Json> refusal = refuse_unread(request)) co_return *refusal;
    require_near_context(request.query, request.query_pointer);
    ReplyDecoder decoder(text_generator_, workspace_);
    co_await decoder.wait(status);
    const std::vector<ShownTool> tools = co_await retrieval_.choose(request);
    const std::size_t pinned =
        admit(decoder, prompt_.encode(tools, request.conventions.now, request.query, &request),
              request.query.size(), request.query_pointer, "/tools");
    // GCC 12 destroys an aggregate twice if it is made within a `co_await` expression.
    const CallLayout layout{.most_listed = kMaxCalls};
    const std::size_t input_bytes = forms::transcript_of(request).text.size();
    grammar::Grammar grammar = co_await calls_grammar(tools, layout, input_bytes, "/tools");
    const Reply reply = co_await answer(decoder, pinned, std::move(grammar));
    co_return co_await respond(request, reply, decoder);
  }

  model::Job extract(contract::ExtractRequest request, const model::JobContext& /*context*/,
                     model::JobStatus& status) override {
    require_near_context(request.text, "/text");
    const forms::Form form = co_await forms::read_form(request.schema, "/schema");
    const bool is_wrapped = form.root.kind != forms::FormPart::Kind::object;
    std::array tools = {tool_for(request.schema, is_wrapped)};
    ReplyDecoder decoder(text_generator_, workspace_);
    co_await decoder.wait(status);
    const std::size_t pinned =
        admit(decoder, prompt_.encode(tools, request.conventions.now, request.text),
              request.text.size(), "/text", "/schema");
    // The grammar wraps it again, since its references start from its own root.
    tools[0].parameters = request.schema;
    const CallLayout layout{.most_listed = 1, .wrapping_key = is_wrapped ? "value" : ""};
    grammar::Grammar grammar =
        co_await calls_grammar(tools, layout, request.text.size(), "/schema");
    Reply reply = co_await answer(decoder, pinned, std::move(grammar));
    if (!reply.values.empty()) {
      Written arguments = std::move(reply.values[0].parts[1]);
      if (is_wrapped) {
        reply.values = std::move(arguments.parts);
      } else {
        reply.values[0] = std::move(arguments);
      }
    }
    co_return co_await respond(request, form, reply, decoder);
  }

  void add_limits(Json& limits) const override {
    limits["pinned_tokens"] = model_.max_pinned();
    limits["context_length"] = text_generator_.generator().limits().prompt;
  }

 private:
  // Tokenizing takes 80 bytes a character, so a text far past the context is counted in slices.
  // Each cut may add a few tokens, which is why one near the limit is left to the exact count.
  void require_near_context(std::string_view text, const std::string& pointer) const {
    constexpr std::size_t kSliceBytes = 2048;
    const std::size_t context = text_generator_.generator().limits().prompt;
    model::require_countable(text, pointer, context);
    std::size_t tokens = 0;
    for (std::size_t at = 0; at < text.size();) {
      std::size_t end = std::min(at + kSliceBytes, text.size());
      while (end < text.size() && text::is_continuation_byte(text[end])) ++end;
      tokens += text_generator_.component().tokenizer().encode(text.substr(at, end - at)).size();
      at = end;
    }
    if (tokens <= context + context / 16) return;
    throw model::too_long("The text", tokens, context,
                          "Shorten it, or use a model with a longer context.", pointer);
  }

  // Returns how many tokens to pin.
  std::size_t admit(ReplyDecoder& decoder, NeedlePrompt::Encoded prompt, std::size_t input_bytes,
                    const std::string& input_pointer, const char* schema_pointer) {
    if (prompt.pinned > model_.max_pinned()) {
      throw model::too_long(
          "What must stay in view, the date and the schemas,", prompt.pinned, model_.max_pinned(),
          "Send fewer or shorter ones, or load with a larger contextLength.", schema_pointer);
    }
    decoder.admit(std::move(prompt.tokens), input_bytes, input_pointer);
    return prompt.pinned;
  }

  Task<> reason(ReplyDecoder& decoder) {
    const arch::Floats probabilities = co_await decoder.probabilities();
    if (probabilities[prompt_.call] > probabilities[prompt_.think]) co_return;
    const arch::Tokens line_break =
        text_generator_.vocabulary().spell("\n").value_or(arch::Tokens());
    decoder.put({&prompt_.think, 1});
    const arch::Tokens ends = {prompt_.end_think, prompt_.call};
    co_await decoder.write_text(kReasoningTokens, ends);
    decoder.put({&prompt_.end_think, 1});
    decoder.put(line_break);
  }

  Task<Reply> answer(ReplyDecoder& decoder, std::size_t pinned, grammar::Grammar grammar) {
    model_.pin(pinned);
    co_await decoder.read_prompt();
    co_await reason(decoder);
    decoder.put({&prompt_.call, 1});
    Reply reply;
    std::optional<Written> calls = co_await decoder.write(std::move(grammar));
    if (!calls) co_return reply;
    reply.values = std::move(calls->parts);
    reply.probability = calls->probability;
    if (!model_.has_confidence()) co_return reply;
    decoder.put(std::array{prompt_.end_call, prompt_.end_turn});
    co_await decoder.settle();
    reply.ceiling = model_.confidence();
    if (!std::isfinite(reply.ceiling)) throw model::numeric_fault();
    co_return reply;
  }

  model::TextGenerator& text_generator_;
  nn::Workspace& workspace_;
  arch::Probed& model_;
  NeedlePrompt prompt_;
  ToolRetrieval retrieval_;
};

bool needle_caller_needs(const model::ComponentPlan& component, std::string_view /*task*/,
                         const std::vector<model::ComponentPlan>& /*all*/) {
  return arch::Config(&component.config).text("model_type", "") == "needle";
}

std::unique_ptr<model::Caller> create_needle_caller(const model::Parts& parts) {
  return std::make_unique<NeedleCaller>(parts);
}

}  // namespace

const model::Method<model::Caller> kNeedleCalls = {needle_caller_needs, create_needle_caller};

}  // namespace offhand::written
