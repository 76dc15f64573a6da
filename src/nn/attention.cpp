#include "nn/attention.h"

#include <algorithm>

#include "kernels/attention.h"
#include "kernels/pool.h"
#include "kernels/vector_ops.h"
#include "nn/recording.h"

namespace offhand::nn {

using kernels::divide_up;
using kernels::kTile;

Attention Attention::load(const weights::TensorStore& tensors, const std::string& prefix,
                          const std::array<const char*, 4>& names, const Sizes& sizes) {
  const std::size_t query_width = sizes.heads * sizes.head_size;
  const std::size_t key_width = sizes.key_heads * sizes.head_size;
  Attention attention;
  attention.query = Linear::load(tensors, prefix + names[0], query_width, sizes.width);
  attention.key = Linear::load(tensors, prefix + names[1], key_width, sizes.width);
  attention.value = Linear::load(tensors, prefix + names[2], key_width, sizes.width);
  attention.output = Linear::load(tensors, prefix + names[3], sizes.width, query_width);
  attention.heads = sizes.heads;
  attention.head_size = sizes.head_size;
  return attention;
}

void Attention::add_self(Workspace& workspace, std::span<const Place> places,
                         const RowSource& input, kernels::KeyValues& memory, float* residual,
                         const Adapter* adapter) const {
  const std::size_t rows = places.size();
  float* queries = workspace.floats(rows * (query.outputs() + 2 * key.outputs()));
  float* keys = queries + rows * query.outputs();
  float* values = keys + rows * key.outputs();
  project(workspace, rows, input, {query.into(queries), key.into(keys), value.into(values)},
          adapter);
  store(workspace, places, heads_in(keys, key), heads_in(values, value), memory);
  attend(workspace, places, heads_in(queries, query), memory, heads_in(queries, query));
  project(workspace, rows, rows_of(queries), {output.added_to(residual)}, adapter);
}

void Attention::remember(Workspace& workspace, std::span<const Place> places,
                         const RowSource& input, kernels::KeyValues& memory,
                         const Adapter* adapter) const {
  float* keys = workspace.floats(2 * places.size() * key.outputs());
  float* values = keys + places.size() * key.outputs();
  project(workspace, places.size(), input, {key.into(keys), value.into(values)}, adapter);
  store(workspace, places, heads_in(keys, key), heads_in(values, value), memory);
}

void Attention::add_cross(Workspace& workspace, std::span<const Place> places,
                          const RowSource& input, const kernels::KeyValues& memory, float* residual,
                          const Adapter* adapter) const {
  float* queries = workspace.floats(places.size() * query.outputs());
  project(workspace, places.size(), input, {query.into(queries)}, adapter);
  attend(workspace, places, heads_in(queries, query), memory, heads_in(queries, query));
  project(workspace, places.size(), rows_of(queries), {output.added_to(residual)}, adapter);
}

void Heads::position(const std::optional<Norm>& norm, const Place& place, float* head) const {
  if (norm) norm->apply(head, head);
  if (place.rotary != nullptr) {
    const std::size_t size = turning_size();
    kernels::rotary({head, size}, place.rotary, place.rotary + size / 2);
  }
}

void Heads::store(Workspace& workspace, std::span<const Place> places, HeadRows keys,
                  HeadRows values, kernels::KeyValues& memory) const {
  if (Recording* recording = workspace.recording()) {
    return recording->store(*this, places, keys, values.start, memory);
  }
  const auto store_heads = [&](std::size_t first, std::size_t last, std::size_t /*thread*/) {
    for (std::size_t head = first; head < last; ++head) {
      for (std::size_t row = 0; row < places.size(); ++row) {
        const Place& place = places[row];
        float* key = keys.at(row, head);
        position(key_norm, place, key);
        memory.set(head, place.first_slot + place.index, key, values.at(row, head));
      }
    }
  };
  kernels::parallel_for(memory.shape().heads, divide_up(32, places.size()), store_heads);
}

// The queries of one key head, row by row, are cut into tiles.
void Heads::attend(Workspace& workspace, std::span<const Place> places, HeadRows queries,
                   const kernels::KeyValues& memory, HeadRows out) const {
  if (Recording* recording = workspace.recording()) {
    return recording->attend(*this, places, queries, memory);
  }
  const std::size_t group = heads / memory.shape().heads;
  const std::size_t per_head = places.size() * group;
  const std::size_t tiles = divide_up(per_head, kTile);
  const auto scratch = workspace.per_thread(kernels::attention_scratch(memory.slots()));

  const auto attend_tiles = [&](std::size_t first, std::size_t last, std::size_t thread) {
    for (std::size_t item = first; item < last; ++item) {
      const std::size_t key_head = item / tiles;
      const std::size_t end = std::min(per_head, (item % tiles + 1) * kTile);
      for (std::size_t next = item % tiles * kTile; next < end;) {
        // A tile that spans two sequences is run as two.
        const std::size_t first_slot = places[next / group].first_slot;
        std::array<kernels::Query, kTile> tile;
        std::size_t count = 0;
        for (; next < end && places[next / group].first_slot == first_slot; ++next) {
          const Place& place = places[next / group];
          const std::size_t head = key_head * group + next % group;
          float* values = queries.at(next / group, head);
          position(query_norm, place, values);
          const float* bias =
              place.bias == nullptr ? nullptr : place.bias + head * place.bias_stride;
          tile[count++] = {values, out.at(next / group, head), place.visible, bias,
                           place.first_visible};
        }
        kernels::attend(memory, {{tile.data(), count}, key_head, first_slot, scale},
                        scratch.of(thread));
      }
    }
  };
  kernels::parallel_for(memory.shape().heads * tiles, divide_up(16, places.back().visible),
                        attend_tiles);
}

}  // namespace offhand::nn
