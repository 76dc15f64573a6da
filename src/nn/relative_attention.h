#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "kernels/relative_attention.h"
#include "nn/attention.h"

namespace offhand::nn {

// One layer's keys and values of a trunk, which every token sees, and of its branches.
struct Tree {
  static constexpr std::size_t kMaxRunsSeen = 3;

  // Tokens at consecutive positions. It may be empty.
  struct Run {
    std::size_t first_row = 0;
    std::size_t first_slot = 0;
    std::size_t position = 0;
    std::size_t count = 0;
  };
  using Seen = std::array<Run, kMaxRunsSeen>;
  // Up to kMaxBlockQueries queries, and the runs of the branches that they see.
  struct Block {
    Run queries;
    Seen seen;
  };

  kernels::KeyValues& trunk;
  std::size_t trunk_tokens;
  kernels::KeyValues& branches;
};

// What DeBERTa has in the place of `Heads::attend`: see kernels/relative_attention.h.
class RelativeAttention {
 public:
  // Distance 0 is in the middle of `bucket_by_distance`, which must outlive this.
  RelativeAttention(kernels::HeadShape shape, std::size_t buckets,
                    std::span<const std::uint16_t> bucket_by_distance, kernels::Device* device);

  // Each has a row of all heads for each bucket from `first` on.
  void set_buckets(Workspace& workspace, std::size_t first, std::size_t rows, float* queries,
                   float* keys);
  // `queries` has a row of all heads for each token. Those of the blocks become their results.
  void attend(Workspace& workspace, const Tree& tree, std::span<const Tree::Block> blocks,
              float* queries) const;

  [[nodiscard]] const kernels::BucketHeads& buckets() const { return buckets_; }
  [[nodiscard]] std::size_t bucket_count() const { return bucket_count_; }
  [[nodiscard]] std::span<const std::uint16_t> bucket_by_distance() const { return by_distance_; }
  [[nodiscard]] float scale() const;

 private:
  kernels::BucketHeads buckets_;
  std::size_t bucket_count_;
  std::span<const std::uint16_t> by_distance_;
};

}  // namespace offhand::nn
