target_sources(mendfield PRIVATE
  chains.cpp exact.cpp features.cpp filter.cpp gaussian_filter.cpp lattice.cpp lattice_filter.cpp lattice_kernels.cpp
  lattice_own_weights.cpp normalized_filter.cpp separable.cpp simplex.cpp tiling.cpp)
# Points on a pixel grid often lie on a face between simplices. Fused rounding would pick sides by CPU.
set_source_files_properties(simplex.cpp TARGET_DIRECTORY mendfield PROPERTIES COMPILE_OPTIONS -ffp-contract=off)
