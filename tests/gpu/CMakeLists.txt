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

find_path(THRUST_INCLUDE_DIR thrust/for_each.h PATH_SUFFIXES cccl REQUIRED)
mendfield_device_library(mendfield_emulated emulated_gpu.cpp)
set_source_files_properties(${device_sources} launch_test.cu PROPERTIES LANGUAGE CXX SKIP_UNITY_BUILD_INCLUSION ON)
target_include_directories(mendfield_emulated SYSTEM PUBLIC ${THRUST_INCLUDE_DIR})
target_compile_definitions(mendfield_emulated PUBLIC THRUST_DEVICE_SYSTEM=THRUST_DEVICE_SYSTEM_TBB)
target_compile_options(mendfield_emulated PRIVATE -ffp-contract=off -Wno-unknown-pragmas)
if(MENDFIELD_SANITIZE MATCHES undefined)
  target_compile_options(mendfield_emulated PRIVATE -fno-sanitize=null)  # Thrust 1.17 upcasts null tags.
endif()
target_link_libraries(mendfield_emulated PUBLIC TBB::tbb)
target_link_libraries(gpu_test PRIVATE mendfield_emulated)

# The Python package with that GPU, for the pytest files in this folder.
if(MENDFIELD_PYTHON AND NOT MENDFIELD_SANITIZE)
  add_library(emulated_core MODULE $<TARGET_OBJECTS:_core>)
  target_link_libraries(emulated_core PRIVATE mendfield_emulated $<TARGET_PROPERTY:_core,LINK_LIBRARIES>)
  set_target_properties(emulated_core PROPERTIES PREFIX "" OUTPUT_NAME _core LINKER_LANGUAGE CXX)
  mendfield_link_package(emulated_core)
  find_package(Python REQUIRED COMPONENTS Interpreter)
  add_test(NAME gpu_python COMMAND Python::Interpreter -m pytest --quiet ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(gpu_python PROPERTIES ENVIRONMENT PYTHONPATH=${CMAKE_CURRENT_BINARY_DIR})
endif()
