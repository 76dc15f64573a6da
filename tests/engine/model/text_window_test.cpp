#include "model/text_window.h"

#include <doctest/doctest.h>

#include <numeric>

using namespace offhand;

namespace {

// Records the text that a model would be looking at.
struct Recorder final : arch::Generator {
  arch::Tokens text;
  nn::Linear unused;

  [[nodiscard]] Limits limits() const override { return {10, 10, true}; }
  [[nodiscard]] std::span<const TokenId> end_tokens() const override { return {}; }
  [[nodiscard]] const nn::Linear& head() const override { return unused; }
  [[nodiscard]] const float* state() const override { return nullptr; }
  void use_exact_cache(bool /*exact*/) override {}
  Task<std::size_t> read(std::span<const TokenId> prompt) override {
    text.assign(prompt.begin(), prompt.end());
    co_return 0;
  }
  Task<> feed(std::span<const TokenId> tokens) override {
    text.insert(text.end(), tokens.begin(), tokens.end());
    co_return;
  }
};

}  // namespace

TEST_CASE("a sliding window keeps its pinned start and the latest tokens, however they arrive") {
  nn::Workspace workspace;
  Recorder stepwise;
  model::TextWindow window(stepwise, workspace, 3);
  arch::Tokens all = {0, 1, 2, 3};
  window.read(all).finish();
  for (TokenId next = 4; next < 40; ++next) {
    all.push_back(next);
    window.feed({&next, 1}).finish();

    arch::Tokens expected(all.size() - window.forgotten());
    std::iota(expected.begin(), expected.begin() + 3, 0);
    std::iota(expected.begin() + 3, expected.end(), 3 + window.forgotten());
    CHECK(stepwise.text == expected);
    CHECK(expected.size() <= 10);
    CHECK(expected.size() >= std::min<std::size_t>(all.size(), 7));

    Recorder at_once;
    model::TextWindow(at_once, workspace, 3).read(all).finish();
    CHECK(at_once.text == expected);
  }
}
