mendfield_test(gated dense_layer_test.cpp gated_gradient_test.cpp)
