#include "calls/written/tool_retrieval.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

#include "calls/written/responses.h"
#include "model/eligibility.h"

namespace offhand::written {
namespace {

// About 1,500 tools.
constexpr std::size_t kCacheBytes = std::size_t{1} << 20;
// Of the tools that one request reads for the first time.
constexpr std::size_t kMaxNewTokens = 200'000;

std::string key_of(const contract::Tool& tool) {
  return {reinterpret_cast<const char*>(&tool.hash), sizeof tool.hash};
}

}  // namespace

ToolRetrieval::ToolRetrieval(arch::Probed& model, const NeedlePrompt& prompt,
                             std::size_t max_tokens)
    : model_(model), prompt_(prompt), max_tokens_(max_tokens), vectors_(kCacheBytes) {}

arch::Tokens ToolRetrieval::encode(std::string_view text, const std::string& pointer) const {
  model::require_countable(text, pointer, max_tokens_);
  arch::Tokens tokens = prompt_.encode_plain(text);
  if (tokens.size() <= max_tokens_) return tokens;
  throw model::too_long("This", tokens.size(), max_tokens_, "Shorten it.", pointer);
}

Task<arch::Tokens> ToolRetrieval::encode_tool(const contract::CallRequest& request,
                                              std::size_t tool) const {
  const ShownTool shown = co_await show_tool(request.tools[tool]);
  co_return encode(prompt_.describe(shown), "/tools/" + std::to_string(tool));
}

Task<arch::Floats> ToolRetrieval::similarities(const contract::CallRequest& request) {
  const arch::Tokens query_tokens = encode(request.query, request.query_pointer);
  // Whatever would refuse the request does so before the model works.
  std::size_t work = 0;
  for (std::size_t tool = 0; tool < request.tools.size(); ++tool) {
    if (vectors_.find(key_of(request.tools[tool])) != nullptr) continue;
    work += (co_await encode_tool(request, tool)).size();
    if (work > kMaxNewTokens) {
      throw model::refusal("too_much_work",
                           "The tools that this model has not seen yet take over " +
                               std::to_string(kMaxNewTokens) + " tokens. Send fewer new ones.",
                           "/tools")
          .with("work", work)
          .with("work_limit", kMaxNewTokens);
    }
    co_await Pause{};
  }

  const arch::Floats query = co_await model_.retrieval_vector(query_tokens);
  const auto similarity = [&](const arch::Floats& vector) {
    const float product = std::inner_product(query.begin(), query.end(), vector.begin(), 0.0F);
    if (!std::isfinite(product)) throw model::numeric_fault();
    return product;
  };
  // The known ones go first, since the others may push them out of the cache.
  arch::Floats scores(request.tools.size());
  std::vector<std::size_t> unknown;
  for (std::size_t tool = 0; tool < request.tools.size(); ++tool) {
    if (const arch::Floats* known = vectors_.find(key_of(request.tools[tool]))) {
      scores[tool] = similarity(*known);
    } else {
      unknown.push_back(tool);
    }
  }
  for (const std::size_t tool : unknown) {
    const arch::Tokens tokens = co_await encode_tool(request, tool);
    arch::Floats vector = co_await model_.retrieval_vector(tokens);
    scores[tool] = similarity(vector);
    vectors_.add(key_of(request.tools[tool]), std::move(vector));
  }
  co_return scores;
}

Task<std::vector<ShownTool>> ToolRetrieval::choose(const contract::CallRequest& request) {
  constexpr float kChosen = -std::numeric_limits<float>::infinity();
  arch::Floats scores(request.tools.size(), kChosen);
  if (model_.has_retrieval() && request.tools.size() > kShown) {
    scores = co_await similarities(request);
    for (const contract::Pending& pending : request.pending) scores[pending.tool] = kChosen;
    while (static_cast<std::size_t>(std::ranges::count(scores, kChosen)) < kShown) {
      *std::ranges::max_element(scores) = kChosen;
    }
  }
  std::vector<ShownTool> shown;
  for (std::size_t tool = 0; tool < scores.size(); ++tool) {
    if (scores[tool] != kChosen) continue;
    shown.push_back(co_await show_tool(request.tools[tool]));
  }
  co_return shown;
}

}  // namespace offhand::written
