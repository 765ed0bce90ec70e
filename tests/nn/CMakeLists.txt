mendfield_test(nn network_test.cpp)
