mendfield_test(nn network_test.cpp runner_test.cpp)
