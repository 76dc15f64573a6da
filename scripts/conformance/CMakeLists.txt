# The grammar alone, as a program that Node runs, compiled as it is for the shipped binaries.
add_executable(grammar_probe EXCLUDE_FROM_ALL probe.cpp)
target_link_libraries(grammar_probe grammar)
target_include_directories(grammar_probe PRIVATE "${PROJECT_SOURCE_DIR}")
if(EMSCRIPTEN)
  target_link_options(grammar_probe PRIVATE -sNODERAWFS -sEXIT_RUNTIME -sENVIRONMENT=node)
  set_target_properties(grammar_probe PROPERTIES SUFFIX ".cjs")
endif()
