if(MENDFIELD_IO)
  add_executable(solver_bench solver_bench.cpp)
  target_link_libraries(solver_bench PRIVATE mendfield_io mendfield_internals)
endif()
