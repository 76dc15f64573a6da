#pragma once

// DeBERTa-v3's encoder (He et al. 2021), over a trunk that sees only itself and branches that see
// the trunk.

#include <span>
#include <vector>

#include "arch/config.h"
#include "arch/network.h"
#include "nn/feed_forward.h"
#include "nn/pass.h"
#include "nn/relative_attention.h"

namespace offhand::arch {

struct DebertaShape {
  // Positions are relative, so the weights set no limit. Time grows with the square of this.
  static constexpr std::size_t kMaxPositions = 1024;
  // A sublayer takes this many rows at a time. More would leave the second-level cache, and make
  // a job slow to pause.
  static constexpr std::size_t kSliceRows = 256;

  // Throws `bad_model`, with the key's name, for the variants of DeBERTa that are not run.
  explicit DebertaShape(const Config& config);

  [[nodiscard]] std::size_t buckets() const { return 2 * buckets_each_way; }
  [[nodiscard]] nn::Extent extent() const;
  [[nodiscard]] std::uint64_t trunk_bytes(std::size_t tokens) const;

  std::size_t width, hidden, layers, buckets_each_way, max_distance;
  kernels::HeadShape heads;
};

// A text's keys and values in every layer, which is all that its branches need.
struct Trunk {
  Trunk(const DebertaShape& shape, Tokens text, std::size_t depth, kernels::Device* device);

  Tokens tokens;
  std::vector<kernels::KeyValues> layers;
  Floats states;  // After those layers, if they were asked for.
};

// Rows that are encoded together: any branches, and then the trunk unless it has been read.
struct TreePass {
  using Run = nn::Tree::Run;
  using Seen = nn::Tree::Seen;
  using Block = nn::Tree::Block;

  // Each run is added, and later told which runs it sees besides the trunk, itself among them.
  Run add_run(std::span<const TokenId> run, std::size_t position);
  void connect(const Run& run, const Seen& seen);
  void add_trunk(const Trunk& trunk);

  Tokens tokens;
  std::vector<nn::Place> places;
  std::vector<Block> blocks;
  std::size_t branch_rows = 0;
  std::size_t branch_slots = 0;
};

class DebertaEncoder {
 public:
  DebertaEncoder(const Config& config, const weights::TensorStore& tensors,
                 nn::Workspace& workspace);

  [[nodiscard]] const DebertaShape& shape() const { return shape_; }

  [[nodiscard]] Floats word_vectors(std::span<const TokenId> tokens) const;

  // The final states of the first `wanted` rows, which are whole runs, after as many layers as
  // `trunk` has. The last takes only keys and values from the rest. It fills `trunk` if `rows`
  // hold it.
  Task<Floats> encode(const TreePass& rows, std::size_t wanted, Trunk& trunk,
                      const nn::Adapter* adapter) const;

 private:
  struct Layer {
    nn::Attention attention;
    nn::Norm attention_norm;
    nn::FeedForward feed_forward;
    nn::Norm output_norm;
    nn::RelativeAttention relative;
  };
  // What one layer of a pass works on. The job owns it, so it lasts across pauses.
  struct Work {
    const TreePass& rows;
    std::size_t wanted;  // The rows that go on past their keys and values.
    float* states;
    float* queries;
    nn::Tree tree;
    const nn::Adapter* adapter;
  };

  [[nodiscard]] std::size_t slice_of(std::size_t left) const;
  void project_buckets(Layer& layer, std::span<const float> embeddings) const;
  void project_heads(const Layer& layer, const Work& work, std::size_t first,
                     std::size_t rows) const;
  Task<> run_layer(const Layer& layer, const Work& work, const nn::Pass& pass) const;

  DebertaShape shape_;
  nn::Workspace& workspace_;
  std::size_t slice_rows_;
  weights::WordTable words_;
  nn::Norm input_norm_;
  std::vector<std::uint16_t> bucket_by_distance_;  // Distance 0 is in the middle.
  std::vector<Layer> layers_;
};

}  // namespace offhand::arch
