include(GoogleTest)

add_library(mendfield_test_main STATIC ${PROJECT_SOURCE_DIR}/tests/support/main.cpp)
target_link_libraries(mendfield_test_main PUBLIC GTest::gmock PRIVATE mendfield_internals)

# mendfield_test(FOLDER source...) builds one program of GoogleTest tests, FOLDER_test.
function(mendfield_test folder)
  add_executable(${folder}_test ${ARGN})
  target_include_directories(${folder}_test PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  # Tests take longer to optimise than to run.
  target_compile_options(${folder}_test PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-O1>)
  target_link_libraries(${folder}_test PRIVATE mendfield mendfield_internals mendfield_test_main)
  gtest_discover_tests(${folder}_test DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60)
endfunction()
