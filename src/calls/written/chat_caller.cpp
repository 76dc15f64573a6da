#include "calls/written/chat_caller.h"

#include <algorithm>
#include <array>
#include <utility>

#include "arch/config.h"
#include "calls/written/responses.h"
#include "calls/written/scribe.h"
#include "model/eligibility.h"

namespace offhand::tasks {
namespace {

using writing::Reply;
using writing::Scribe;

// The template's own text around a call's JSON.
struct CallSyntax {
  explicit CallSyntax(const arch::Config& syntax)
      : openings(syntax.texts("openings")),
        closing(syntax.text("closing", "")),
        separators(syntax.texts("separators")),
        layout{syntax.text("arguments_key", "arguments"),
               syntax.flag("is_list", false) ? writing::kMaxCalls : 0, closing.starts_with('\n')} {}

  std::vector<std::string> openings;    // Any of them starts the first call.
  std::string closing;                  // After each call.
  std::vector<std::string> separators;  // Any of them then starts another.
  writing::CallLayout layout;
};

class ChatCaller final : public Caller {
 public:
  explicit ChatCaller(const Parts& parts)
      : writer_(*parts.writer),
        tokenizer_(writer_.component().tokenizer()),
        workspace_(parts.workspace) {}

  Job call(contract::CallRequest request, const JobContext& context, JobStatus& status) override {
    return write_calls(std::move(request), tokenize(context, "/query"),
                       CallSyntax(arch::Config(&context.call_syntax)), status);
  }

  Job extract(contract::ExtractRequest request, const JobContext& context,
              JobStatus& status) override {
    return write_record(std::move(request), tokenize(context, "/text"), status);
  }

  void add_limits(Json& limits) const override {
    limits["context_length"] = writer_.generator().limits().prompt;
  }

 private:
  [[nodiscard]] arch::Tokens tokenize(const JobContext& context, const char* pointer) const {
    std::vector<text::Piece> pieces;
    for (const auto& [text, trusted] : context.chat) {
      require_countable(text, pointer);
      pieces.push_back({text, trusted});
    }
    if (pieces.empty()) {
      throw refusal("chat_template", "The model's chat template gave no prompt.", pointer);
    }
    return writing::encode(tokenizer_, pieces);
  }

  [[nodiscard]] arch::Tokens tokens_of(std::string_view markup) const {
    return writing::encode(tokenizer_, std::array{text::Piece{markup, true}});
  }

  // Writes the likeliest of `openings` if the tokens that start them are together likelier than any
  // other token. To write anything else is to decline.
  Task<bool> open_call(Scribe& scribe, const std::vector<std::string>& openings,
                       const CallSyntax& syntax, Reply& reply) {
    arch::Floats odds = co_await scribe.odds();
    const grammar::Vocabulary& vocabulary = writer_.vocabulary();
    arch::Tokens likeliest;
    float most = 0, total = 0;
    for (const std::string& opening : openings) {
      const std::string text = opening + (syntax.layout.most_listed > 0 ? "[" : "") + "{\"name\"";
      arch::Tokens tokens = tokens_of(opening);
      float share = tokens.empty() ? 0 : std::exchange(odds[tokens[0]], 0.0F);
      for (TokenId id = 0; id < odds.size(); ++id) {
        const std::string_view bytes = vocabulary.bytes(id);
        if (bytes.empty() || !(text.starts_with(bytes) || bytes.starts_with(text))) continue;
        share += std::exchange(odds[id], 0.0F);
      }
      total += share;
      if (share > most) likeliest = std::move(tokens);
      most = std::max(most, share);
    }
    const bool calls = total > std::ranges::max(odds);
    reply.probability *= calls ? total : 1 - total;
    if (calls) scribe.put(likeliest);
    co_return calls;
  }

  Job write_calls(contract::CallRequest request, arch::Tokens prompt, CallSyntax syntax,
                  JobStatus& status) {
    if (std::optional<Json> refusal = writing::refuse_unread(request)) co_return *refusal;
    Scribe scribe(writer_, workspace_);
    scribe.admit(std::move(prompt), request.query.size(), "/query");
    std::vector<writing::ShownTool> tools;
    tools.reserve(request.tools.size());
    for (const contract::Tool& tool : request.tools) tools.push_back(writing::show_tool(tool));
    const grammar::Grammar grammar =
        writing::calls_grammar(tools, syntax.layout, request.query.size(), "/tools");
    co_await scribe.wait(status);
    co_await scribe.read_prompt();

    Reply reply;
    bool goes_on = co_await open_call(scribe, syntax.openings, syntax, reply);
    while (goes_on && reply.values.size() < writing::kMaxCalls) {
      std::optional<writing::Written> written = co_await scribe.write(grammar);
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
      scribe.put(tokens_of(syntax.closing.substr(scribe.ended_line() ? 1 : 0)));
      goes_on = !scribe.ran_out() && co_await open_call(scribe, syntax.separators, syntax, reply);
    }
    co_return writing::respond(request, reply, scribe);
  }

  Job write_record(contract::ExtractRequest request, arch::Tokens prompt, JobStatus& status) {
    const forms::Form form = forms::read_form(request.schema, "/schema");
    const grammar::Grammar grammar = writing::record_grammar(request.schema, request.text.size());
    Scribe scribe(writer_, workspace_);
    scribe.admit(std::move(prompt), request.text.size(), "/text");
    co_await scribe.wait(status);
    co_await scribe.read_prompt();

    Reply reply;
    if (std::optional<writing::Written> written = co_await scribe.write(grammar)) {
      reply.probability = written->probability;
      reply.values.push_back(std::move(*written));
    }
    co_return writing::respond(request, form, reply, scribe);
  }

  Writer& writer_;
  const text::Tokenizer& tokenizer_;
  nn::Workspace& workspace_;
};

bool needs(const ComponentPlan& component, std::string_view task,
           const std::vector<ComponentPlan>& /*all*/) {
  if (component.adapter || !component.architecture->generates) return false;
  const std::string chat = arch::Config(&component.chat).text("template", "");
  // The host refuses a request if the template names its tools and still leaves them out.
  return task == "call" ? chat.find("tools") != std::string::npos : !chat.empty();
}

std::unique_ptr<Caller> create(const Parts& parts) {
  return std::make_unique<ChatCaller>(parts);
}

}  // namespace

const Method<Caller> kChatCalls = {needs, create};

}  // namespace offhand::tasks
