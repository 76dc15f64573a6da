#include "calls/written/scribe.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "model/eligibility.h"

namespace offhand::writing {
namespace {

constexpr std::size_t kLeastReplyTokens = 32;

}  // namespace

arch::Tokens encode(const text::Tokenizer& tokenizer, std::span<const text::Piece> pieces) {
  arch::Tokens ids;
  for (const text::Token& token : tokenizer.encode(pieces)) ids.push_back(token.id);
  return ids;
}

Scribe::Scribe(tasks::Writer& writer, nn::Workspace& workspace)
    : writer_(writer),
      ticket_(writer.turns()),
      window_(writer.generator(), workspace, std::nullopt) {}

Task<> Scribe::wait(tasks::JobStatus& status) {
  while ((status.is_waiting = !ticket_.is_up())) co_await Pause{};
}

void Scribe::admit(arch::Tokens prompt, std::size_t input_bytes, const char* pointer) {
  const std::size_t context = writer_.generator().limits().prompt;
  prompt_ = std::move(prompt);
  if (prompt_.size() + kLeastReplyTokens > context) {
    throw tasks::too_long(
        "With its schemas and room for a reply, the text", prompt_.size() + kLeastReplyTokens,
        context, "Shorten the text or the schemas, or use a model with a longer context.", pointer);
  }
  room_ = std::min(context - prompt_.size(), kReplyTokens + input_bytes);
}

Task<> Scribe::read_prompt() {
  co_await window_.read(prompt_);
}

void Scribe::put(std::span<const TokenId> tokens) {
  ran_out_ = ran_out_ || tokens.size() > room_ - written_;
  if (ran_out_) return;
  unfed_.insert(unfed_.end(), tokens.begin(), tokens.end());
  written_ += tokens.size();
}

Task<> Scribe::settle() {
  co_await window_.feed(unfed_);
  unfed_.clear();
}

Task<arch::Floats> Scribe::odds() {
  co_await settle();
  arch::Floats odds(writer_.vocabulary().size());
  window_.all_logits(odds);
  const float best = std::ranges::max(odds);
  double total = 0;
  for (float& each : odds) total += each = std::exp(each - best);
  if (!std::isfinite(total)) throw tasks::numeric_fault();
  for (float& each : odds) each /= static_cast<float>(total);
  co_return odds;
}

decode::GenerationOptions Scribe::options(std::size_t most, arch::Tokens ends) const {
  decode::GenerationOptions options = writer_.greedy_options();
  options.matcher.max_tokens = most;
  options.end_tokens = std::move(ends);
  return options;
}

Task<decode::GenerationResult> Scribe::run(decode::Generation& generation) {
  co_await settle();
  decode::GenerationResult result = co_await generation.run(window_);
  written_ += result.fed_tokens;
  put(std::span(result.tokens).subspan(result.fed_tokens));
  co_return result;
}

Task<> Scribe::muse(std::size_t most, arch::Tokens ends) {
  ends.insert(ends.end(), writer_.end_tokens().begin(), writer_.end_tokens().end());
  decode::Generation generation(grammar::any_text(), writer_.vocabulary(),
                                options(std::min(most, (room_ - written_) / 2), std::move(ends)),
                                {});
  co_await run(generation);
}

Task<std::optional<Written>> Scribe::write(grammar::Grammar grammar) {
  const grammar::Vocabulary& vocabulary = writer_.vocabulary();
  decode::GenerationOptions weighed = options(room_ - written_, writer_.end_tokens());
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
    if (!std::isfinite(result.probabilities[i])) throw tasks::numeric_fault();
    end += vocabulary.bytes(result.tokens[i]).size();
    tokens.push_back({end, result.probabilities[i]});
  }
  co_return read_written(result.text, tokens);
}

}  // namespace offhand::writing
