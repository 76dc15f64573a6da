// What the C library needs in a wasm with no glue.
#include <wasi/api.h>

#include <cstddef>
#include <cstdint>

// NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" {

int __real_emscripten_resize_heap(std::size_t bytes);

// Each growth of the memory is slow, and the allocator asks for one page at a time.
int __wrap_emscripten_resize_heap(std::size_t bytes) {
  constexpr std::size_t kSpare = 1 << 20;
  if (bytes < SIZE_MAX - 2 * kSpare && __real_emscripten_resize_heap(bytes + kSpare) != 0) return 1;
  return __real_emscripten_resize_heap(bytes);
}

// A stand-in for a system call that the engine never makes keeps the wasm free of WASI imports.
void __wasi_proc_exit(__wasi_exitcode_t /*code*/) {
  __builtin_trap();
}
}
// NOLINTEND(bugprone-reserved-identifier)
