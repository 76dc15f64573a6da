// A binary's operations as a native program, for sanitizers. native.ts is the other side.
// Usage: PROGRAM REQUESTS REPLIES, which are named pipes.
#include <malloc.h>
#include <unistd.h>

#include <array>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <new>

#include "wasm/exports.h"
#include "wasm/gpu.h"

namespace {

// An operation that takes longer than this has hung.
constexpr unsigned kPatienceSeconds = 60;
// Stands in for the end of wasm memory.
constexpr std::size_t kHeapBytes = std::size_t{512} << 20;

std::size_t heap_bytes = 0;
// Both count from the start of an operation. From the failing one on, all allocations fail.
std::uint32_t allocations = 0;
std::uint32_t failing_allocation = 0;

void* allocate(std::size_t bytes, std::size_t alignment) {
  const bool fails = ++allocations >= failing_allocation && failing_allocation != 0;
  if (fails || bytes > kHeapBytes - heap_bytes) throw std::bad_alloc();
  void* memory = memalign(alignment, bytes);
  heap_bytes += malloc_usable_size(memory);
  return memory;
}

void release(void* memory) {
  if (memory != nullptr) heap_bytes -= malloc_usable_size(memory);
  std::free(memory);
}

}  // namespace

void* operator new(std::size_t bytes) {
  return allocate(bytes, alignof(std::max_align_t));
}
void* operator new(std::size_t bytes, std::align_val_t alignment) {
  return allocate(bytes, static_cast<std::size_t>(alignment));
}
void* operator new(std::size_t bytes, const std::nothrow_t& /*tag*/) noexcept try {
  return operator new(bytes);
} catch (const std::bad_alloc&) {
  return nullptr;
}
void operator delete(void* memory) noexcept {
  release(memory);
}
void operator delete(void* memory, std::size_t /*bytes*/) noexcept {
  release(memory);
}
void operator delete(void* memory, std::align_val_t /*alignment*/) noexcept {
  release(memory);
}

// A clock that ticks once a reading, so that a seed always gives the same slices.
extern "C" double now_ms() {
  static double now = 0;
  return ++now;
}

// No request here says that there is a GPU.
namespace offhand::wasm {
kernels::Device& host_gpu() {
  std::abort();
}
bool gpu_is_awaited() {
  return false;
}
}  // namespace offhand::wasm

int main(int count, char** arguments) {
  if (count != 3) return 2;
  std::FILE* requests = std::fopen(arguments[1], "rb");
  std::FILE* replies = std::fopen(arguments[2], "wb");
  std::array<std::uint32_t, 3> header{};
  while (std::fread(header.data(), sizeof header, 1, requests) == 1) {
    const auto [head, payload, failing] = header;
    char* inbox = offhand::wasm::reserve_inbox(head + payload);
    if (inbox == nullptr || std::fread(inbox, head + payload, 1, requests) != 1) return 2;
    alarm(kPatienceSeconds);
    allocations = 0;
    failing_allocation = failing;
    const offhand::wasm::Outbox& outbox = *offhand::wasm::run(head, payload);
    failing_allocation = 0;
    alarm(0);
    std::fwrite(&allocations, sizeof allocations, 1, replies);
    for (const auto& [start, size] : outbox) {
      const auto length = static_cast<std::uint32_t>(size);
      std::fwrite(&length, sizeof length, 1, replies);
      if (size > 0) std::fwrite(start, size, 1, replies);
    }
    std::fflush(replies);
  }
}
