mendfield_test(restore restore_test.cpp)
