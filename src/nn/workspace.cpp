#include "nn/workspace.h"

#include <algorithm>

#include "kernels/pool.h"
#include "nn/recording.h"

namespace offhand::nn {

std::size_t Workspace::rows_at_once(std::size_t on_cpu) const {
  // A driver takes one long dispatch for a hang, and more rows need more scratch on both sides.
  constexpr std::size_t kMostOnDevice = 512;
  return device_ == nullptr ? on_cpu : std::min(4 * on_cpu, kMostOnDevice);
}

kernels::Device::Id Workspace::on_device(std::span<const std::byte> constant) {
  kernels::DeviceHandle& buffer = constants_[constant.data()];
  if (buffer.id() != 0) return buffer.id();
  buffer = {*device_,
            device_->allocate(kernels::divide_up(constant.size(), 4), kernels::Device::Unit::word)};
  device_->write(buffer.id(), 0, constant);
  return buffer.id();
}

float* Workspace::floats(std::size_t count) {
  auto* floats = floats_.reserve<float>(count);
  if (recording_ != nullptr) recording_->set_intermediates({floats, count});
  return floats;
}

void Workspace::reserve(const Extent& extent) {
  floats(extent.rows * extent.row_floats);
  input_.reset(extent.rows, extent.widest_input, {.bits = 7});
  if (extent.rank == 0) return;
  for (kernels::Activations& values : low_rank_) values.reset(extent.rows, extent.rank, {});
}

std::uint64_t Workspace::resident_bytes(const Extent& extent) {
  // Inputs take one or two bytes a value, by kernel tier.
  const std::size_t floats = extent.row_floats + kMaxSharedLayers * extent.rank;
  return std::uint64_t{extent.rows} * (floats * sizeof(float) + 2 * extent.widest_input);
}

Workspace::PerThread Workspace::per_thread(std::size_t count) {
  // Whole pages, so that one thread's prefetcher never pulls lines away from another.
  const std::size_t stride = kernels::round_up(count, 1024) + 1024;
  return {per_thread_.reserve<float>(stride * kernels::thread_count()), stride};
}

}  // namespace offhand::nn
