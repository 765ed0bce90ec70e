mendfield_test(gated executor_test.cpp features_test.cpp gradient_test.cpp)
