#include "arch/needle/attention.h"

#include <cmath>

namespace offhand::arch::needle {
namespace {

std::size_t projected_width(const Shape& shape) {
  return shape.query_width() + shape.keys.width() + shape.value_width();
}

}  // namespace

nn::Norm load_norm(const weights::TensorStore& tensors, const std::string& name,
                   std::size_t width) {
  return {tensors.vector(name, width), nullptr, width, kEpsilon};
}

Placement::Placement(const Shape& shape, std::span<const float> frequencies, std::size_t pinned,
                     std::size_t first_position, std::size_t rows)
    : angles(rows * shape.keys.size) {
  const auto slot_of = [&](std::size_t position) {
    if (!shape.has_ring() || position < pinned) return position;
    return pinned + (position - pinned) % shape.ring();
  };
  const std::size_t mask_size = kernels::round_up(shape.slots(pinned), kernels::kSlotGroup);
  if (shape.has_ring()) masks.resize(rows * mask_size);
  for (std::size_t row = 0; row < rows; ++row) {
    const std::size_t position = first_position + row;
    float* rotary = &angles[row * shape.keys.size];
    for (std::size_t i = 0; i < frequencies.size(); ++i) {
      const float angle = static_cast<float>(position) * frequencies[i];
      rotary[i] = std::cos(angle);
      rotary[frequencies.size() + i] = std::sin(angle);
    }
    nn::Place place{.index = slot_of(position), .visible = position + 1, .rotary = rotary};
    global.push_back(place);
    const std::size_t oldest = position + 1 - std::min(position + 1, shape.window);
    if (!shape.has_ring()) {
      place.first_visible = oldest;
    } else if (oldest > pinned) {
      // The ring's other slots hold tokens that are too old, or that come later in this chunk.
      float* mask = &masks[row * mask_size];
      const std::size_t hidden = std::min(kChunkRows, oldest - pinned);
      for (std::size_t old = oldest - hidden; old < oldest; ++old) mask[slot_of(old)] = -INFINITY;
      place.visible = std::min(place.visible, pinned + shape.ring());
      place.bias = mask;
    }
    windowed.push_back(place);
  }
}

GatedAttention::GatedAttention(const Shape& shape, const weights::TensorStore& tensors,
                               const std::string& name)
    : shape_(shape),
      norm_(load_norm(tensors, name + "norm_in", shape.width)),
      output_norm_(load_norm(tensors, name + "post_norm", shape.width)),
      output_(nn::CodedMatrix::load(tensors, name + "out_proj", shape.width, shape.gate_width())),
      share_(sigmoid(*tensors.vector(name + "attn_gate", 1))) {
  const auto load = [&](const std::string& part, std::size_t width, Taps* taps) {
    if (const std::size_t count = shape.attention_taps; taps != nullptr && count != 0) {
      *taps = {tensors.vector(name + part + "_taps", count * width), count, 1, width};
    }
    return nn::CodedMatrix::load(tensors, name + part + "_proj", width, shape.width);
  };
  query_ = load("q", shape.query_width(), &query_taps_);
  key_ = load("k", shape.keys.width(), &key_taps_);
  value_ = load("v", shape.value_width(), &value_taps_);
  gate_ = load("gate", shape.gate_width(), nullptr);
  heads_.heads = shape.heads;
  heads_.head_size = shape.keys.size;
  heads_.scale = 1 / std::sqrt(static_cast<float>(shape.keys.size));
  heads_.query_norm = load_norm(tensors, name + "q_norm", shape.keys.size);
  heads_.key_norm = load_norm(tensors, name + "k_norm", shape.keys.size);
}

std::size_t GatedAttention::history_floats(const Shape& shape) {
  return Taps{nullptr, shape.attention_taps, 1, projected_width(shape)}.history_floats();
}

std::size_t GatedAttention::row_floats(const Shape& shape) {
  // The taps work where the heads' outputs go later. Their history is shorter than a chunk.
  const std::size_t for_taps = shape.attention_taps == 0 ? 0 : 2 * projected_width(shape);
  return shape.width + projected_width(shape) + shape.gate_width() +
         std::max(shape.gate_width(), for_taps);
}

void GatedAttention::add(Scratch& scratch, std::span<const nn::Place> places,
                         kernels::KeyValues& memory, float* history, std::span<float> rows) const {
  const std::size_t count = places.size();
  const std::size_t width = shape_.width;
  const std::size_t gate_width = shape_.gate_width();
  float* normed = scratch.workspace.floats(kChunkRows * row_floats(shape_));
  float* queries = normed + rows.size();
  float* keys = queries + count * shape_.query_width();
  float* values = keys + count * shape_.keys.width();
  float* gates = values + count * shape_.value_width();
  float* attended = gates + count * gate_width;

  for_each_row(count,
               [&](std::size_t row) { norm_.apply(&rows[row * width], normed + row * width); });
  nn::project_coded(
      scratch.input, {normed, rows.size()},
      {query_.into(queries), key_.into(keys), value_.into(values), gate_.into(gates)});
  for (const auto& [taps, part] : {std::pair(&query_taps_, queries), std::pair(&key_taps_, keys),
                                   std::pair(&value_taps_, values)}) {
    taps->apply({part, count * taps->width}, history, attended);
    history += taps->history_floats();
  }

  const kernels::HeadShape& head = shape_.keys;
  heads_.store(scratch.workspace, places, {keys, head.width(), head.size},
               {values, shape_.value_width(), head.value_size}, memory);
  heads_.attend(scratch.workspace, places, {queries, shape_.query_width(), head.size}, memory,
                {attended, gate_width, head.value_size});

  for_each_row(count, [&](std::size_t row) {
    kernels::gate_by_sigmoid({attended + row * gate_width, gate_width}, gates + row * gate_width);
  });
  nn::project_coded(scratch.input, {attended, count * gate_width}, {output_.into(normed)});
  for_each_row(count, [&](std::size_t row) {
    float* output = normed + row * width;
    output_norm_.apply(output, output);
    kernels::blend({output, width}, share_, 1, &rows[row * width]);
  });
}

}  // namespace offhand::arch::needle
