mendfield_benchmark(nn runner_bench.cpp peak.cpp)
# peak.cpp includes itself once for each instruction set.
target_include_directories(nn_bench PRIVATE .)
set_target_properties(nn_bench PROPERTIES UNITY_BUILD OFF)
