mendfield_test(embedding embedding_test.cpp)
