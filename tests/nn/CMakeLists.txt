mendfield_test(nn network_test.cpp product_test.cpp runner_test.cpp)
