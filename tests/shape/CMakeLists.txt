mendfield_test(shape network_test.cpp search_test.cpp shape_test.cpp)
