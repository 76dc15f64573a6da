#include <algorithm>
#include <array>
#include <utility>

#include "arch/config.h"
#include "calls/forms/transcript.h"
#include "calls/written/methods.h"
#include "calls/written/reply_decoder.h"
#include "calls/written/responses.h"
#include "model/eligibility.h"

namespace offhand::written {
namespace {

// The template's own text around a call's JSON.
struct CallSyntax {
  explicit CallSyntax(const arch::Config& syntax)
      : openings(syntax.texts("openings")),
        closing(syntax.text("closing", "")),
        separators(syntax.texts("separators")),
        layout{syntax.text("arguments_key", "arguments"),
               syntax.flag("is_list", false) ? kMaxCalls : 0, closing.starts_with('\n')} {}

  std::vector<std::string> openings;    // Any of them starts the first call.
  std::string closing;                  // After each call.
  std::vector<std::string> separators;  // Any of them then starts another.
  CallLayout layout;
};

class ChatCaller final : public model::Caller {
 public:
  explicit ChatCaller(const model::Parts& parts)
      : text_generator_(*parts.text_generator),
        tokenizer_(text_generator_.component().tokenizer()),
        workspace_(parts.workspace) {}

  model::Job call(contract::CallRequest request, const model::JobContext& context,
                  model::JobStatus& status) override {
    arch::Tokens prompt = tokenize(context, request.query_pointer);
    return write_calls(std::move(request), std::move(prompt),
                       CallSyntax(arch::Config(&context.call_syntax)), status);
  }

  model::Job extract(contract::ExtractRequest request, const model::JobContext& context,
                     model::JobStatus& status) override {
    return write_record(std::move(request), tokenize(context, "/text"), status);
  }

  void add_limits(Json& limits) const override {
    limits["context_length"] = text_generator_.generator().limits().prompt;
  }

 private:
  [[nodiscard]] arch::Tokens tokenize(const model::JobContext& context,
                                      const std::string& pointer) const {
    std::vector<text::Piece> pieces;
    pieces.reserve(context.chat.size());
    for (const auto& [text, trusted] : context.chat) pieces.push_back({text, trusted});
    model::require_countable(pieces, pointer, text_generator_.generator().limits().prompt);
    if (pieces.empty()) {
      throw model::refusal("chat_template", "The model's chat template gave no prompt.", pointer);
    }
    return encode(tokenizer_, pieces);
  }

  [[nodiscard]] arch::Tokens tokens_of(std::string_view markup) const {
    return encode(tokenizer_, std::array{text::Piece{markup, true}});
  }

  // Writes the likeliest of `openings` if the tokens that start them are together likelier than any
  // other token. To write anything else is to decline.
  Task<bool> open_call(ReplyDecoder& decoder, const std::vector<std::string>& openings,
                       const CallSyntax& syntax, Reply& reply) {
    arch::Floats probabilities = co_await decoder.probabilities();
    const grammar::Vocabulary& vocabulary = text_generator_.vocabulary();
    arch::Tokens likeliest;
    float most = 0, total = 0;
    for (const std::string& opening : openings) {
      const std::string text = opening + (syntax.layout.most_listed > 0 ? "[" : "") + "{\"name\"";
      arch::Tokens tokens = tokens_of(opening);
      float share = tokens.empty() ? 0 : std::exchange(probabilities[tokens[0]], 0.0F);
      for (TokenId id = 0; id < probabilities.size(); ++id) {
        const std::string_view bytes = vocabulary.bytes(id);
        if (bytes.empty() || !(text.starts_with(bytes) || bytes.starts_with(text))) continue;
        share += std::exchange(probabilities[id], 0.0F);
      }
      total += share;
      if (share > most) likeliest = std::move(tokens);
      most = std::max(most, share);
    }
    const bool calls = total > std::ranges::max(probabilities);
    reply.probability *= calls ? total : 1 - total;
    if (calls) decoder.put(likeliest);
    co_return calls;
  }

  model::Job write_calls(contract::CallRequest request, arch::Tokens prompt, CallSyntax syntax,
                         model::JobStatus& status) {
    if (std::optional<Json> refusal = refuse_unread(request)) co_return *refusal;
    ReplyDecoder decoder(text_generator_, workspace_);
    decoder.admit(std::move(prompt), request.query.size(), request.query_pointer);
    std::vector<ShownTool> tools;
    tools.reserve(request.tools.size());
    for (const contract::Tool& tool : request.tools) tools.push_back(co_await show_tool(tool));
    const std::size_t input_bytes = forms::transcript_of(request).text.size();
    const grammar::Grammar grammar =
        co_await calls_grammar(tools, syntax.layout, input_bytes, "/tools");
    co_await decoder.wait(status);
    co_await decoder.read_prompt();

    Reply reply;
    bool goes_on = co_await open_call(decoder, syntax.openings, syntax, reply);
    while (goes_on && reply.values.size() < kMaxCalls) {
      std::optional<Written> written = co_await decoder.write(grammar);
      if (!written) break;
      // A call is as unsure as the choice to make the first.
      if (reply.values.empty()) reply.ceiling = reply.probability;
      reply.probability *= written->probability;
      if (syntax.layout.most_listed > 0) {
        reply.values = std::move(written->parts);
        break;
      }
      reply.values.push_back(std::move(*written));
      if (syntax.separators.empty()) break;
      decoder.put(tokens_of(syntax.closing.substr(decoder.ended_line() ? 1 : 0)));
      goes_on = !decoder.ran_out() && co_await open_call(decoder, syntax.separators, syntax, reply);
    }
    co_return co_await respond(request, reply, decoder);
  }

  model::Job write_record(contract::ExtractRequest request, arch::Tokens prompt,
                          model::JobStatus& status) {
    const forms::Form form = co_await forms::read_form(request.schema, "/schema");
    const grammar::Grammar grammar = co_await record_grammar(request.schema, request.text.size());
    ReplyDecoder decoder(text_generator_, workspace_);
    decoder.admit(std::move(prompt), request.text.size(), "/text");
    co_await decoder.wait(status);
    co_await decoder.read_prompt();

    Reply reply;
    if (std::optional<Written> written = co_await decoder.write(grammar)) {
      reply.probability = written->probability;
      reply.values.push_back(std::move(*written));
    }
    co_return co_await respond(request, form, reply, decoder);
  }

  model::TextGenerator& text_generator_;
  const text::Tokenizer& tokenizer_;
  nn::Workspace& workspace_;
};

bool chat_caller_needs(const model::ComponentPlan& component, std::string_view task,
                       const std::vector<model::ComponentPlan>& /*all*/) {
  // T5 generates too, but it starts a text of its own and cannot be given the start of a turn.
  if (component.adapter || !component.architecture->generates || component.architecture->scores) {
    return false;
  }
  const std::string chat = arch::Config(&component.chat).text("template", "");
  // The host refuses a request if the template names its tools and still leaves them out.
  return task == "call" ? chat.find("tools") != std::string::npos : !chat.empty();
}

std::unique_ptr<model::Caller> create_chat_caller(const model::Parts& parts) {
  return std::make_unique<ChatCaller>(parts);
}

}  // namespace

const model::Method<model::Caller> kChatCalls = {chat_caller_needs, create_chat_caller};

}  // namespace offhand::written
