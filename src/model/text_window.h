#pragma once

#include <optional>

#include "arch/network.h"
#include "decode/sequence.h"

namespace offhand::model {

// A generator as the generation loop sees it, with an optional sliding window.
//
// When the text outgrows the context, the older half of what is not pinned is dropped and the rest
// is read again. The model then always sees positions that it was trained on, and what it sees
// depends only on the text's length, so the next turn of a chat reuses this one's cache.
class TextWindow final : public decode::Sequence {
 public:
  // With `pinned`, the window slides, and that many tokens at the start always stay.
  TextWindow(arch::Generator& generator, nn::Workspace& workspace,
             std::optional<std::size_t> pinned)
      : generator_(generator), workspace_(workspace), pinned_(pinned) {}

  // Starts from a prompt. Returns how many of its tokens needed no work.
  Task<std::size_t> read(arch::Tokens prompt);

  Task<> feed(std::span<const TokenId> tokens) override;
  void all_logits(std::span<float> out) override;
  void some_logits(std::span<const TokenId> tokens, std::span<float> out) override;

  [[nodiscard]] std::size_t forgotten() const { return forgotten_; }

 private:
  // Drops what the window has moved past. Returns false if that is nothing.
  bool slide();

  arch::Generator& generator_;
  nn::Workspace& workspace_;
  std::optional<std::size_t> pinned_;
  arch::Tokens visible_;
  std::size_t forgotten_ = 0;
};

}  // namespace offhand::model
