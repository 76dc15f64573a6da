#pragma once

#include <optional>

#include "decide/anchors.h"
#include "decide/features.h"

namespace offhand::decide {

// Where a score's levels are, from -1 to 1.
arch::Floats level_places(std::size_t levels);
// The slope of a score's logits over those places.
float lean(const arch::Floats& logits);
// The logits with `stretch` times that slope added, which spreads the answers over the scale.
arch::Floats stretched(arch::Floats logits, float stretch);

// A linear correction to a question's untaught logits, with anchors for the examples that need
// more. Options are in the order shown.
struct Head {
  static constexpr float kLargestCode = 31;
  // The weight of the correction where the examples cannot show what it is worth.
  static constexpr float kUsualTrust = 4;
  // Only a head that is extended many times has more. It then loses its oldest.
  static constexpr std::size_t kMaxAnchors = 4000;

  std::optional<std::uint64_t> model;  // None if it needs only the spelling.
  float untaught_weight = 1;
  float trust = kUsualTrust;
  float stretch = 0;          // Of a score's untaught logits, before all else.
  arch::Floats has_examples;  // 1 or 0 for each option.
  arch::Floats bias;
  arch::Floats scales = arch::Floats(kBlocks);
  Blocks codes;  // Whole numbers, a row for each option. Empty for a block that it does not use.
  bool is_for_tags = false;          // Then each logit stands alone.
  bool has_other_languages = false;  // Among its examples, on a model for English.
  std::vector<Anchor> anchors{};

  // The correction alone, which is what a passage of a long text gets.
  [[nodiscard]] arch::Floats logits(const Features& features) const;
  [[nodiscard]] arch::Floats anchored_logits(const Features& features,
                                             std::string_view state) const;

  // Rounds a block's weights, a row for each option, to its codes.
  void set_block(std::size_t block, arch::Floats weights);
  // Adds another head's correction, at that head's trust, to the logits that this one gives.
  void absorb(const Head& other);

  // Where in the space of embeddings it finds each option, as vectors of unit length.
  [[nodiscard]] std::vector<arch::Floats> directions() const;
};

}  // namespace offhand::decide
