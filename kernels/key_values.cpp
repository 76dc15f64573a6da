#include "kernels/key_values.h"

#include "kernels/rotation.h"
#include "kernels/simd.h"

namespace offhand::kernels {
namespace {

std::uint64_t data_bytes(HeadShape shape, std::size_t slots) {
  return std::uint64_t{slots} * shape.heads * (shape.size + shape.value_size) *
         (shape.exact ? sizeof(float) : 1);
}

}  // namespace

float quantize_head(const float* values, std::size_t size, float max_code, std::int16_t* codes) {
  F32x4 largest{};
  for (std::size_t i = 0; i < size; i += 8) {
    largest = max(largest, max(abs(load(values + i)), abs(load(values + i + 4))));
  }
  const float peak = std::max(max_lane(largest), 1e-30F);
  const F32x4 inverse = splat(max_code / peak);
  for (std::size_t i = 0; i < size; i += 8) {
    store(codes + i, narrow(round_scaled(load(values + i), inverse),
                            round_scaled(load(values + i + 4), inverse)));
  }
  return peak / max_code;
}

std::uint64_t KeyValues::resident_bytes(HeadShape shape, std::size_t slots) {
  slots = round_up(slots, kSlotGroup);
  return data_bytes(shape, slots) + std::uint64_t{2} * slots * shape.heads * sizeof(float);
}

// Slots that were never set are still multiplied, by zero, so they must hold finite numbers.
KeyValues::KeyValues(HeadShape shape, std::size_t slots, Device* device)
    : shape_(shape), slots_(round_up(slots, kSlotGroup)) {
  if (device != nullptr) {
    const std::size_t count = slots_ * shape.heads * (shape.size + shape.value_size);
    const Device::Unit unit = shape.exact ? Device::Unit::word : Device::Unit::half;
    on_device_ = {*device, device->allocate(count, unit)};
    return;
  }
  const auto bytes = static_cast<std::size_t>(data_bytes(shape, slots_));
  std::memset(data_.reserve<std::byte>(bytes), 0, bytes);
  const std::size_t scales = 2 * slots_ * shape.heads;
  std::memset(scales_.reserve<float>(scales), 0, scales * sizeof(float));
}

void KeyValues::set(std::size_t head, std::size_t slot, const float* key, const float* value) {
  const std::size_t size = shape_.size;
  const std::size_t lane = slot % kSlotGroup;
  if (shape_.exact) {
    float* group = keys<float>(head, slot - lane);
    for (std::size_t i = 0; i < size; ++i) group[i * kSlotGroup + lane] = key[i];
    std::copy_n(value, shape_.value_size, values<float>(head, slot));
    return;
  }

  float rotated[kMaxHeadSize];
  std::int16_t codes[kMaxHeadSize];
  for (std::size_t i = 0; i < size; i += 4) store(rotated + i, load(key + i));
  rotate({rotated, size}, size);
  key_scales(head)[slot] = quantize_head(rotated, size, 127.0F, codes);
  std::int8_t* pairs = keys<std::int8_t>(head, slot - lane) + 2 * lane;
  for (std::size_t i = 0; i < size; i += 16) {
    const auto bytes = as<I16x8>(narrow(load<I16x8>(codes + i), load<I16x8>(codes + i + 8)));
    OFFHAND_UNROLL
    for (std::size_t j = 0; j < 8; ++j) store(pairs + (i + 2 * j) * kSlotGroup, bytes[j]);
  }

  value_scales(head)[slot] = quantize_head(value, shape_.value_size, 127.0F, codes);
  std::int8_t* both = values<std::int8_t>(head, slot - slot % 2);
  for (std::size_t i = 0; i < shape_.value_size; i += 8) {
    const auto mine = load<U16x8>(codes + i);
    const auto stored = load<U16x8>(both + 2 * i);
    store(both + 2 * i,
          slot % 2 == 0 ? (stored & 0xFF00) | (mine & 0xFF) : (stored & 0xFF) | mine << 8);
  }
}

}  // namespace offhand::kernels
