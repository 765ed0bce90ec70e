mendfield_test(pinned pinned_test.cpp)
target_compile_definitions(pinned_test PRIVATE MENDFIELD_PINNED="${CMAKE_CURRENT_SOURCE_DIR}")
