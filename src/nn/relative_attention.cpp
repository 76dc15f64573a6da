#include "nn/relative_attention.h"

#include <cmath>
#include <vector>

#include "kernels/pool.h"
#include "nn/recording.h"

namespace offhand::nn {

RelativeAttention::RelativeAttention(kernels::HeadShape shape, std::size_t buckets,
                                     std::span<const std::uint16_t> bucket_by_distance,
                                     kernels::Device* device)
    : buckets_(shape, buckets, device), bucket_count_(buckets), by_distance_(bucket_by_distance) {}

// A score is the sum of three products.
float RelativeAttention::scale() const {
  return 1.0F / std::sqrt(3.0F * static_cast<float>(buckets_.keys().shape().size));
}

void RelativeAttention::set_buckets(Workspace& workspace, std::size_t first, std::size_t rows,
                                    float* queries, float* keys) {
  const kernels::HeadShape& shape = buckets_.keys().shape();
  if (Recording* recording = workspace.recording()) {
    for (float* heads : {keys, queries}) {
      std::vector<Place> places(rows, {.first_slot = heads == keys ? 0 : bucket_count_});
      for (std::size_t row = 0; row < rows; ++row) places[row].index = first + row;
      recording->store({}, places, {heads, shape.width(), shape.size}, nullptr, buckets_.keys());
    }
    return;
  }
  for (std::size_t head = 0; head < shape.heads; ++head) {
    for (std::size_t row = 0; row < rows; ++row) {
      const std::size_t at = row * shape.width() + head * shape.size;
      buckets_.set(head, first + row, queries + at, keys + at);
    }
  }
}

void RelativeAttention::attend(Workspace& workspace, const Tree& tree,
                               std::span<const Tree::Block> blocks, float* queries) const {
  if (Recording* recording = workspace.recording()) {
    return recording->attend(*this, tree, blocks, queries);
  }
  constexpr std::size_t kMaxRuns = Tree::kMaxRunsSeen + 1;
  const kernels::HeadShape& shape = tree.trunk.shape();
  // No path is longer than the table reaches.
  const std::size_t reach = by_distance_.size() / 2;
  const auto scratch = workspace.per_thread(
      kernels::relative_attention_scratch(reach + kMaxRuns * kernels::kSlotGroup, bucket_count_));
  const float score_scale = scale();
  const auto attend_blocks = [&](std::size_t first, std::size_t last, std::size_t thread) {
    for (std::size_t item = first; item < last; ++item) {
      const std::size_t head = item / blocks.size();
      const auto& [own, seen] = blocks[item % blocks.size()];
      std::array<kernels::KeyRun, kMaxRuns> runs{{{&tree.trunk, 0, 0, tree.trunk_tokens}}};
      std::size_t count = 1;
      for (const Tree::Run& run : seen) {
        if (run.count == 0) continue;
        runs[count++] = {&tree.branches, run.first_slot, run.position, run.count};
      }
      const kernels::QueryBlock block{
          .queries = queries + own.first_row * shape.width() + head * shape.size,
          .stride = shape.width(),
          .position = own.position,
          .count = own.count,
          .head = head,
          .runs = {runs.data(), count},
          .bucket_of = &by_distance_[reach],
          .scale = score_scale};
      kernels::attend_relative(buckets_, block, scratch.of(thread));
    }
  };
  kernels::parallel_for(shape.heads * blocks.size(), 1, attend_blocks);
}

}  // namespace offhand::nn
