# The binaries for `npm run fuzz`, which builds them natively and passes the sanitizers' flags.
if(EMSCRIPTEN)
  return()
endif()

# The libraries name no kernel tier, and a native linker reads each library once, in order.
target_link_libraries(weights INTERFACE $<LINK_ONLY:kernels_portable> $<LINK_ONLY:pool_single>)

add_executable(engine_probe EXCLUDE_FROM_ALL probe.cpp)
target_link_libraries(engine_probe operations)
add_executable(converter_probe EXCLUDE_FROM_ALL probe.cpp)
target_link_libraries(converter_probe conversions)

# Vector lanes wrap in wasm, which a damaged model's infinities make them do.
target_compile_options(kernels_portable PRIVATE -O1 -fwrapv)

# The exports' attributes and `mallinfo` are meant for wasm.
foreach(target operations conversions)
  target_compile_options(${target} PRIVATE -Wno-attributes -Wno-deprecated-declarations)
endforeach()
