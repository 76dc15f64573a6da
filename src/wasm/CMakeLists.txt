add_library(exports INTERFACE)
offhand_headers(exports INTERFACE src/wasm)

add_library(operations OBJECT exports.cpp contract_operations.cpp model_operations.cpp
                              diagnostics.cpp jobs.cpp)
target_link_libraries(operations PUBLIC exports decide readouts pointer written)
add_library(conversions OBJECT exports.cpp convert_operations.cpp)
target_link_libraries(conversions PUBLIC exports convert text)
target_compile_definitions(conversions PRIVATE OFFHAND_CONVERTER)

if(NOT EMSCRIPTEN)
  return()
endif()

add_library(host OBJECT host.cpp)
target_sources(operations PRIVATE gpu.cpp)
find_program(OFFHAND_WASM_OPT wasm-opt REQUIRED)

# A wasm with no JavaScript glue: web/sdk/engine/engine.ts supplies its few imports.
function(offhand_binary name)
  add_executable(${name} $<TARGET_OBJECTS:host>)
  target_link_libraries(${name} ${ARGN})
  target_link_options(
    ${name} PRIVATE --no-entry -sSTANDALONE_WASM -sIMPORTED_MEMORY -sINITIAL_MEMORY=4MB
    -sEXPORTED_FUNCTIONS=__emscripten_stack_restore
    "LINKER:--compress-relocations,--strip-debug,--wrap=emscripten_resize_heap")
  set_target_properties(${name} PROPERTIES SUFFIX ".wasm" RUNTIME_OUTPUT_DIRECTORY
                                                          "${OFFHAND_WASM_DIR}")
  # Only passes that reorder no instruction, so the kernels stay as they were compiled. At these
  # levels, functions that differ only in which duplicate they call are merged too.
  add_custom_command(
    TARGET ${name} POST_BUILD
    COMMAND ${OFFHAND_WASM_OPT} --optimize-level=2 --shrink-level=2 --duplicate-function-elimination
            --generate-stack-ir --optimize-stack-ir $<TARGET_FILE:${name}> -o $<TARGET_FILE:${name}>)
endfunction()

offhand_binary(offhand-converter conversions kernels_portable pool_single)
add_custom_target(engine DEPENDS offhand-converter)

# The engine for one tier, with and without shared memory.
function(offhand_engines name kernels)
  offhand_binary(${name} operations ${kernels} pool_single)
  offhand_binary(${name}-threads operations ${kernels} pool_shared)
  add_dependencies(engine ${name} ${name}-threads)
endfunction()

offhand_engines(offhand-simd128 kernels_portable)
offhand_engines(offhand-relaxed-simd kernels_relaxed)
