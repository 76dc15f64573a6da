#pragma once

#include <array>
#include <optional>
#include <span>

#include "kernels/key_values.h"
#include "nn/linear.h"
#include "nn/norm.h"

namespace offhand::nn {

// Where a token's key and value go, and which ones it reads.
struct Place {
  std::size_t first_slot = 0;  // Of its sequence; a multiple of kSlotGroup.
  std::size_t index = 0;       // Within its sequence.
  std::size_t visible = 0;     // Slots from `first_slot` on.
  // Optional, as in kernels::Query. Each head's row is `bias_stride` floats after the last.
  const float* bias = nullptr;
  std::size_t bias_stride = 0;
  // Optional: a cosine for each pair of channels that turns, then a sine for each.
  const float* rotary = nullptr;
  std::size_t first_visible = 0;  // Where its window starts, from `first_slot` on.
};

// Where a product left its queries, keys or values: some heads for each of some rows.
struct HeadRows {
  float* start;
  std::size_t row_stride;
  std::size_t head_stride;

  [[nodiscard]] float* at(std::size_t row, std::size_t head) const {
    return start + row * row_stride + head * head_stride;
  }
};

// What lies between attention's linear layers. A group of query heads may share a key head.
struct Heads {
  std::size_t heads = 0;        // Of queries.
  std::size_t head_size = 0;    // Of a query and a key.
  std::size_t rotary_size = 0;  // How many of a head's first channels turn. 0 for all.
  float scale = 1;
  std::optional<Norm> query_norm, key_norm;  // Over each head.

  [[nodiscard]] std::size_t turning_size() const {
    return rotary_size == 0 ? head_size : rotary_size;
  }

  // These two normalise and turn the keys and the queries where they lie. `out` may be `queries`,
  // and on a GPU it must be.
  void store(Workspace& workspace, std::span<const Place> places, HeadRows keys, HeadRows values,
             kernels::KeyValues& memory) const;
  void attend(Workspace& workspace, std::span<const Place> places, HeadRows queries,
              const kernels::KeyValues& memory, HeadRows out) const;

 private:
  void position(const std::optional<Norm>& norm, const Place& place, float* head) const;
};

// Multi-head attention with four linear layers of its own.
struct Attention : Heads {
  Linear query, key, value, output;

  struct Sizes {
    std::size_t width, heads, key_heads, head_size;
  };
  // `names` are those of the query, key, value and output layers, after `prefix`.
  static Attention load(const weights::TensorStore& tensors, const std::string& prefix,
                        const std::array<const char*, 4>& names, const Sizes& sizes);

  // Writes the rows' keys and values to `memory`, attends, and adds the output to `residual`.
  void add_self(Workspace& workspace, std::span<const Place> places, const RowSource& input,
                kernels::KeyValues& memory, float* residual,
                const Adapter* adapter = nullptr) const;

  // The two halves of cross-attention.
  void remember(Workspace& workspace, std::span<const Place> places, const RowSource& input,
                kernels::KeyValues& memory, const Adapter* adapter) const;
  void add_cross(Workspace& workspace, std::span<const Place> places, const RowSource& input,
                 const kernels::KeyValues& memory, float* residual, const Adapter* adapter) const;

 private:
  [[nodiscard]] HeadRows heads_in(float* rows, const Linear& layer) const {
    return {rows, layer.outputs(), head_size};
  }
};

}  // namespace offhand::nn
