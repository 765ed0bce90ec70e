mendfield_test(crf dense_crf_test.cpp)
