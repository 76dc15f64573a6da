#include "decide/head.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "kernels/vector_ops.h"
#include "model/job.h"
#include "model/vectors.h"

namespace offhand::decide {

using arch::Floats;

Floats level_places(std::size_t levels) {
  Floats places(levels);
  for (std::size_t level = 0; level < levels; ++level) {
    places[level] = 2 * static_cast<float>(level) / static_cast<float>(levels - 1) - 1;
  }
  return places;
}

float lean(const Floats& logits) {
  const Floats places = level_places(logits.size());
  return kernels::dot(logits, places.data()) / kernels::dot(places, places.data());
}

Floats stretched(Floats logits, float stretch) {
  if (stretch != 0) model::add_scaled(logits, level_places(logits.size()), stretch * lean(logits));
  return logits;
}

Floats Head::logits(const Features& features) const {
  Floats correction = bias;
  for (std::size_t block = 0; block < kBlocks; ++block) {
    if (codes[block].empty()) continue;
    const Floats& values = features.blocks[block];
    if (codes[block].size() != bias.size() * values.size()) {
      throw Error(ErrorCode::invalid_request, "bad_head",
                  "The head is damaged: its weights have the wrong length. Teach it again.");
    }
    for (std::size_t option = 0; option < bias.size(); ++option) {
      correction[option] +=
          scales[block] * kernels::dot(values, &codes[block][option * values.size()]);
    }
  }

  // The fitted weights say nothing about options that have no examples. So they only share out the
  // probability that a cautious blend gives to those that have some.
  const Floats untaught = stretched(features.untaught, stretch);
  Floats blend = untaught;
  model::add_scaled(blend, correction, kUsualTrust);
  const auto weighed = [&](std::size_t option) {
    return untaught_weight * untaught[option] + trust * correction[option];
  };
  if (is_for_tags) {
    for (std::size_t tag = 0; tag < bias.size(); ++tag) {
      if (has_examples[tag] != 0) blend[tag] = weighed(tag);
    }
    return blend;
  }
  Floats cautious;
  Floats fitted;
  for (std::size_t option = 0; option < bias.size(); ++option) {
    if (has_examples[option] == 0) continue;
    cautious.push_back(blend[option]);
    fitted.push_back(weighed(option));
  }
  if (fitted.empty()) return blend;
  const float shift = kernels::log_sum_exp(cautious) - kernels::log_sum_exp(fitted);
  for (std::size_t option = 0, next = 0; option < bias.size(); ++option) {
    if (has_examples[option] != 0) blend[option] = fitted[next++] + shift;
  }
  return blend;
}

Floats Head::anchored_logits(const Features& features, std::string_view state) const {
  Floats corrected = logits(features);
  follow_anchors(corrected, anchors, state, features, is_for_tags);
  return corrected;
}

void Head::set_block(std::size_t block, Floats weights) {
  float largest = 1e-12F;
  for (const float weight : weights) largest = std::max(largest, std::abs(weight));
  scales[block] = largest / kLargestCode;
  for (float& weight : weights) {
    weight = std::nearbyint(weight / scales[block]);
    if (std::isnan(weight)) throw model::numeric_fault();
  }
  codes[block] = std::move(weights);
}

void Head::absorb(const Head& other) {
  // At a lower trust, the other's part would count for too much in the cautious blend.
  const float raised = std::max(trust, kUsualTrust);
  const float own_share = trust / raised;
  const float other_share = other.trust / raised;
  trust = raised;
  for (std::size_t option = 0; option < bias.size(); ++option) {
    bias[option] = own_share * bias[option] + other_share * other.bias[option];
    has_examples[option] = std::max(has_examples[option], other.has_examples[option]);
  }
  for (std::size_t block = 0; block < kBlocks; ++block) {
    scales[block] *= own_share;
    if (other.codes[block].empty()) continue;
    Floats weights(other.codes[block].size());
    if (!codes[block].empty()) model::add_scaled(weights, codes[block], scales[block]);
    model::add_scaled(weights, other.codes[block], other_share * other.scales[block]);
    set_block(block, std::move(weights));
  }
}

std::vector<Floats> Head::directions() const {
  std::vector<Floats> rows;
  const std::size_t width = codes[kMeaning].size() / bias.size();
  for (std::size_t option = 0; option < bias.size() && width > 0; ++option) {
    const float* row = &codes[kMeaning][option * width];
    if (has_examples[option] != 0) model::normalize(rows.emplace_back(row, row + width));
  }
  return rows;
}

}  // namespace offhand::decide
