mendfield_test(gauss filter_test.cpp)
