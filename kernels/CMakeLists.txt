# What the engine's folders see. A program then links one tier and one pool.
add_library(kernels INTERFACE)
offhand_headers(kernels INTERFACE kernels)

# The only code that is compiled once for each tier. Natively, `portable` is the scalar tier.
function(offhand_kernels name)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  list(FILTER sources EXCLUDE REGEX "/pool_[a-z]+[.]cpp$")
  add_library(${name} STATIC ${sources})
  target_link_libraries(${name} PUBLIC kernels)
  # These files parse no JSON, so one file would save no time.
  set_target_properties(${name} PROPERTIES UNITY_BUILD OFF)
  target_compile_options(${name} PRIVATE -O3 -fno-strict-aliasing)
  target_compile_options(${name} PUBLIC ${ARGN})
  target_link_options(${name} PUBLIC ${ARGN})
endfunction()

add_library(pool_single STATIC pool_single.cpp)
target_link_libraries(pool_single PUBLIC kernels)
offhand_kernels(kernels_portable)

if(EMSCRIPTEN)
  offhand_kernels(kernels_relaxed -mrelaxed-simd)
  add_library(pool_shared STATIC pool_shared.cpp)
  target_link_libraries(pool_shared PUBLIC kernels)
  target_compile_options(pool_shared PRIVATE -O3 -matomics)
  # The rest of the program stays single-threaded code: pool threads run nothing but kernels.
  target_link_options(pool_shared INTERFACE "LINKER:--shared-memory,--no-check-features")
endif()
