#pragma once

#include <span>
#include <vector>

#include "arch/decoder.h"

namespace offhand::arch {

// Kev: a Qwen3 or Qwen3.5 with a head that points at one of a question's options. It writes no
// text. It holds one text at a time, so its users take turns.
class Kev final : public Network {
 public:
  Kev(const Config& config, const weights::TensorStore& tensors, nn::Workspace& workspace,
      std::size_t context_length);

  [[nodiscard]] std::size_t max_tokens() const { return decoder_.limits().prompt; }

  // A logit for each option. `text` is a state of `shared` tokens and then a question, whose
  // options end at `ends`, counted from the question's start.
  Task<Floats> point(std::span<const TokenId> text, std::size_t shared,
                     std::vector<std::size_t> ends);

 private:
  Decoder decoder_;
  nn::Workspace& workspace_;
  nn::Linear query_, key_;
};

}  // namespace offhand::arch
