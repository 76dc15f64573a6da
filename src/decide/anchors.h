#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "decide/features.h"

// A linear correction cannot overturn one sure answer without moving many others. Anchors can,
// since each acts only on its own example and on texts that are very like it.
namespace offhand::decide {

struct Anchor {
  static constexpr std::size_t kSketchDigits = 128;
  using Sketch = std::array<std::uint8_t, kSketchDigits>;

  std::uint64_t identity = 0;
  Sketch sketch{};                  // The signs of its rotated features, four to a digit.
  std::vector<std::size_t> answer;  // One option, or the tags that apply, ascending.
  arch::Floats lifts;               // The log-odds that the answer lacked. For tags, each one's.
};

// A hash of the text without its spaces. Its digits get few bits, to keep a guess from finding
// them.
std::uint64_t identity_of(std::string_view state);

// The anchor that makes `logits` sure of `answer`, for this text.
Anchor make_anchor(std::string_view state, const Features& features, const arch::Floats& logits,
                   std::vector<std::size_t> answer, bool is_for_tags);

// By how much the answer's logit leads its closest rival's. For tags, the least lead of any.
float lead_of(const arch::Floats& logits, std::span<const std::size_t> answer, bool is_for_tags);

// Moves a text's logits with the anchor that is its own, or else the nearest, if any is near.
void follow_anchors(arch::Floats& logits, std::span<const Anchor> anchors, std::string_view state,
                    const Features& features, bool is_for_tags);

}  // namespace offhand::decide
