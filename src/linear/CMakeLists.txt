target_sources(mendfield PRIVATE axis_map.cpp chunks.cpp coarse_pixels.cpp footprints.cpp grid.cpp kernels.cpp
                                 multigrid.cpp program.cpp solver.cpp stencil.cpp)
