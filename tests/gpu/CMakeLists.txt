# gpu_test compares the GPU back end with the CPU engine. A build without CUDA runs the same device code on
# Thrust's TBB back end: those objects are linked first, so the library's *_absent.cpp files stay out.
if(MENDFIELD_SANITIZE STREQUAL "thread")
  return()  # That build has no real TBB.
endif()

file(GLOB sources CONFIGURE_DEPENDS *_test.cpp)
mendfield_test(gpu ${sources} launch_test.cu)
if(MENDFIELD_CUDA)
  return()
endif()

find_path(THRUST_INCLUDE_DIR thrust/for_each.h REQUIRED)
mendfield_device_library(mendfield_emulated emulated_gpu.cpp)
set_source_files_properties(${device_sources} launch_test.cu PROPERTIES LANGUAGE CXX SKIP_UNITY_BUILD_INCLUSION ON)
target_include_directories(mendfield_emulated SYSTEM PUBLIC ${THRUST_INCLUDE_DIR})
target_compile_definitions(mendfield_emulated PUBLIC THRUST_DEVICE_SYSTEM=THRUST_DEVICE_SYSTEM_TBB)
target_compile_options(mendfield_emulated PRIVATE -ffp-contract=off -Wno-unknown-pragmas)
target_link_libraries(mendfield_emulated PUBLIC TBB::tbb)
target_link_libraries(gpu_test PRIVATE mendfield_emulated)
