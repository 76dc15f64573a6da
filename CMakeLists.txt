cmake_minimum_required(VERSION 3.25)
project(offhand CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

set(OFFHAND_HEADERS "" CACHE PATH "A folder that holds nlohmann/ and doctest/")
set(OFFHAND_WASM_DIR "${CMAKE_BINARY_DIR}" CACHE PATH "Where the shipped binaries go")
option(OFFHAND_SHRINK "Shrink the shipped binaries. Off, they link sooner and pass their limit" ON)

# Only these two are linked in, since the folder may also hold the host's own C headers.
file(MAKE_DIRECTORY "${CMAKE_BINARY_DIR}/headers")
foreach(library nlohmann doctest)
  file(CREATE_LINK "${OFFHAND_HEADERS}/${library}" "${CMAKE_BINARY_DIR}/headers/${library}" SYMBOLIC)
endforeach()
include_directories(SYSTEM "${CMAKE_BINARY_DIR}/headers")
include_directories("${PROJECT_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}/src")

# Fusing is explicit in the kernels, so that a sum never depends on how a loop was compiled.
add_compile_options(-Wall -Wextra -ffp-contract=off)
add_compile_definitions(JSON_NO_IO JSON_USE_IMPLICIT_CONVERSIONS=0)
if(EMSCRIPTEN)
  set(CMAKE_CXX_FLAGS_RELEASE "-Oz -DNDEBUG")
  add_compile_options(-msimd128 -fwasm-exceptions)
  # Nothing asks for types or for the size of what it frees, and without them more code is alike.
  add_compile_options(-fno-rtti -fno-sized-deallocation)
  # Linking at -O1 skips Binaryen's optimiser. src/wasm/CMakeLists.txt runs a chosen part of it.
  add_link_options(-O1 -msimd128 -fwasm-exceptions -Wno-version-check -sSTACK_SIZE=1MB
                   -sALLOW_MEMORY_GROWTH -sMAXIMUM_MEMORY=4GB)
endif()

# One library a folder of src/. Each names the folders that it may use.
function(offhand_layer name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/src/${name}/*.cpp")
  add_library(${name} STATIC ${sources})
  target_link_libraries(${name} PUBLIC ${ARGN})
endfunction()

offhand_layer(base)
offhand_layer(text base)
offhand_layer(english text)
offhand_layer(weights base)
offhand_layer(convert weights)
offhand_layer(nn weights)
offhand_layer(arch nn)
offhand_layer(grammar text)
offhand_layer(decode grammar)
offhand_layer(contract base)
offhand_layer(model arch decode contract)
offhand_layer(decide model)
offhand_layer(calls model english)

# Most code runs a few times a request, and is compiled for size alone. These files run for each
# character, token or weight.
function(offhand_optimize level folder)
  foreach(name ${ARGN})
    set_source_files_properties(src/${folder}/${name}.cpp PROPERTIES COMPILE_OPTIONS ${level})
  endforeach()
endfunction()

if(EMSCRIPTEN)
  offhand_optimize(-Os text added_tokens byte_pairs character_map graphemes json_view lexicon
                   normal_forms normalizer pre_tokenizer split_patterns tokenizer unicode unigram
                   wordpiece)
  offhand_optimize(-Os grammar costs derivatives endings machine machine_structure masks matcher
                   shortest solver spelling terms vocabulary)
  offhand_optimize(-O2 weights tensor_store)
  offhand_optimize(-O2 convert lora quantize)
  offhand_optimize(-O2 nn attention coded_linear feed_forward linear log_probabilities norm)
  offhand_optimize(-Os arch needle/lanes needle/mlp needle/probes)
  offhand_optimize(-O2 decode sampler)
  offhand_optimize(-O2 calls pointer/head)
endif()

add_subdirectory(kernels)
add_subdirectory(src/wasm)
add_subdirectory(tests/engine)
add_subdirectory(tests/fuzz)
add_subdirectory(scripts/conformance)
add_subdirectory(scripts/bench)
