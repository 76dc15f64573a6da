#pragma once

#include <vector>

#include "arch/probed.h"
#include "calls/written/needle_prompt.h"
#include "contract/call.h"
#include "model/vector_cache.h"

namespace offhand::written {

// Chooses the tools that Needle is shown.
class ToolRetrieval {
 public:
  static constexpr std::size_t kShown = 5;

  // `max_tokens` is the longest text that the model reads.
  ToolRetrieval(arch::Probed& model, const NeedlePrompt& prompt, std::size_t max_tokens);

  // The tools of the pending calls and those nearest to the query, in the request's order. Without
  // a retrieval head, all of them. The generator must be the caller's to use.
  Task<std::vector<ShownTool>> choose(const contract::CallRequest& request);

 private:
  [[nodiscard]] arch::Tokens encode(std::string_view text, const std::string& pointer) const;
  Task<arch::Tokens> encode_tool(const contract::CallRequest& request, std::size_t tool) const;
  Task<arch::Floats> similarities(const contract::CallRequest& request);

  arch::Probed& model_;
  const NeedlePrompt& prompt_;
  std::size_t max_tokens_;
  model::VectorCache vectors_;
};

}  // namespace offhand::written
