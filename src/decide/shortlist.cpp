#include "decide/shortlist.h"

#include "kernels/vector_ops.h"

namespace offhand::decide {

Shortlist::Shortlist(arch::Floats encoder_logits) : logits_(std::move(encoder_logits)) {
  for (std::size_t i = 0; i < logits_.size() && kept_.size() < kLength; ++i) {
    std::size_t ahead = 0;
    for (std::size_t j = 0; j < logits_.size(); ++j) {
      if (logits_[j] > logits_[i] || (logits_[j] == logits_[i] && j < i)) ++ahead;
    }
    if (ahead < kLength) kept_.push_back(i);
  }
}

arch::Floats Shortlist::merge(std::span<const float> kept_logits) const {
  const float shift = kernels::log_sum_exp(pick(logits_)) - kernels::log_sum_exp(kept_logits);
  arch::Floats merged = logits_;
  for (std::size_t i = 0; i < kept_.size(); ++i) merged[kept_[i]] = kept_logits[i] + shift;
  return merged;
}

}  // namespace offhand::decide
