mendfield_test(experts field_test.cpp)
