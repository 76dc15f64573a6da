#include "decide/lesson.h"

#include <algorithm>
#include <map>
#include <utility>
#include <vector>

namespace offhand::decide {
namespace {

using arch::Floats;

// An answer's lead must outlast the difference between kernel tiers. A few examples are taken for
// corrections, which are meant to be sure and to carry their rewordings.
constexpr float kLeastLead = 0.4F;
constexpr float kLeadOfCorrections = 1.7F;
constexpr float kExamplesOfCorrections = 20;

// What a head owes one text.
struct Promise {
  Sample sample;
  std::uint64_t identity;
  std::vector<std::size_t> answer;
};

class Promises {
 public:
  Task<> collect(std::span<const Sample> samples, FitMethod method) {
    std::map<std::uint64_t, Sample> latest;
    for (const Sample& sample : samples) {
      if (!sample.features->is_filled_in) latest[identity_of(sample.example->state)] = sample;
      co_await Pause{};
    }
    for (const auto& [identity, sample] : latest) {
      all_.push_back({sample, identity, sample.example->options(method.type)});
    }
    const auto count = static_cast<float>(all_.size());
    lead_ = kLeastLead + kLeadOfCorrections / (1 + count / kExamplesOfCorrections);
  }

  Task<bool> are_kept(const Head& head) const {
    for (const Promise& promise : all_) {
      if (!is_kept(promise, head)) co_return false;
      co_await Pause{};
    }
    co_return true;
  }

  // An anchor can move an example that needed none before, so this goes round until none is added.
  Task<> keep(Head& head) const {
    std::erase_if(head.anchors, [&](const Anchor& anchor) {
      return std::ranges::binary_search(all_, anchor.identity, {}, &Promise::identity);
    });
    std::vector<bool> is_anchored(all_.size());
    for (bool has_added = true; std::exchange(has_added, false);) {
      for (std::size_t i = 0; i < all_.size(); ++i) {
        co_await Pause{};
        if (is_anchored[i] || is_kept(all_[i], head)) continue;
        const auto& [features, example] = all_[i].sample;
        head.anchors.push_back(make_anchor(example->state, *features, head.logits(*features),
                                           all_[i].answer, head.is_for_tags));
        is_anchored[i] = has_added = true;
      }
    }
  }

 private:
  [[nodiscard]] bool is_kept(const Promise& promise, const Head& head) const {
    const auto& [features, example] = promise.sample;
    // When a long text is asked about, the head has a say in which passages are read.
    if (features->is_excerpt &&
        std::ranges::count(head.anchors, promise.identity, &Anchor::identity) == 0) {
      return false;
    }
    const Floats logits = head.anchored_logits(*features, example->state);
    return lead_of(logits, promise.answer, head.is_for_tags) >= lead_;
  }

  std::vector<Promise> all_;  // By identity.
  float lead_ = 0;
};

}  // namespace

Task<Head> learn_head(std::span<const Sample> samples, FitMethod method, const Head* base) {
  Promises promises;
  co_await promises.collect(samples, method);
  if (base != nullptr && co_await promises.are_kept(*base)) co_return *base;
  Head head = co_await fit_head(samples, method, base);
  co_await promises.keep(head);
  const auto spare = std::ssize(head.anchors) - std::ptrdiff_t{Head::kMaxAnchors};
  if (spare > 0) head.anchors.erase(head.anchors.begin(), head.anchors.begin() + spare);
  co_return head;
}

}  // namespace offhand::decide
