mendfield_test(labels labels_test.cpp)
