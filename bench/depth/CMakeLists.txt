if(MENDFIELD_IO)
  add_executable(solver_bench solver_bench.cpp)
  target_link_libraries(solver_bench PRIVATE mendfield_io mendfield_internals)
endif()

mendfield_benchmark(kernel kernel_bench.cpp ../nn/peak.cpp)
target_include_directories(kernel_bench PRIVATE ../nn)
set_target_properties(kernel_bench PROPERTIES UNITY_BUILD OFF)
