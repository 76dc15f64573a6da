#include "kernels/key_values.h"

#include "kernels/attention_steps.h"

namespace offhand::kernels {
namespace {

constexpr float kMaxCode = 127.0F;

std::uint64_t data_bytes(HeadShape shape, std::size_t slots) {
  return std::uint64_t{slots} * shape.heads * (shape.size + shape.value_size) *
         (shape.exact ? sizeof(float) : 1);
}

}  // namespace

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
  rotate_head(key, size, rotated);
  const std::size_t value_size = shape_.value_size;
  const auto largest = [](const float* head, std::size_t count) {
    return with_head_size(count, [&](auto size) { return largest_sizes(head, size); });
  };
  const F32x4 both[] = {largest(rotated, size), largest(value, value_size), {}, {}};
  const F32x4 peaks = max(max_lanes(both), splat(kMinPeak));
  const F32x4 inverses = kMaxCode / peaks;
  const F32x4 scales = peaks / kMaxCode;
  key_scales(head)[slot] = scales[0];
  value_scales(head)[slot] = scales[1];

  std::int8_t* pairs = keys<std::int8_t>(head, slot - lane) + 2 * lane;
  std::int8_t* two_slots = values<std::int8_t>(head, slot - slot % 2);
  const F32x4 key_inverse = splat(inverses[0]);
  OFFHAND_NO_UNROLL
  for (const float* at = rotated; at < rotated + size; at += 16, pairs += 16 * kSlotGroup) {
    const auto bytes =
        as<I16x8>(narrow(round_eight(at, key_inverse), round_eight(at + 8, key_inverse)));
    OFFHAND_UNROLL
    for (std::size_t j = 0; j < 8; ++j) store(pairs + 2 * j * kSlotGroup, bytes[j]);
  }

  const F32x4 value_inverse = splat(inverses[1]);
  const std::uint16_t shift = slot % 2 * 8;
  const U16x8 own_byte = (U16x8{} + 0xFF) << shift;
  OFFHAND_NO_UNROLL
  for (const float* at = value; at < value + value_size; at += 8, two_slots += 16) {
    const U16x8 mine = as<U16x8>(round_eight(at, value_inverse)) << shift;
    store(two_slots, (mine & own_byte) | (load<U16x8>(two_slots) & ~own_byte));
  }
}

}  // namespace offhand::kernels
