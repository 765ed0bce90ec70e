mendfield_test(linear solver_test.cpp)
