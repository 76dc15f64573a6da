#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/buffer.h"
#include "kernels/device.h"

namespace offhand::kernels {

// Keys are scored eight at a time, so a sequence starts at a multiple of this.
inline constexpr std::size_t kSlotGroup = 8;
inline constexpr std::size_t kMaxHeadSize = 256;

struct HeadShape {
  std::size_t heads = 0;
  std::size_t size = 0;           // One that `can_rotate`, up to kMaxHeadSize.
  bool exact = false;             // Floats instead of int8, to compare with a reference.
  std::size_t value_size = size;  // A multiple of 8, up to kMaxHeadSize.

  [[nodiscard]] std::size_t width() const { return heads * size; }
};

// One layer's keys and values, as int8 with a scale for each token and head. Keys are rotated
// first, because a few of their channels are far larger than the rest.
//
// Both are laid out for 16-bit pair products. Keys: [slot / 8][channel / 2][slot % 8][channel % 2].
// Values: [slot / 2][channel][slot % 2]. Floats have the same order without the pairing.
class KeyValues {
 public:
  // On a `device` they are floats that only shaders read: see kernels/shaders/heads.wgsl.
  KeyValues(HeadShape shape, std::size_t slots, Device* device = nullptr);

  static std::uint64_t resident_bytes(HeadShape shape, std::size_t slots);

  // Threads may set different heads at once.
  void set(std::size_t head, std::size_t slot, const float* key, const float* value);

  [[nodiscard]] const HeadShape& shape() const { return shape_; }
  [[nodiscard]] std::size_t slots() const { return slots_; }
  [[nodiscard]] Device::Id device_buffer() const { return on_device_.id(); }

  // Each from the start of a group of slots.
  template <class T>
  [[nodiscard]] T* keys(std::size_t head, std::size_t slot) const {
    return data_.data<T>() + head * slots_ * (shape_.size + shape_.value_size) + slot * shape_.size;
  }
  template <class T>
  [[nodiscard]] T* values(std::size_t head, std::size_t slot) const {
    return keys<T>(head, slots_) + slot * shape_.value_size;
  }
  [[nodiscard]] float* key_scales(std::size_t head) const {
    return scales_.data<float>() + 2 * head * slots_;
  }
  [[nodiscard]] float* value_scales(std::size_t head) const { return key_scales(head) + slots_; }

 private:
  HeadShape shape_;
  std::size_t slots_;
  Buffer data_;
  Buffer scales_;
  DeviceHandle on_device_;
};

}  // namespace offhand::kernels
