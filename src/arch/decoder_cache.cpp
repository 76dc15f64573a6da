#include "arch/decoder_cache.h"

#include <algorithm>
#include <cstring>

namespace offhand::arch {

DecoderCache::DecoderCache(const DecoderShape& shape, kernels::Device* device) {
  std::size_t floats = 0;
  for (std::size_t i = 0; i < shape.layers; ++i) {
    homes_.push_back(shape.is_recurrent[i] ? floats : key_values_.size());
    if (shape.is_recurrent[i]) {
      floats += shape.recurrence.state_floats();
    } else {
      key_values_.emplace_back(shape.keys, shape.context, device);
    }
  }
  state_.resize(floats);
  for (Saved& saved : saved_) saved.state.resize(state_.size());
}

std::uint64_t DecoderCache::resident_bytes(const DecoderShape& shape) {
  const std::uint64_t recurrent = shape.is_recurrent.count();
  const std::size_t copies = 1 + std::tuple_size_v<Marks>;
  return (shape.layers - recurrent) *
             kernels::KeyValues::resident_bytes(shape.keys, shape.context) +
         recurrent * copies * shape.recurrence.state_floats() * sizeof(float);
}

std::size_t DecoderCache::common_start(std::span<const TokenId> text) const {
  return std::ranges::mismatch(tokens_, text).in1 - tokens_.begin();
}

void DecoderCache::rewind(std::size_t length) {
  if (!state_.empty() && (is_torn_ || length < size())) {
    for (Saved& saved : saved_) {
      if (saved.length > length) saved.length = 0;
    }
    const Saved& latest = *std::ranges::max_element(saved_, {}, &Saved::length);
    length = latest.length;
    if (length == 0) {
      std::memset(state_.data(), 0, state_.size() * sizeof(float));
    } else {
      std::ranges::copy(latest.state, state_.begin());
    }
  }
  tokens_.resize(std::min(length, size()));
  is_torn_ = false;
}

std::size_t DecoderCache::step_size(std::size_t wanted) const {
  for (const std::size_t mark : planned_) {
    if (!state_.empty() && mark > size()) wanted = std::min(wanted, mark - size());
  }
  return wanted;
}

void DecoderCache::end_step(std::span<const TokenId> tokens) {
  tokens_.insert(tokens_.end(), tokens.begin(), tokens.end());
  is_torn_ = false;
  for (std::size_t i = 0; i < saved_.size(); ++i) {
    if (planned_[i] != size()) continue;
    saved_[i].length = size();
    std::ranges::copy(state_, saved_[i].state.begin());
  }
}

}  // namespace offhand::arch
