#include "wasm/gpu.h"

#include <utility>

namespace offhand::wasm {

using kernels::Device;

// `GpuImports` in web/sdk/engine/gpu.ts.
extern "C" {
[[clang::import_module("gpu"), clang::import_name("allocate")]] Device::Id gpu_allocate(
    std::size_t count, bool halves);
[[clang::import_module("gpu"), clang::import_name("write")]] void gpu_write(Device::Id buffer,
                                                                            std::size_t offset,
                                                                            const void* bytes,
                                                                            std::size_t size);
[[clang::import_module("gpu"), clang::import_name("submit")]] Device::Id gpu_submit(
    const kernels::Submission* pass);
[[clang::import_module("gpu"), clang::import_name("read")]] bool gpu_read(Device::Id pass,
                                                                          float* results);
[[clang::import_module("gpu"), clang::import_name("release")]] void gpu_release(Device::Id id);
}

namespace {

bool is_gpu_awaited = false;

class HostGpu final : public Device {
 public:
  Id allocate(std::size_t count, Unit unit) override {
    return gpu_allocate(count, unit == Unit::half);
  }
  void write(Id buffer, std::size_t offset, std::span<const std::byte> bytes) override {
    gpu_write(buffer, offset, bytes.data(), bytes.size());
  }
  Id submit(const kernels::Submission& pass) override { return gpu_submit(&pass); }
  bool read(Id pass, float* results) override {
    is_gpu_awaited = !gpu_read(pass, results);
    return !is_gpu_awaited;
  }
  void release(Id id) override { gpu_release(id); }
};

}  // namespace

Device& host_gpu() {
  static HostGpu gpu;
  return gpu;
}

bool gpu_is_awaited() {
  return std::exchange(is_gpu_awaited, false);
}

}  // namespace offhand::wasm
