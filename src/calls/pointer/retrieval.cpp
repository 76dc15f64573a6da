#include "calls/pointer/retrieval.h"

#include <algorithm>

#include "kernels/vector_ops.h"

namespace offhand::pointer {
namespace {

// A text nominates the tools that are nearly as close to it as the closest.
constexpr float kMostLag = 0.035F;
constexpr std::size_t kMostForRequest = 4;
constexpr std::size_t kMostForClause = 2;
constexpr std::size_t kMostWithReserves = 6;
constexpr std::size_t kMostToolBytes = 1000;
constexpr std::size_t kToolsAtOnce = 16;

std::string cache_key(const contract::Tool& tool) {
  return {reinterpret_cast<const char*>(&tool.hash), sizeof tool.hash};
}

std::string summary_of(const contract::Tool& tool, const forms::Form& form) {
  std::string summary =
      english::words_of(tool.name) + ": " + tool.description.substr(0, kMostToolBytes);
  for (const forms::Slot& slot : form.slots) {
    if (summary.size() > kMostToolBytes) break;
    summary += ", " + english::words_of(slot.name);
    for (const forms::SlotOption& option :
         std::span(slot.options).first(std::min<std::size_t>(slot.options.size(), 6))) {
      if (option.value.is_string()) summary += " " + english::words_of(option.label);
    }
  }
  return summary;
}

void add_closest(std::vector<Candidate>& candidates, const Floats& text,
                 const std::vector<Floats>& tools, bool is_whole) {
  Floats cosines;
  cosines.reserve(tools.size());
  for (const Floats& tool : tools) cosines.push_back(kernels::dot(text, tool.data()));
  const float closest = *std::ranges::max_element(cosines);
  const std::size_t most = std::min(tools.size(), is_whole ? kMostWithReserves : kMostForClause);
  for (std::size_t rank = 0; rank < most; ++rank) {
    const auto next = std::ranges::max_element(cosines);
    const float lag = closest - *next;
    const Candidate candidate{static_cast<std::size_t>(next - cosines.begin()), *next, lag,
                              !(lag <= kMostLag) || rank >= kMostForRequest};
    if (candidate.is_reserve && !is_whole) return;
    *next = -2;
    const auto known = std::ranges::find(candidates, candidate.tool, &Candidate::tool);
    if (known == candidates.end()) {
      candidates.push_back(candidate);
    } else {
      *known = {candidate.tool, std::max(known->cosine, candidate.cosine),
                std::min(known->lag, candidate.lag), known->is_reserve && candidate.is_reserve};
    }
  }
}

}  // namespace

Task<std::vector<Floats>> Retriever::tool_vectors(std::span<const contract::Tool> tools) {
  std::vector<Floats> vectors(tools.size());
  std::vector<std::size_t> fresh;
  std::vector<arch::Tokens> summaries;
  for (std::size_t i = 0; i < tools.size(); ++i) {
    if (const Floats* known = vectors_.find(cache_key(tools[i]))) {
      vectors[i] = *known;
    } else {
      fresh.push_back(i);
      const forms::Form form = co_await forms::read_form(tools[i]);
      arch::Tokens& tokens = summaries.emplace_back(encoder_.tokenize(summary_of(tools[i], form)));
      tokens.resize(std::min(tokens.size(), encoder_.max_tokens()));
    }
    if (fresh.empty() || (fresh.size() < kToolsAtOnce && i + 1 < tools.size())) continue;
    const std::vector<Floats> made = co_await encoder_.embed(summaries);
    for (std::size_t j = 0; j < fresh.size(); ++j) {
      vectors[fresh[j]] = made[j];
      vectors_.add(cache_key(tools[fresh[j]]), made[j]);
    }
    fresh.clear();
    summaries.clear();
  }
  co_return vectors;
}

Task<std::vector<Candidate>> Retriever::shortlist(std::span<const contract::Tool> tools,
                                                  const Input& input) {
  const std::vector<Floats> vectors = co_await tool_vectors(tools);
  std::vector<arch::Tokens> texts{encoder_.tokenize(input.words.text())};
  const bool fits = texts[0].size() <= encoder_.max_tokens();
  if (!fits) texts.clear();
  if (!fits || (input.clauses.size() > 1 && tools.size() > 1)) {
    for (const Range clause : input.clauses) {
      arch::Tokens& tokens = texts.emplace_back(encoder_.tokenize(input.words.text_of(clause)));
      tokens.resize(std::min(tokens.size(), encoder_.max_tokens()));
      co_await Pause{};
    }
  }
  std::vector<Candidate> candidates;
  const std::vector<Floats> embedded = co_await encoder_.embed(texts);
  for (std::size_t i = 0; i < embedded.size(); ++i) {
    add_closest(candidates, embedded[i], vectors, fits && i == 0);
    co_await Pause{};
  }
  co_return candidates;
}

}  // namespace offhand::pointer
