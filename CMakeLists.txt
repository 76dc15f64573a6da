cmake_minimum_required(VERSION 3.25)
project(offhand CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

set(OFFHAND_HEADERS "" CACHE PATH "A folder that holds nlohmann/ and doctest/")
set(OFFHAND_WASM_DIR "${CMAKE_BINARY_DIR}" CACHE PATH "Where the shipped binaries go")

# A library is compiled as one file, since most of a small file's time goes to nlohmann/json.
option(CMAKE_UNITY_BUILD "Compile each library as one file" ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)

# Only these two are linked in, since the folder may also hold the host's own C headers.
file(MAKE_DIRECTORY "${CMAKE_BINARY_DIR}/headers")
foreach(library nlohmann doctest)
  file(CREATE_LINK "${OFFHAND_HEADERS}/${library}" "${CMAKE_BINARY_DIR}/headers/${library}" SYMBOLIC)
endforeach()
include_directories(SYSTEM "${CMAKE_BINARY_DIR}/headers")

# Fusing is explicit in the kernels, so that a sum never depends on how a loop was compiled.
add_compile_options(-Wall -Wextra -ffp-contract=off)
# GCC warns of each coroutine that has a local of a private type.
add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
add_compile_definitions(JSON_NO_IO JSON_USE_IMPLICIT_CONVERSIONS=0)
if(EMSCRIPTEN)
  # Most code runs a few times a request, so it is compiled for size.
  set(CMAKE_CXX_FLAGS_RELEASE "-Oz -DNDEBUG")
  add_compile_options(-msimd128 -fwasm-exceptions -fno-rtti "SHELL:-Xclang -fmerge-functions")
  # Linking at -O1 skips Binaryen's optimiser, which reorders the kernels' sums and slows them.
  add_link_options(-O1 -msimd128 -fwasm-exceptions -Wno-version-check -sSTACK_SIZE=1MB
                   -sALLOW_MEMORY_GROWTH -sMAXIMUM_MEMORY=4GB)
endif()

# Lets those who link `target` include the headers of `folder`, and no others: each target has an
# include folder of its own, filled with links. So an include against the order does not compile.
function(offhand_headers target scope folder)
  set(links "${CMAKE_BINARY_DIR}/include/${target}")
  file(GLOB headers CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}"
       "${PROJECT_SOURCE_DIR}/${folder}/*.h")
  foreach(header ${headers})
    string(REGEX REPLACE "^src/" "" name "${header}")
    cmake_path(GET name PARENT_PATH parent)
    file(MAKE_DIRECTORY "${links}/${parent}")
    file(CREATE_LINK "${PROJECT_SOURCE_DIR}/${header}" "${links}/${name}" SYMBOLIC)
  endforeach()
  target_include_directories(${target} ${scope} "${links}")
endfunction()

# The library of one folder of src/, named after it. `SPEED` is the optimisation level of a folder
# that runs for each character, token or weight.
function(offhand_library folder)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" SPEED USES)
  cmake_path(GET folder FILENAME name)
  file(GLOB sources CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/src/${folder}/*.cpp")
  add_library(${name} STATIC ${sources})
  offhand_headers(${name} PUBLIC src/${folder})
  target_link_libraries(${name} PUBLIC ${arg_USES})
  if(EMSCRIPTEN)
    target_compile_options(${name} PRIVATE ${arg_SPEED})
  endif()
endfunction()

add_subdirectory(kernels)

offhand_library(base)
offhand_library(text USES base SPEED -Os)
offhand_library(english USES text)
offhand_library(layout USES english)
offhand_library(weights USES base kernels SPEED -O2)
offhand_library(convert USES weights text)
offhand_library(nn USES weights SPEED -O2)
offhand_library(arch USES nn)
offhand_library(arch/needle USES arch SPEED -Os)
offhand_library(grammar USES text SPEED -Os)
offhand_library(decode USES grammar english SPEED -O2)
offhand_library(contract USES base)
offhand_library(model USES arch needle decode contract)
offhand_library(decide USES model)
offhand_library(decide/readouts USES decide)
offhand_library(calls/forms USES grammar english contract)
offhand_library(calls/pointer USES forms layout model)
offhand_library(calls/written USES forms model)

# The few hot loops of folders that are otherwise compiled for size.
if(EMSCRIPTEN)
  set_source_files_properties(
    src/convert/lora.cpp src/convert/quantize.cpp src/calls/pointer/span_head.cpp
    src/contract/content.cpp src/base/json_reader.cpp
    PROPERTIES COMPILE_OPTIONS -O2)
  # And the reverse.
  set_source_files_properties(src/nn/pass.cpp src/nn/recording.cpp PROPERTIES COMPILE_OPTIONS -Oz)
endif()

add_subdirectory(src/wasm)
add_subdirectory(tests/engine)
add_subdirectory(tests/fuzz)
add_subdirectory(scripts/conformance)
add_subdirectory(scripts/bench)
