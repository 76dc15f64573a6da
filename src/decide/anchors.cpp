#include "decide/anchors.h"

#include <algorithm>
#include <cmath>
#include <string>

#include "kernels/rotation.h"
#include "kernels/vector_ops.h"

namespace offhand::decide {
namespace {

using arch::Floats;

// The log-odds of 90%. An anchor makes no answer surer than that.
constexpr float kSure = 2.2F;
constexpr std::size_t kSketchBits = 4 * Anchor::kSketchDigits;
constexpr int kBitsForDigits = 16;

// The cosines from which a text starts to move with an anchor, and moves all the way.
struct Nearness {
  float least;
  float full;
};
constexpr Nearness kNearInMeaning = {0.93F, 0.965F};
constexpr Nearness kNearInSpelling = {0.5F, 0.8F};

bool goes_by_meaning(const Features& features) {
  return !features.blocks[kMeaning].empty();
}

Floats rotated_features(const Features& features) {
  const Floats& values = features.blocks[goes_by_meaning(features) ? kMeaning : kGrams];
  Floats rotated(kSketchBits);
  for (std::size_t i = 0; i < values.size(); ++i) rotated[i % kSketchBits] += values[i];
  kernels::rotate(rotated, kSketchBits);
  return rotated;
}

// Estimates a text's cosine with sketched ones, as its product with their signs over that with its
// own. At 0.95 the error is about 0.01.
class SketchComparer {
 public:
  explicit SketchComparer(const Features& features) : sums_(Anchor::kSketchDigits * 16) {
    const Floats rotated = rotated_features(features);
    for (std::size_t i = 0; i < kSketchBits; ++i) {
      own_ += std::abs(rotated[i]);
      for (unsigned digit = 0; digit < 16; ++digit) {
        sums_[i / 4 * 16 + digit] += (digit >> i % 4 & 1) != 0 ? rotated[i] : -rotated[i];
      }
    }
  }

  [[nodiscard]] float cosine(const Anchor::Sketch& sketch) const {
    float sum = 0;
    for (std::size_t i = 0; i < sketch.size(); ++i) sum += sums_[i * 16 + sketch[i]];
    return own_ > 0 ? sum / own_ : 0;
  }

 private:
  Floats sums_;  // For each place, what each digit would add.
  float own_ = 0;
};

// The log-odds of one option against the rest together.
float log_odds(Floats logits, std::size_t option) {
  const float own = logits[option];
  logits.erase(logits.begin() + static_cast<std::ptrdiff_t>(option));
  return logits.empty() ? INFINITY : own - kernels::log_sum_exp(logits);
}

float sign_of(std::size_t tag, std::span<const std::size_t> tags) {
  return std::ranges::binary_search(tags, tag) ? 1 : -1;
}

// What each of an anchor's lifts would have to be.
Floats shortfalls(const Floats& logits, std::span<const std::size_t> answer, bool is_for_tags) {
  if (!is_for_tags) return {std::max(kSure - log_odds(logits, answer[0]), 0.0F)};
  Floats lacking;
  for (std::size_t tag = 0; tag < logits.size(); ++tag) {
    lacking.push_back(std::max(kSure - sign_of(tag, answer) * logits[tag], 0.0F));
  }
  return lacking;
}

}  // namespace

std::uint64_t identity_of(std::string_view state) {
  std::string text(state);
  std::erase_if(text, [](char byte) { return static_cast<unsigned char>(byte) <= ' '; });
  const std::uint64_t whole = hash_bytes(text) * 0x9E3779B97F4A7C15;
  std::ranges::replace_if(text, [](char byte) { return byte >= '0' && byte <= '9'; }, '0');
  return hash_bytes(text) ^ whole >> (64 - kBitsForDigits);
}

Anchor make_anchor(std::string_view state, const Features& features, const Floats& logits,
                   std::vector<std::size_t> answer, bool is_for_tags) {
  Floats lifts = shortfalls(logits, answer, is_for_tags);
  for (float& lift : lifts) lift = std::ceil(lift);
  Anchor anchor{identity_of(state), {}, std::move(answer), std::move(lifts)};
  const Floats rotated = rotated_features(features);
  for (std::size_t i = 0; i < kSketchBits; ++i) {
    if (rotated[i] > 0) anchor.sketch[i / 4] |= 1U << i % 4;
  }
  return anchor;
}

float lead_of(const Floats& logits, std::span<const std::size_t> answer, bool is_for_tags) {
  float lead = INFINITY;
  for (std::size_t option = 0; option < logits.size(); ++option) {
    if (is_for_tags) {
      lead = std::min(lead, sign_of(option, answer) * logits[option]);
    } else if (option != answer[0]) {
      lead = std::min(lead, logits[answer[0]] - logits[option]);
    }
  }
  return lead;
}

void follow_anchors(Floats& logits, std::span<const Anchor> anchors, std::string_view state,
                    const Features& features, bool is_for_tags) {
  if (anchors.empty()) return;
  auto nearest = std::ranges::find(anchors, identity_of(state), &Anchor::identity);
  const bool is_own = nearest != anchors.end();
  float share = 1;
  if (!is_own) {
    const SketchComparer comparer(features);
    const auto cosine = [&](const Anchor& anchor) { return comparer.cosine(anchor.sketch); };
    nearest = std::ranges::max_element(anchors, {}, cosine);
    const auto [least, full] = goes_by_meaning(features) ? kNearInMeaning : kNearInSpelling;
    share = std::clamp((cosine(*nearest) - least) / (full - least), 0.0F, 1.0F);
  }
  // A rewording moves only as far as the example did, so what the model sees in the difference
  // stays.
  const Floats lacking = shortfalls(logits, nearest->answer, is_for_tags);
  for (std::size_t i = 0; i < lacking.size(); ++i) {
    const float lift = is_own ? lacking[i] : std::min(lacking[i], share * nearest->lifts[i]);
    if (is_for_tags) {
      logits[i] += sign_of(i, nearest->answer) * lift;
    } else {
      logits[nearest->answer[0]] += lift;
    }
  }
}

}  // namespace offhand::decide
