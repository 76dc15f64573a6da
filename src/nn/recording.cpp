#include "nn/recording.h"

#include <algorithm>
#include <bit>
#include <stdexcept>

#include "kernels/rotation.h"
#include "nn/adapter.h"

namespace offhand::nn {
namespace {

using kernels::Shader;

constexpr std::uint32_t kNoAddress = UINT32_MAX;
// Up to here, a product has too few tiles to fill a GPU.
constexpr std::size_t kFewRows = 8;
constexpr std::size_t kFewOutputs = 64;

// As in kernels/shaders/attend.wgsl.
struct QueryTile {
  static constexpr std::size_t kSize = 4;
  using Four = std::array<std::uint32_t, 4>;

  std::uint32_t first_row = 0, count = 0, position = 0;
  Four visible{}, angles{}, run_slots{}, run_positions{}, run_counts{};

  void append_to(std::vector<std::uint32_t>& tables) const {
    const auto words = std::bit_cast<std::array<std::uint32_t, sizeof(QueryTile) / 4>>(*this);
    tables.insert(tables.end(), words.begin(), words.end());
  }
};

std::uint32_t word(std::size_t value) {
  return static_cast<std::uint32_t>(value);
}
std::uint32_t bits_of(float value) {
  return std::bit_cast<std::uint32_t>(value);
}

// As in kernels/shaders/rows.wgsl.
std::size_t operation_of(const RowSource& source) {
  if (source.activation) return 3 + static_cast<std::size_t>(*source.activation);
  if (source.norm == nullptr) return 0;
  return source.norm->bias == nullptr ? 1 : 2;
}

kernels::Dispatch::Constants constants_of(const kernels::HeadShape& shape) {
  return {word(shape.size), 0, word(shape.exact ? 1 : 0)};
}

}  // namespace

void Recording::add_input(std::span<const float> floats) {
  inputs_.insert(inputs_.end(), floats.begin(), floats.end());
  add_output(floats);
}

void Recording::add_output(std::span<const float> floats) {
  stretches_.push_back({floats, scratch_floats_});
  scratch_floats_ += floats.size();
}

void Recording::set_intermediates(std::span<const float> floats) {
  stretches_.front() = {floats, reserve(intermediates_, floats.size())};
}

std::size_t Recording::address_of(const float* floats) const {
  if (floats == nullptr) return kNoAddress;
  for (const auto& [stretch, address] : stretches_) {
    const std::size_t index = (reinterpret_cast<std::uintptr_t>(floats) -
                               reinterpret_cast<std::uintptr_t>(stretch.data())) /
                              sizeof(float);
    if (index < stretch.size()) return address + index;
  }
  throw std::logic_error("A layer was given floats from outside its pass.");
}

std::size_t Recording::reserve(Area& area, std::size_t size) {
  if (size > area.size) area = {std::exchange(scratch_floats_, scratch_floats_ + size), size};
  return area.address;
}

Recording::Id Recording::buffer_of(const float* vector, std::size_t size) {
  return vector == nullptr ? 0 : workspace_.on_device(std::as_bytes(std::span(vector, size)));
}

void Recording::add(const Call& call, std::initializer_list<std::size_t> parameters) {
  kernels::Dispatch& dispatch = dispatches_.emplace_back();
  std::ranges::transform(parameters, dispatch.parameters, word);
  dispatch.shader = static_cast<Word>(call.shader);
  dispatch.constants = call.constants;
  std::ranges::transform(call.items, dispatch.items, word);
  std::ranges::copy(call.buffers, dispatch.buffers);
}

void Recording::add_rows(std::size_t rows, kernels::Dispatch::Constants shape,
                         const RowSource& source, std::size_t out) {
  const std::size_t hartley = tables_.size();
  if (shape.rotation != 0) {
    for (const float wave : kernels::hartley_wave(shape.rotation)) tables_.push_back(bits_of(wave));
    code_words_ = std::max(code_words_, kernels::divide_up(rows, 4) * shape.width);
  }
  const Norm norm = source.norm == nullptr ? Norm{} : *source.norm;
  add({Shader::rows,
       shape,
       {rows, 1},
       {buffer_of(norm.weight, norm.width), buffer_of(norm.bias, norm.width)}},
      {address_of(source.rows), source.stride == 0 ? shape.width : source.stride,
       operation_of(source), bits_of(norm.epsilon), address_of(source.gates), out, hartley});
}

void Recording::transform(std::size_t rows, std::size_t width, const RowSource& source,
                          float* out) {
  add_rows(rows, {word(width)}, source, address_of(out));
}

// An adapter's A goes first, and its B is applied as the layer's own outputs are written.
void Recording::project(std::size_t rows, const RowSource& source,
                        std::span<const kernels::Product> products, const Adapter* adapter) {
  std::optional<std::uint32_t> prepared;
  std::size_t input = 0;
  const auto multiply = [&](const kernels::Product& product, std::size_t out,
                            const kernels::Matrix* b, std::size_t low_rank) {
    const kernels::Matrix& weights = *product.weights;
    const kernels::Encoding& encoding = weights.encoding();
    const bool is_float = encoding.is_float();
    if (std::exchange(prepared, encoding.rotation) != encoding.rotation) {
      input = reserve(layer_input_, is_float ? rows * weights.cols() : rows);
      add_rows(rows, {word(weights.cols()), encoding.rotation}, source, input);
    }
    const bool is_narrow = is_float || rows <= kFewRows || weights.rows() <= kFewOutputs;
    add({is_narrow ? Shader::panels : Shader::tiles,
         {0, 0, word(is_float ? 1 : 0)},
         {weights.rows(), rows},
         {weights.device_buffer(), b == nullptr ? 0 : b->device_buffer(),
          buffer_of(product.bias, weights.rows())}},
        {rows, weights.rows(), weights.cols(), input, is_float ? 0 : word(encoding.zero_code()),
         out, product.stride, word(product.add ? 1 : 0), word(product.bias == nullptr ? 0 : 1),
         b == nullptr ? 0 : b->cols(), low_rank});
  };

  for (const kernels::Product& product : products) {
    const Adapter::Update* update = adapter == nullptr ? nullptr : adapter->find(product.weights);
    std::size_t low_rank = 0;
    if (update != nullptr) {
      low_rank = reserve(low_rank_, rows * update->a->rows());
      multiply({.weights = update->a, .stride = update->a->rows()}, low_rank, nullptr, 0);
    }
    multiply(product, address_of(product.out), update == nullptr ? nullptr : update->b, low_rank);
  }
}

void Recording::store(const Heads& heads, std::span<const Place> places, HeadRows keys,
                      const float* values, const kernels::KeyValues& memory) {
  const std::size_t table = tables_.size();
  for (const Place& place : places) {
    tables_.push_back(word(place.first_slot + place.index));
    tables_.push_back(word(address_of(place.rotary)));
  }
  const kernels::HeadShape& shape = memory.shape();
  const Norm norm = heads.key_norm.value_or(Norm{});
  add({Shader::store,
       constants_of(shape),
       {shape.width() / 4, places.size()},
       {memory.device_buffer(), 0, 0, buffer_of(norm.weight, norm.width)}},
      {shape.heads, heads.turning_size(), norm.width, bits_of(norm.epsilon), table,
       address_of(keys.start), address_of(values), keys.row_stride, memory.slots()});
}

void Recording::attend(const Heads& heads, std::span<const Place> places, HeadRows queries,
                       const kernels::KeyValues& memory) {
  const std::size_t table = tables_.size();
  std::size_t tiles = 0;
  for (std::size_t row = 0; row < places.size(); ++tiles) {
    QueryTile tile{.first_row = word(row), .run_slots = {word(places[row].first_slot)}};
    for (; row < places.size() && tile.count < QueryTile::kSize &&
           places[row].first_slot == tile.run_slots[0];
         ++row) {
      tile.visible[tile.count] = word(places[row].visible);
      tile.angles[tile.count++] = word(address_of(places[row].rotary));
    }
    tile.run_counts[0] = std::ranges::max(tile.visible);
    tile.append_to(tables_);
  }
  const kernels::HeadShape& shape = memory.shape();
  const Norm norm = heads.query_norm.value_or(Norm{});
  add({Shader::attend,
       constants_of(shape),
       {tiles, heads.heads},
       {memory.device_buffer(), 0, 0, buffer_of(norm.weight, norm.width)}},
      {shape.heads, heads.turning_size(), norm.width, bits_of(norm.epsilon), table,
       address_of(queries.start), queries.row_stride, heads.heads / shape.heads,
       bits_of(heads.scale), memory.slots()});
}

void Recording::attend(const RelativeAttention& attention, const Tree& tree,
                       std::span<const Tree::Block> blocks, float* queries) {
  const std::size_t table = tables_.size();
  std::size_t tiles = 0;
  for (const auto& [own, seen] : blocks) {
    QueryTile tile{.run_counts = {word(tree.trunk_tokens)}};
    std::size_t keys = tree.trunk_tokens;
    for (std::size_t i = 0; i < seen.size(); ++i) {
      tile.run_slots[i + 1] = word(seen[i].first_slot);
      tile.run_positions[i + 1] = word(seen[i].position);
      tile.run_counts[i + 1] = word(seen[i].count);
      keys += seen[i].count;
    }
    tile.visible.fill(word(keys));
    tile.angles.fill(kNoAddress);
    for (std::size_t done = 0; done < own.count; done += QueryTile::kSize, ++tiles) {
      tile.first_row = word(own.first_row + done);
      tile.count = word(std::min(QueryTile::kSize, own.count - done));
      tile.position = word(own.position + done);
      tile.append_to(tables_);
    }
  }
  const kernels::HeadShape& shape = tree.trunk.shape();
  add({Shader::attend,
       constants_of(shape),
       {tiles, shape.heads},
       {tree.trunk.device_buffer(), tree.branches.device_buffer(),
        attention.buckets().keys().device_buffer(),
        workspace_.on_device(std::as_bytes(attention.bucket_by_distance()))}},
      {shape.heads, 0, 0, 0, table, address_of(queries), shape.width(), 1,
       bits_of(attention.scale()), tree.trunk.slots(), tree.branches.slots(),
       attention.buckets().keys().slots(), attention.bucket_count(),
       attention.bucket_by_distance().size() / 2});
}

kernels::DeviceHandle Recording::submit(std::span<const float> results) {
  kernels::Device& device = *workspace_.device();
  return {device,
          device.submit({dispatches_.data(), dispatches_.size(), inputs_.data(), inputs_.size(),
                         tables_.data(), tables_.size(), scratch_floats_, code_words_,
                         results.empty() ? 0 : address_of(results.data()), results.size()})};
}

}  // namespace offhand::nn
