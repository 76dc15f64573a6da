#pragma once

// The reader's verdicts on what the pointer proposes. scripts/train/pointing/claims.py words the
// claims alike.

#include <map>

#include "calls/pointer/grouping.h"

namespace offhand::pointer {

// The reader has the whole text, so a claim need only say enough to tell its values apart.
inline constexpr std::size_t kMaxValueTokens = 32;

// Each method gives the log-odds of one claim for each thing. The reader caches the text, so a
// claim costs only its own words.
class Check {
 public:
  Check(const model::Adapted& adapted, const Input& input, Work& work);

  // That the text asks for the tool.
  Task<Floats> tools(std::span<const contract::Tool* const> tools);
  // That it asks for the tool with these values, and perhaps with others too.
  Task<Floats> calls(const contract::Tool& tool, const forms::Form& form,
                     std::span<const Filling> calls);
  // That these words are a request of their own, and not part of another.
  Task<Floats> further_requests(std::span<const Range> clauses);

 private:
  struct Claim {
    std::size_t window;
    nn::Tokens question, leaf;

    auto operator<=>(const Claim&) const = default;
  };

  nn::Tokens question_of(const contract::Tool& tool);
  nn::Tokens leaf_of(const forms::Form& form, const Filling& call, std::size_t window);
  [[nodiscard]] bool holds(std::size_t window, Range words) const;
  [[nodiscard]] std::size_t window_for(std::span<const Range> places) const;
  Task<Floats> judge(std::vector<Claim> claims);

  const model::Adapted& adapted_;
  const Input& input_;
  Work& work_;
  Wording wording_;
  std::vector<text::Token> text_;
  std::vector<Range> windows_;
  std::map<Claim, float> judged_;
};

}  // namespace offhand::pointer
