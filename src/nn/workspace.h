#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <span>

#include "kernels/activations.h"
#include "kernels/buffer.h"
#include "kernels/device.h"

namespace offhand::nn {

class Recording;

// The most that a network asks of the workspace.
struct Extent {
  std::size_t rows = 0;
  std::size_t widest_input = 0;  // Of any linear layer.
  std::size_t row_floats = 0;    // That a sublayer keeps for each row.
  std::size_t rank = 0;          // The largest of any adapter.
};

// The most linear layers that share an input: a query, a key and a value.
inline constexpr std::size_t kMaxSharedLayers = 3;

// Scratch memory that all jobs share. Nothing in it survives a pause.
class Workspace {
 public:
  // With a `device`, the networks' layers have their weights there, and run in a `Pass`.
  explicit Workspace(kernels::Device* device = nullptr) : device_(device) {}

  [[nodiscard]] kernels::Device* device() const { return device_; }
  // Null unless a pass is being recorded.
  [[nodiscard]] Recording* recording() const { return recording_; }
  // The rows that a layer takes at once. What suits a CPU's cache would leave a GPU idle.
  [[nodiscard]] std::size_t rows_at_once(std::size_t on_cpu) const;
  // The device's copy of a small constant, such as a bias, which must outlive all passes.
  kernels::Device::Id on_device(std::span<const std::byte> constant);

  // Takes the memory now, so that a request neither fails halfway nor fragments the heap.
  void reserve(const Extent& extent);
  static std::uint64_t resident_bytes(const Extent& extent);

  kernels::Activations& input() { return input_; }
  // What lies between the two halves of an adapter's update, for each layer that shares the input.
  kernels::Activations& low_rank(std::size_t layer) { return low_rank_[layer]; }

  // One sublayer's intermediate results.
  float* floats(std::size_t count);

  // A separate stretch of floats for each thread.
  struct PerThread {
    float* start;
    std::size_t stride;
    [[nodiscard]] float* of(std::size_t thread) const { return start + thread * stride; }
  };
  PerThread per_thread(std::size_t count);

 private:
  friend class Pass;

  kernels::Device* device_;
  Recording* recording_ = nullptr;
  std::map<const std::byte*, kernels::DeviceHandle> constants_;
  kernels::Activations input_;
  std::array<kernels::Activations, kMaxSharedLayers> low_rank_;
  kernels::Buffer floats_;
  kernels::Buffer per_thread_;
};

}  // namespace offhand::nn
