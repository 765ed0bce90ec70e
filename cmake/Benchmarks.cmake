# mendfield_benchmark(NAME source...) builds one Google Benchmark program, NAME_bench.
function(mendfield_benchmark name)
  add_executable(${name}_bench ${ARGN})
  target_link_libraries(${name}_bench PRIVATE mendfield mendfield_internals benchmark::benchmark_main)
endfunction()
