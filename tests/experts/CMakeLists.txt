mendfield_test(experts dense_layer_test.cpp field_test.cpp gated_gradient_test.cpp)
