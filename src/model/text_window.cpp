#include "model/text_window.h"

#include <algorithm>

namespace offhand::model {

bool TextWindow::slide() {
  const std::size_t context = generator_.limits().prompt;
  if (!pinned_ || visible_.size() <= context) return false;
  const std::size_t stride = kernels::divide_up(context - *pinned_, 2);
  const std::size_t dropped = kernels::round_up(visible_.size() - context, stride);
  const auto first = visible_.begin() + static_cast<std::ptrdiff_t>(*pinned_);
  visible_.erase(first, first + static_cast<std::ptrdiff_t>(dropped));
  forgotten_ += dropped;
  return true;
}

Task<std::size_t> TextWindow::read(arch::Tokens prompt) {
  visible_ = std::move(prompt);
  slide();
  co_return co_await generator_.read(visible_);
}

Task<> TextWindow::feed(std::span<const TokenId> tokens) {
  visible_.insert(visible_.end(), tokens.begin(), tokens.end());
  if (slide()) {
    co_await generator_.read(visible_);
  } else if (!tokens.empty()) {
    co_await generator_.feed(tokens);
  }
}

void TextWindow::all_logits(std::span<float> out) {
  generator_.logits(workspace_, {}, out);
}

void TextWindow::some_logits(std::span<const TokenId> tokens, std::span<float> out) {
  generator_.logits(workspace_, tokens, out);
}

}  // namespace offhand::model
