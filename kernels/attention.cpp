#include "kernels/attention.h"

#include <cmath>

#include "kernels/attention_steps.h"

namespace offhand::kernels {
namespace {

// The whole groups of slots that some queries see.
struct Reach {
  std::size_t start;
  std::size_t slots;
};

OFFHAND_INLINE Reach reach_of(std::span<const Query> queries) {
  std::size_t first = SIZE_MAX;
  std::size_t visible = 0;
  for (const Query& query : queries) {
    first = std::min(first, query.first);
    visible = std::max(visible, query.visible);
  }
  const std::size_t start = first - first % kSlotGroup;
  return {start, round_up(visible, kSlotGroup) - start};
}

// Adds the query's bias, and hides the slots that it does not see.
OFFHAND_INLINE void mask(float* scores, const Query& query, Reach reach) {
  const auto [start, slots] = reach;
  if (query.bias != nullptr) {
    const float* bias = query.bias + start;
    const std::size_t seen = round_up(query.visible, kSlotGroup) - start;
    OFFHAND_NO_UNROLL
    for (std::size_t i = 0; i < seen; i += 4) store(scores + i, load(scores + i) + load(bias + i));
  }
  hide(scores, 0, query.first - start);
  hide(scores, query.visible - start, slots);
}

template <std::size_t Rows>
void attend_int8(const KeyValues& memory, const AttentionTile& tile, float* scores) {
  const Reach reach = reach_of(tile.queries.first<Rows>());
  const std::size_t first_slot = tile.first_slot + reach.start;
  const std::size_t slots = reach.slots;
  const std::size_t size = memory.shape().size;
  const float* inputs[Rows];
  for (std::size_t row = 0; row < Rows; ++row) inputs[row] = tile.queries[row].values;
  std::int16_t queries[Rows * kMaxHeadSize];
  const RowValues query_scales(tile.scale * encode_queries(inputs, Rows, size, queries));

  const float* key_scales = memory.key_scales(tile.head) + first_slot;
  const std::int8_t* keys = memory.keys<std::int8_t>(tile.head, first_slot);
  for (std::size_t slot = 0; slot < slots; slot += kSlotGroup) {
    const auto sums = dot_integers<Rows>(queries, size, keys + slot * size, 2 * kSlotGroup, size);
    const F32x4 first = load(key_scales + slot);
    const F32x4 second = load(key_scales + slot + 4);
    OFFHAND_UNROLL
    for (std::size_t row = 0; row < Rows; ++row) {
      const F32x4 scale = query_scales.of(row);
      store_scaled(scores + row * slots + slot, sums, row, first * scale, second * scale);
    }
  }

  OFFHAND_NO_UNROLL
  for (std::size_t row = 0; row < Rows; ++row) mask(scores + row * slots, tile.queries[row], reach);
  const F32x4 totals = exponentiate(scores, Rows, slots);
  const float* value_scales = memory.value_scales(tile.head) + first_slot;
  const RowValues scales(quantize_weights(scores, Rows, slots, value_scales) / totals);

  const std::int8_t* values = memory.values<std::int8_t>(tile.head, first_slot);
  const std::size_t value_size = memory.shape().value_size;
  const auto* weights = reinterpret_cast<const std::int16_t*>(scores);
  for (std::size_t i = 0; i < value_size; i += 8) {
    const auto sums = dot_integers<Rows>(weights, 2 * slots, values + 2 * i, 2 * value_size, slots);
    OFFHAND_UNROLL
    for (std::size_t row = 0; row < Rows; ++row) {
      store_scaled(tile.queries[row].out + i, sums, row, scales.of(row), scales.of(row));
    }
  }
}

void attend_exactly(const KeyValues& memory, const AttentionTile& tile, const Query& query,
                    float* scores) {
  const std::size_t size = memory.shape().size;
  const std::size_t value_size = memory.shape().value_size;
  const Reach reach = reach_of({&query, 1});
  const std::size_t slots = reach.slots;
  const float* keys = memory.keys<float>(tile.head, tile.first_slot + reach.start);
  for (std::size_t slot = 0; slot < slots; slot += kSlotGroup) {
    const auto sums = dot_floats<1>(query.values, 0, keys + slot * size, kSlotGroup, size);
    store_scaled(scores + slot, sums, 0, splat(tile.scale), splat(tile.scale));
  }
  mask(scores, query, reach);
  const F32x4 share = splat(1.0F / exponentiate(scores, 1, slots)[0]);
  const float* values = memory.values<float>(tile.head, tile.first_slot + reach.start);
  for (std::size_t i = 0; i < value_size; i += 8) {
    store_scaled(query.out + i, dot_floats<1>(scores, 0, values + i, value_size, slots), 0, share,
                 share);
  }
}

}  // namespace

void attend(const KeyValues& memory, const AttentionTile& tile, float* scratch) {
  if (memory.shape().exact) {
    for (const Query& query : tile.queries) attend_exactly(memory, tile, query, scratch);
    return;
  }
  static constexpr decltype(&attend_int8<1>) kByRows[kTile] = {attend_int8<1>, attend_int8<2>,
                                                               attend_int8<3>, attend_int8<4>};
  kByRows[tile.queries.size() - 1](memory, tile, scratch);
}

}  // namespace offhand::kernels
