mendfield_test(labels gate_test.cpp labels_test.cpp network_test.cpp pinned_results_test.cpp)
target_compile_definitions(labels_test PRIVATE FIXTURES="${PROJECT_SOURCE_DIR}/tests/fixtures")
