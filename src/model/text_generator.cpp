#include "model/text_generator.h"

#include <algorithm>
#include <array>

#include "model/eligibility.h"
#include "model/text_window.h"

namespace offhand::model {
namespace {

using contract::GenerateRequest;

// Under a sliding window, the part that moves must hold at least this many tokens.
constexpr std::size_t kMinWindow = 16;
constexpr std::size_t kBytesASlice = std::size_t{128} << 10;

std::string prompt_pointer(const GenerateRequest& request) {
  return request.prompt ? "/prompt" : "/messages";
}

// A model with no chat template, such as T5, reads the messages as paragraphs.
std::string plain_prompt(const GenerateRequest& request) {
  if (request.prompt) return *request.prompt;
  std::string text;
  for (const contract::Message& message : request.messages) {
    if (request.has_tools || message.has_tool_calls) {
      throw refusal("no_tool_support",
                    "This model has no chat template, so it cannot be shown tools or tool calls.",
                    "/messages");
    }
    text += (text.empty() ? "" : "\n\n") + message.content;
  }
  return text;
}

Task<grammar::Grammar> compile(const GenerateRequest& request) {
  if (request.schema) {
    co_return co_await grammar::compile_schema(*request.schema, "/schema",
                                               grammar::OtherKeys::left_out);
  }
  co_return request.regex ? grammar::compile_regex(*request.regex) : grammar::any_text();
}

double per_second(std::size_t tokens, double milliseconds) {
  return milliseconds > 0 ? 1000.0 * static_cast<double>(tokens) / milliseconds : 0;
}

}  // namespace

TextGenerator::TextGenerator(const Component& component, nn::Workspace& workspace,
                             std::string_view chat_end)
    : component_(component), workspace_(workspace) {
  const text::Tokenizer& tokenizer = component.tokenizer();
  std::ranges::copy_if(generator().end_tokens(), std::back_inserter(end_tokens_),
                       [&](TokenId token) { return token < tokenizer.size(); });
  const std::optional<TokenId> turn_end = tokenizer.find(chat_end);
  if (turn_end && std::ranges::find(end_tokens_, *turn_end) == end_tokens_.end()) {
    end_tokens_.push_back(*turn_end);
  }
  if (end_tokens_.empty()) throw bad_model("The model names no end token.");
}

const grammar::Vocabulary& TextGenerator::vocabulary() {
  if (!vocabulary_) {
    const text::Tokenizer& tokenizer = component_.tokenizer();
    std::vector<std::string> tokens(tokenizer.size());
    for (TokenId id = 0; id < tokens.size(); ++id) tokens[id] = tokenizer.token_bytes(id);
    for (const TokenId id : end_tokens_) tokens[id].clear();
    vocabulary_.emplace(std::move(tokens));
  }
  return *vocabulary_;
}

Task<TextGenerator::Prompt> TextGenerator::tokenize(const GenerateRequest& request,
                                                    const JobContext& context) const {
  const text::Tokenizer& tokenizer = component_.tokenizer();
  Prompt prompt;
  std::size_t pinned = 0;
  const bool slides = request.sliding_window && generator().limits().shared;
  const std::size_t limit = slides ? SIZE_MAX : generator().limits().prompt;
  if (context.chat.empty()) {
    const std::string text = plain_prompt(request);
    require_countable(text, prompt_pointer(request), limit);
    if (tokenizer.unknown_id()) require_readable(component_, text, prompt_pointer(request));
    prompt.tokens = tokenizer.wrap(tokenizer.encode(text));
  } else {
    std::vector<text::Piece> pieces;
    std::size_t pinned_bytes = 0;
    for (const auto& [text, trusted] : context.chat) {
      if (pieces.size() < context.pinned_pieces) pinned_bytes += text.size();
      pieces.push_back({text, trusted});
    }
    require_countable(pieces, prompt_pointer(request), limit);
    for (std::size_t next = 0, start = 0; next < pieces.size();) {
      // A long chat is cut before control tokens, which no other token can span.
      const std::size_t first = next;
      std::size_t bytes = 0;
      while (next < pieces.size() && (bytes < kBytesASlice || !pieces[next].trusted)) {
        bytes += pieces[next++].text.size();
      }
      for (const text::Token& token : tokenizer.encode({&pieces[first], next - first})) {
        prompt.tokens.push_back(token.id);
        pinned += start + token.begin < pinned_bytes ? 1 : 0;
      }
      start += bytes;
      co_await Pause{};
    }
  }
  if (prompt.tokens.empty()) {
    throw refusal("empty_prompt", "This model needs some text to continue.",
                  prompt_pointer(request));
  }
  if (slides) prompt.pinned = pinned;
  co_return prompt;
}

std::size_t TextGenerator::budget(const GenerateRequest& request, const Prompt& prompt) const {
  const arch::Generator::Limits limits = generator().limits();
  const std::string pointer = prompt_pointer(request);
  const std::size_t length = prompt.tokens.size();
  // A budget that runs out under a constraint puts placeholders in the place of values.
  const std::size_t most = limits.shared ? limits.prompt : limits.output;
  const std::size_t wanted =
      request.max_tokens.value_or(request.schema || request.regex ? most : kDefaultMaxTokens);
  if (prompt.pinned) {
    if (*prompt.pinned + kMinWindow <= limits.prompt) return wanted;
    throw too_long("With room for a reply, the pinned system prompt", *prompt.pinned + kMinWindow,
                   limits.prompt, kShortenOrEnlarge, pointer);
  }
  if (!limits.shared) {
    if (length > limits.prompt)
      throw too_long("The prompt", length, limits.prompt, "Shorten it.", pointer);
    if (wanted <= limits.output) return wanted;
    throw too_long("The output asked for", wanted, limits.output, "Lower max_tokens.",
                   "/max_tokens");
  }
  // The default shrinks to what is left, but a budget that the caller set is never cut.
  const std::size_t needed = length + request.max_tokens.value_or(1);
  if (needed <= limits.prompt) return std::min(wanted, limits.prompt - length);
  throw too_long(
      "With room for the reply, the prompt", needed, limits.prompt,
      "Shorten it, lower max_tokens, set sliding_window, or load with a larger contextLength.",
      pointer);
}

decode::GenerationOptions TextGenerator::greedy_options() const {
  const text::Tokenizer& tokenizer = component_.tokenizer();
  decode::GenerationOptions options;
  options.matcher.encode = [&tokenizer](std::string_view text) {
    std::vector<text::LostCharacter> lost;
    arch::Tokens ids;
    for (const text::Token& token : tokenizer.encode(std::array{text::Piece{text, false}}, lost)) {
      ids.push_back(token.id);
    }
    return ids;
  };
  return options;
}

decode::GenerationOptions TextGenerator::options(const GenerateRequest& request,
                                                 const Prompt& prompt) const {
  decode::GenerationOptions options = greedy_options();
  options.matcher.max_tokens = budget(request, prompt);
  options.matcher.block_scripts = request.block_scripts;
  options.matcher.skip_leading_space = component_.tokenizer().adds_leading_space();
  options.sampling.temperature = request.temperature;
  options.sampling.top_k = request.top_k;
  options.sampling.top_p = request.top_p;
  options.sampling.min_p = request.min_p;
  options.sampling.repetition_penalty = request.repetition_penalty;
  options.sampling.seed = *request.seed;
  options.limits.stop = request.stop;
  options.limits.max_sentences = request.max_sentences.value_or(0);
  options.end_tokens = end_tokens_;
  if (generator().limits().shared) options.prompt = prompt.tokens;
  options.surprisal = request.surprisal;
  return options;
}

Job TextGenerator::generate(GenerateRequest request, const JobContext& context, JobStatus& status) {
  if (!request.seed) request.seed = context.seed;
  const grammar::Grammar grammar = co_await compile(request);
  const Prompt prompt = co_await tokenize(request, context);
  const grammar::Vocabulary& tokens = vocabulary();
  co_await Pause{};
  decode::GenerationOptions settings = options(request, prompt);
  settings.chosen = context.chosen;
  settings.choices = &status.chosen;
  decode::Generation generation(grammar, tokens, std::move(settings),
                                [&status](std::string_view text) { status.text += text; });

  const Turns::Ticket ticket(turns_);
  while ((status.is_waiting = !ticket.is_up())) co_await Pause{};

  TextWindow window(generator(), workspace_, prompt.pinned);
  const double started = context.now_ms();
  const std::size_t cached = co_await window.read(prompt.tokens);
  const std::size_t prefilled = prompt.tokens.size() - window.forgotten() - cached;
  const double prefill_ended = context.now_ms();
  co_await window.feed(generator().opening());
  const decode::GenerationResult result = co_await generation.run(window);

  Json stats = {
      {"tokens_per_second", per_second(result.tokens.size(), context.now_ms() - prefill_ended)},
      {"prefill_tokens_per_second", per_second(prefilled, prefill_ended - started)},
      {"cached_tokens", cached},
      {"forced_tokens", result.forced_tokens},
      {"forgotten_tokens", window.forgotten()},
      {"repeated_share", result.repeated_share},
      {"seed", *request.seed}};
  if (result.mean_surprisal) stats["mean_surprisal"] = *result.mean_surprisal;
  Json response = {{"text", result.text},
                   {"finish_reason", decode::name_of(result.finish_reason)},
                   {"stats", std::move(stats)},
                   {"usage", usage_json(prompt.tokens.size(), result.tokens.size())}};
  if (request.schema) response["value"] = parse_json(result.text);
  co_return response;
}

}  // namespace offhand::model
