mendfield_test(linear solver_test.cpp tiled_map_test.cpp)
