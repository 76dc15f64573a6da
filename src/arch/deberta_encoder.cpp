#include "arch/deberta_encoder.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "arch/decoder_shape.h"
#include "base/error.h"

namespace offhand::arch {
namespace {

void require_deberta_v3(const Config& config) {
  const auto require = [](bool holds, const std::string& what) {
    if (!holds) throw bad_model("This version runs DeBERTa only with " + what + ", as in v3.");
  };
  std::string terms;
  for (const std::string& term : config.texts("pos_att_type")) terms += term + "|";
  require(config.flag("relative_attention", false), "relative_attention");
  require(terms == "c2p|p2c|" || terms == "p2c|c2p|", "a pos_att_type of c2p and p2c");
  require(config.flag("share_att_key", false), "share_att_key");
  require(config.text("norm_rel_ebd", "") == "layer_norm", "a norm_rel_ebd of layer_norm");
  require(config.number("position_buckets", 0) >= 4, "position_buckets");
  require(!config.flag("position_biased_input", true), "position_biased_input off");
  require(config.number("type_vocab_size", 0) <= 0, "a type_vocab_size of 0");
  require(config.number("conv_kernel_size", 0) <= 0, "no conv_kernel_size");
  const std::size_t width = config.size("hidden_size");
  const std::size_t heads = config.size("num_attention_heads");
  require(config.size("embedding_size", width) == width, "an embedding_size of hidden_size");
  require(config.size("attention_head_size", width / heads) * heads == width,
          "an attention_head_size that makes up hidden_size");
}

// Each near distance has a bucket, and far ones share theirs on a log scale. This is in float32, as
// Transformers has it, since the rounding decides the edges.
std::vector<std::uint16_t> log_buckets(const DebertaShape& shape) {
  constexpr int kReach = DebertaShape::kMaxPositions + kernels::kSlotGroup;
  const auto each_way = static_cast<float>(shape.buckets_each_way);
  const float near = std::floor(each_way / 2);
  const float range = std::log(static_cast<float>(shape.max_distance - 1) / near);
  std::vector<std::uint16_t> buckets;
  for (int distance = -kReach; distance <= kReach; ++distance) {
    auto steps = static_cast<float>(std::abs(distance));
    if (steps > near) steps = std::ceil(std::log(steps / near) / range * (near - 1)) + near;
    const float bucket = each_way + (distance < 0 ? -steps : steps);
    buckets.push_back(static_cast<std::uint16_t>(std::clamp(bucket, 0.0F, 2 * each_way - 1)));
  }
  return buckets;
}

}  // namespace

DebertaShape::DebertaShape(const Config& config)
    : width(config.size("hidden_size")),
      hidden(config.size("intermediate_size")),
      layers(config.size("num_hidden_layers", {}, kMaxLayers)) {
  require_deberta_v3(config);
  buckets_each_way = config.size("position_buckets", {}, kMaxPositions);
  max_distance = config.number("max_relative_positions", -1) >= 1
                     ? config.size("max_relative_positions")
                     : config.size("max_position_embeddings", 512);
  if (max_distance < buckets_each_way) {
    throw bad_model("The model's \"position_buckets\" should be no more than its positions.");
  }
  const std::size_t count = config.size("num_attention_heads");
  heads = checked_heads(count, width / count);
  heads.exact = config.flag(kUnquantized, false);
}

nn::Extent DebertaShape::extent() const {
  return {kSliceRows, std::max(width, hidden), std::max(2 * width, hidden)};
}

std::uint64_t DebertaShape::trunk_bytes(std::size_t tokens) const {
  return layers * kernels::KeyValues::resident_bytes(heads, tokens);
}

Trunk::Trunk(const DebertaShape& shape, Tokens text, std::size_t depth, kernels::Device* device)
    : tokens(std::move(text)) {
  layers.reserve(depth);
  for (std::size_t i = 0; i < depth; ++i) layers.emplace_back(shape.heads, tokens.size(), device);
}

TreePass::Run TreePass::add_run(std::span<const TokenId> run, std::size_t position) {
  const Run added{tokens.size(), branch_slots, position, run.size()};
  tokens.insert(tokens.end(), run.begin(), run.end());
  for (std::size_t index = 0; index < run.size(); ++index) places.push_back({branch_slots, index});
  branch_rows += run.size();
  branch_slots += kernels::round_up(run.size(), kernels::kSlotGroup);
  return added;
}

void TreePass::connect(const Run& run, const Seen& seen) {
  for (std::size_t done = 0; done < run.count; done += kernels::kMaxBlockQueries) {
    const std::size_t count = std::min(kernels::kMaxBlockQueries, run.count - done);
    blocks.push_back({{run.first_row + done, 0, run.position + done, count}, seen});
  }
}

void TreePass::add_trunk(const Trunk& trunk) {
  connect({tokens.size(), 0, 0, trunk.tokens.size()}, {});
  tokens.insert(tokens.end(), trunk.tokens.begin(), trunk.tokens.end());
  for (std::size_t index = 0; index < trunk.tokens.size(); ++index) places.push_back({0, index});
}

DebertaEncoder::DebertaEncoder(const Config& config, const weights::TensorStore& tensors,
                               nn::Workspace& workspace)
    : shape_(config),
      workspace_(workspace),
      slice_rows_(workspace.rows_at_once(DebertaShape::kSliceRows)),
      words_(tensors.word_table(shape_.width)),
      bucket_by_distance_(log_buckets(shape_)) {
  const std::size_t width = shape_.width;
  const auto norm = [&](const std::string& name) {
    return nn::Norm::layer(tensors, name + "LayerNorm", width,
                           config.number("layer_norm_eps", 1e-7F));
  };
  input_norm_ = norm("deberta.embeddings.");

  const kernels::Matrix& table =
      tensors.matrix("deberta.encoder.rel_embeddings.weight", shape_.buckets(), width);
  Floats embeddings(table.rows() * width);
  for (std::size_t row = 0; row < table.rows(); ++row) {
    table.read_row(row, {&embeddings[row * width], width});
  }
  norm("deberta.encoder.").apply_in_place(workspace_, embeddings);

  const std::size_t heads = shape_.heads.heads;
  for (std::size_t i = 0; i < shape_.layers; ++i) {
    const std::string name = "deberta.encoder.layer." + std::to_string(i) + ".";
    const nn::Attention attention =
        nn::Attention::load(tensors, name + "attention.",
                            {"self.query_proj", "self.key_proj", "self.value_proj", "output.dense"},
                            {width, heads, heads, shape_.heads.size});
    const nn::FeedForward feed_forward{
        nn::Linear::load(tensors, name + "intermediate.dense", shape_.hidden, width), std::nullopt,
        nn::Linear::load(tensors, name + "output.dense", width, shape_.hidden),
        activation_named(config.text("hidden_act", "gelu"))};
    layers_.push_back({attention,
                       norm(name + "attention.output."),
                       feed_forward,
                       norm(name + "output."),
                       {shape_.heads, shape_.buckets(), bucket_by_distance_, workspace.device()}});
    project_buckets(layers_.back(), embeddings);
  }
}

// The rows of the next slice, when `left` remain. Slices are even, so that none is too short to
// repay a pass over the weights.
std::size_t DebertaEncoder::slice_of(std::size_t left) const {
  const std::size_t slices = kernels::divide_up(left, slice_rows_);
  return std::min(left, kernels::round_up(kernels::divide_up(left, slices), kernels::kTile));
}

// No adapter applies here, so that all of them can share the result.
void DebertaEncoder::project_buckets(Layer& layer, std::span<const float> embeddings) const {
  const std::size_t width = shape_.width;
  nn::Pass pass(workspace_, {embeddings});
  for (std::size_t first = 0, rows = 0; first < shape_.buckets(); first += rows) {
    rows = slice_of(shape_.buckets() - first);
    float* queries = workspace_.floats(2 * rows * width);
    float* keys = queries + rows * width;
    nn::project(workspace_, rows, nn::rows_of(&embeddings[first * width]),
                {layer.attention.query.into(queries), layer.attention.key.into(keys)});
    layer.relative.set_buckets(workspace_, first, rows, queries, keys);
  }
  pass.finish_unwatched();
}

void DebertaEncoder::project_heads(const Layer& layer, const Work& work, std::size_t first,
                                   std::size_t rows) const {
  const nn::Attention& attention = layer.attention;
  const std::size_t width = shape_.width;
  float* keys = workspace_.floats(2 * rows * width);
  float* values = keys + rows * width;
  const auto input = nn::rows_of(work.states + first * width);
  const kernels::Product query = attention.query.into(work.queries + first * width);
  const kernels::Product key = attention.key.into(keys);
  const kernels::Product value = attention.value.into(values);
  if (first + rows <= work.wanted) {
    nn::project(workspace_, rows, input, {query, key, value}, work.adapter);
  } else {
    nn::project(workspace_, rows, input, {key, value}, work.adapter);
    if (first < work.wanted) {
      nn::project(workspace_, work.wanted - first, input, {query}, work.adapter);
    }
  }

  const auto store = [&](std::size_t from, std::size_t to, kernels::KeyValues& memory) {
    if (from == to) return;
    attention.store(workspace_, std::span(work.rows.places).subspan(first + from, to - from),
                    {keys + from * width, width, attention.head_size},
                    {values + from * width, width, attention.head_size}, memory);
  };
  const std::size_t in_branches = std::clamp(work.rows.branch_rows, first, first + rows) - first;
  store(0, in_branches, work.tree.branches);
  store(in_branches, rows, work.tree.trunk);
}

Task<> DebertaEncoder::run_layer(const Layer& layer, const Work& work, const nn::Pass& pass) const {
  const std::size_t all_rows = work.rows.tokens.size();
  for (std::size_t first = 0, rows = 0; first < all_rows; first += rows) {
    rows = slice_of(all_rows - first);
    project_heads(layer, work, first, rows);
    co_await pass.pause();
  }

  std::vector<TreePass::Block> blocks;
  std::size_t queries = 0;
  for (const TreePass::Block& block : work.rows.blocks) {
    if (block.queries.first_row < work.wanted) {
      blocks.push_back(block);
      queries += block.queries.count;
    }
    const bool is_last = &block == &work.rows.blocks.back();
    if (queries == 0 || (queries < slice_rows_ && !is_last)) continue;
    layer.relative.attend(workspace_, work.tree, blocks, work.queries);
    blocks.clear();
    queries = 0;
    co_await pass.pause();
  }

  const std::size_t width = shape_.width;
  for (std::size_t first = 0, rows = 0; first < work.wanted; first += rows) {
    rows = slice_of(work.wanted - first);
    const std::span states(work.states + first * width, rows * width);
    nn::project(workspace_, rows, nn::rows_of(work.queries + first * width),
                {layer.attention.output.added_to(states.data())}, work.adapter);
    layer.attention_norm.apply_in_place(workspace_, states);
    layer.feed_forward.add(workspace_, rows, nn::rows_of(states.data()), states.data(),
                           work.adapter);
    layer.output_norm.apply_in_place(workspace_, states);
    co_await pass.pause();
  }
}

Floats DebertaEncoder::word_vectors(std::span<const TokenId> tokens) const {
  const std::size_t width = shape_.width;
  Floats vectors(tokens.size() * width);
  for (std::size_t row = 0; row < tokens.size(); ++row) {
    words_.read_row(tokens[row], {&vectors[row * width], width});
  }
  return vectors;
}

Task<Floats> DebertaEncoder::encode(const TreePass& rows, std::size_t wanted, Trunk& trunk,
                                    const nn::Adapter* adapter) const {
  Floats states = word_vectors(rows.tokens);
  Floats queries(states.size());
  kernels::KeyValues branches(shape_.heads, std::max<std::size_t>(rows.branch_slots, 1),
                              workspace_.device());

  nn::Pass pass(workspace_, {states}, {queries});
  input_norm_.apply_in_place(workspace_, states);
  for (std::size_t i = 0; i < trunk.layers.size(); ++i) {
    const Work work{.rows = rows,
                    .wanted = i + 1 < trunk.layers.size() ? rows.tokens.size() : wanted,
                    .states = states.data(),
                    .queries = queries.data(),
                    .tree = {trunk.layers[i], trunk.tokens.size(), branches},
                    .adapter = adapter};
    co_await run_layer(layers_[i], work, pass);
  }
  states.resize(wanted * shape_.width);
  co_await pass.finish(states);
  co_return states;
}

}  // namespace offhand::arch
