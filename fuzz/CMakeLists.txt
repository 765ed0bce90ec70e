# Coverage is traced only where the parsers are: it would slow the solvers' tests in the same build.
target_compile_options(mendfield_io PRIVATE -fsanitize=fuzzer-no-link)
set_source_files_properties(${PROJECT_SOURCE_DIR}/src/core/model_format.cpp TARGET_DIRECTORY mendfield
  PROPERTIES COMPILE_OPTIONS -fsanitize=fuzzer-no-link)

add_custom_target(fuzzers)
foreach(parser IN ITEMS intrinsics model netpbm npy pfm)
  add_executable(${parser}_fuzzer fuzzer.cpp)
  target_compile_definitions(${parser}_fuzzer PRIVATE PARSER=${parser})
  target_link_options(${parser}_fuzzer PRIVATE -fsanitize=fuzzer)
  target_link_libraries(${parser}_fuzzer PRIVATE mendfield_io mendfield_internals)
  add_dependencies(fuzzers ${parser}_fuzzer)
endforeach()
