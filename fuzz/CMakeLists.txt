# Coverage is traced only where the parsers are: it would slow the solvers' tests in the same build.
# Optimising all that instrumentation takes longer than a short run gains from it.
set(traced -fsanitize=fuzzer-no-link -O0)
target_compile_options(mendfield_io PRIVATE ${traced})
set_source_files_properties(${PROJECT_SOURCE_DIR}/src/core/model_format.cpp TARGET_DIRECTORY mendfield
  PROPERTIES COMPILE_OPTIONS "${traced}")

foreach(parser IN ITEMS intrinsics model netpbm nifti npy pcd pfm ply)
  add_executable(${parser}_fuzzer fuzzer.cpp)
  target_compile_definitions(${parser}_fuzzer PRIVATE PARSER=${parser})
  target_compile_options(${parser}_fuzzer PRIVATE ${traced})
  target_link_options(${parser}_fuzzer PRIVATE -fsanitize=fuzzer)
  target_link_libraries(${parser}_fuzzer PRIVATE mendfield_io mendfield_internals)
endforeach()
