#pragma once

#include <cstddef>

#include "base/error.h"
#include "base/json.h"

namespace offhand::model {

inline constexpr std::size_t kMaxStateTokens = 12'000;

// The tokens that a request would put through the models, counted before any of them runs.
class Work {
 public:
  // Room for 1,000 questions with full prompts.
  static constexpr std::size_t kLimit = 520'000;

  // Throws `ineligible` as soon as the limit is passed, so a huge request is not counted to its
  // end.
  void add(std::size_t tokens) {
    tokens_ += tokens;
    if (tokens_ <= kLimit) return;
    throw Error(ErrorCode::ineligible, "too_much_work",
                "This request would put over " + std::to_string(kLimit) +
                    " tokens through the models. Send fewer questions or examples at once, or "
                    "shorter texts.")
        .with("work", tokens_)
        .with("work_limit", kLimit);
  }

  [[nodiscard]] std::size_t tokens() const { return tokens_; }

 private:
  std::size_t tokens_ = 0;
};

// What `preflight` says of a request that is eligible.
inline Json eligible_json(std::size_t state_tokens, std::size_t limit, std::size_t work) {
  return {{"eligible", true},
          {"tokens", state_tokens},
          {"limit", limit},
          {"work", work},
          {"work_limit", Work::kLimit}};
}

}  // namespace offhand::model
