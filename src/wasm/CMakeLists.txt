add_library(operations OBJECT exports.cpp contract_operations.cpp model_operations.cpp diagnostics.cpp)
add_library(conversions OBJECT exports.cpp convert_operations.cpp)
target_compile_definitions(conversions PRIVATE OFFHAND_CONVERTER)
add_library(core_family OBJECT family.cpp core.cpp)
target_compile_definitions(core_family PRIVATE OFFHAND_FAMILY=kCoreFamily)
add_library(extended_family OBJECT family.cpp extended.cpp)
target_compile_definitions(extended_family PRIVATE OFFHAND_FAMILY=kExtendedFamily)

if(NOT EMSCRIPTEN)
  return()
endif()

# Binaryen's -Oz reorders the kernels' sums and slows them by a twentieth. These passes leave their
# vector instructions in order, and optimise fully only where they inline, which kernels never are.
set(OFFHAND_SHRINK_PASSES
    --shrink-level=2 --optimize-level=2 --no-inline=*kernels* --duplicate-function-elimination
    --dce --remove-unused-names --remove-unused-brs --merge-blocks --vacuum --dae
    --duplicate-function-elimination --inlining-optimizing --duplicate-function-elimination
    --merge-similar-functions --optimize-instructions --precompute --code-folding --merge-blocks
    --remove-unused-brs --remove-unused-names --coalesce-locals --reorder-locals --vacuum --rse
    --remove-unused-module-elements --reorder-functions --generate-stack-ir --optimize-stack-ir
    --strip-target-features
    CACHE INTERNAL "")

# A wasm with no JavaScript glue: web/sdk/engine/engine.ts supplies its three imports.
function(offhand_binary name)
  add_executable(${name} $<TARGET_OBJECTS:host>)
  target_link_libraries(${name} ${ARGN})
  target_link_options(
    ${name} PRIVATE --no-entry -sSTANDALONE_WASM -sIMPORTED_MEMORY -sINITIAL_MEMORY=4MB
    -sEXPORTED_FUNCTIONS=__emscripten_stack_restore)
  set_target_properties(${name} PROPERTIES SUFFIX ".wasm" RUNTIME_OUTPUT_DIRECTORY
                                                          "${OFFHAND_WASM_DIR}")
  if(OFFHAND_SHRINK)
    # Binaryen finds the kernels by their names, and then drops all names.
    target_link_options(${name} PRIVATE --profiling-funcs)
    add_custom_command(
      TARGET ${name} POST_BUILD VERBATIM
      COMMAND wasm-opt $<TARGET_FILE:${name}> -o $<TARGET_FILE:${name}> ${OFFHAND_SHRINK_PASSES})
  else()
    target_link_options(${name} PRIVATE "LINKER:--compress-relocations,--strip-debug")
  endif()
endfunction()

add_library(host OBJECT host.cpp)

offhand_binary(offhand-converter conversions convert text kernels_portable pool_single)
add_custom_target(engine DEPENDS offhand-converter)

# One family's engine for one tier, with and without shared memory.
function(offhand_engines name family kernels)
  offhand_binary(${name} operations ${family} decide calls ${kernels} pool_single)
  offhand_binary(${name}-threads operations ${family} decide calls ${kernels} pool_shared)
  add_dependencies(engine ${name} ${name}-threads)
endfunction()

offhand_engines(offhand-simd128 core_family kernels_portable)
offhand_engines(offhand-relaxed-simd core_family kernels_relaxed)
offhand_engines(offhand-extended-simd128 extended_family kernels_portable)
offhand_engines(offhand-extended-relaxed-simd extended_family kernels_relaxed)
