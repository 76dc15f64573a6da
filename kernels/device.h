#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

namespace offhand::kernels {

struct Dispatch;

// A recorded pass. Its addresses count floats in one scratch buffer, which starts with `inputs`.
struct Submission {
  const Dispatch* dispatches;
  std::size_t dispatch_count;
  const float* inputs;
  std::size_t input_count;
  const std::uint32_t* tables;
  std::size_t table_words;
  std::size_t scratch_floats;
  std::size_t code_words;  // Of the largest quantized input.
  std::size_t result_address;
  std::size_t result_count;
};

// A GPU, as the host offers it. Calls take effect in order, and none waits or fails: a host whose
// GPU has failed steps its jobs no further. web/sdk/gpu/device.ts is the other side.
class Device {
 public:
  using Id = std::uint32_t;  // Of a buffer or a pass, and never 0.
  // A half takes two bytes where the GPU has 16-bit floats, and four where it does not.
  enum class Unit : std::uint8_t { word, half };

  // Filled with zeros.
  virtual Id allocate(std::size_t count, Unit unit) = 0;
  virtual void write(Id buffer, std::size_t offset, std::span<const std::byte> bytes) = 0;
  virtual Id submit(const Submission& pass) = 0;
  // Copies a pass's results, or returns false if they are not there yet.
  virtual bool read(Id pass, float* results) = 0;
  virtual void release(Id id) = 0;

 protected:
  ~Device() = default;
};

// Owns a buffer or a pass, or nothing.
class DeviceHandle {
 public:
  DeviceHandle() = default;
  DeviceHandle(Device& device, Device::Id id) : device_(&device), id_(id) {}
  DeviceHandle(DeviceHandle&& other) noexcept
      : device_(other.device_), id_(std::exchange(other.id_, 0)) {}
  DeviceHandle& operator=(DeviceHandle&& other) noexcept {
    std::swap(device_, other.device_);
    std::swap(id_, other.id_);
    return *this;
  }
  ~DeviceHandle() {
    if (id_ != 0) device_->release(id_);
  }

  [[nodiscard]] Device::Id id() const { return id_; }

 private:
  Device* device_ = nullptr;
  Device::Id id_ = 0;
};

// The files of kernels/shaders, in the order of web/sdk/gpu/shaders.ts.
enum class Shader : std::uint8_t { rows, tiles, panels, store, attend };

// One run of a shader, in the 256 bytes that a uniform buffer's offsets are aligned to.
struct Dispatch {
  // The shader is compiled for these. 0 where it has no use for one.
  struct Constants {
    std::uint32_t width = 0;
    std::uint32_t rotation = 0;
    std::uint32_t exact = 0;
  };

  std::uint32_t parameters[54];  // Its `Parameters`.
  std::uint32_t shader;
  Constants constants;
  std::uint32_t items[2];
  Device::Id buffers[4];
};
static_assert(sizeof(Dispatch) == 256);

}  // namespace offhand::kernels
