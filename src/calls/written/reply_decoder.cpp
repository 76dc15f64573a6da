#include "calls/written/reply_decoder.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "model/eligibility.h"

namespace offhand::written {
namespace {

constexpr std::size_t kLeastReplyTokens = 32;

}  // namespace

arch::Tokens encode(const text::Tokenizer& tokenizer, std::span<const text::Piece> pieces) {
  arch::Tokens ids;
  for (const text::Token& token : tokenizer.encode(pieces)) ids.push_back(token.id);
  return ids;
}

ReplyDecoder::ReplyDecoder(model::TextGenerator& text_generator, nn::Workspace& workspace)
    : text_generator_(text_generator),
      ticket_(text_generator.turns()),
      window_(text_generator.generator(), workspace, std::nullopt) {}

Task<> ReplyDecoder::wait(model::JobStatus& status) {
  while ((status.is_waiting = !ticket_.is_up())) co_await Pause{};
}

void ReplyDecoder::admit(arch::Tokens prompt, std::size_t input_bytes, const std::string& pointer) {
  const std::size_t context = text_generator_.generator().limits().prompt;
  prompt_ = std::move(prompt);
  if (prompt_.size() + kLeastReplyTokens > context) {
    throw model::too_long(
        "With its schemas and room for a reply, the text", prompt_.size() + kLeastReplyTokens,
        context, "Shorten the text or the schemas, or use a model with a longer context.", pointer);
  }
  room_ = std::min(context - prompt_.size(), kReplyTokens + input_bytes);
}

Task<> ReplyDecoder::read_prompt() {
  co_await window_.read(prompt_);
}

void ReplyDecoder::put(std::span<const TokenId> tokens) {
  ran_out_ = ran_out_ || tokens.size() > room_ - written_;
  if (ran_out_) return;
  unfed_.insert(unfed_.end(), tokens.begin(), tokens.end());
  written_ += tokens.size();
}

Task<> ReplyDecoder::settle() {
  co_await window_.feed(unfed_);
  unfed_.clear();
}

Task<arch::Floats> ReplyDecoder::probabilities() {
  co_await settle();
  arch::Floats probabilities(text_generator_.vocabulary().size());
  window_.all_logits(probabilities);
  const float best = std::ranges::max(probabilities);
  double total = 0;
  for (float& each : probabilities) total += each = std::exp(each - best);
  if (!std::isfinite(total)) throw model::numeric_fault();
  for (float& each : probabilities) each /= static_cast<float>(total);
  co_return probabilities;
}

decode::GenerationOptions ReplyDecoder::options(std::size_t most, arch::Tokens ends) const {
  decode::GenerationOptions options = text_generator_.greedy_options();
  options.matcher.max_tokens = most;
  options.end_tokens = std::move(ends);
  return options;
}

Task<decode::GenerationResult> ReplyDecoder::run(decode::Generation& generation) {
  co_await settle();
  decode::GenerationResult result = co_await generation.run(window_);
  written_ += result.fed_tokens;
  put(std::span(result.tokens).subspan(result.fed_tokens));
  co_return result;
}

Task<> ReplyDecoder::write_text(std::size_t most, arch::Tokens ends) {
  ends.insert(ends.end(), text_generator_.end_tokens().begin(), text_generator_.end_tokens().end());
  decode::Generation generation(grammar::any_text(), text_generator_.vocabulary(),
                                options(std::min(most, (room_ - written_) / 2), std::move(ends)),
                                {});
  co_await run(generation);
}

Task<std::optional<Written>> ReplyDecoder::write(grammar::Grammar grammar) {
  const grammar::Vocabulary& vocabulary = text_generator_.vocabulary();
  decode::GenerationOptions weighed = options(room_ - written_, text_generator_.end_tokens());
  weighed.probabilities = true;
  std::optional<decode::Generation> generation;
  try {
    generation.emplace(grammar, vocabulary, std::move(weighed), nullptr);
  } catch (const Error& error) {
    if (error.reason != "max_tokens_too_small") throw;
    ran_out_ = true;
  }
  if (ran_out_) co_return std::nullopt;

  const decode::GenerationResult result = co_await run(*generation);
  ran_out_ = result.finish_reason == decode::FinishReason::length;
  ended_line_ = result.text.ends_with('\n');
  std::vector<WrittenToken> tokens;
  std::size_t end = 0;
  for (std::size_t i = 0; i < result.tokens.size(); ++i) {
    if (!std::isfinite(result.probabilities[i])) throw model::numeric_fault();
    end += vocabulary.bytes(result.tokens[i]).size();
    tokens.push_back({end, result.probabilities[i]});
  }
  co_return read_written(result.text, tokens);
}

}  // namespace offhand::written
