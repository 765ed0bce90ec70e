mendfield_test(depth complete_depth_test.cpp repair_test.cpp rows_test.cpp stored_models_test.cpp strays_test.cpp strips_test.cpp
               training_test.cpp video_test.cpp)
target_compile_definitions(depth_test PRIVATE MENDFIELD_FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/fixtures")
# ThreadSanitizer's runtime defines operator new too.
if(NOT MENDFIELD_SANITIZE MATCHES "thread")
  mendfield_test(allocation allocation_test.cpp)
endif()
