# The core library, mendfield::mendfield. The folders of src/ add their sources to it.

# What code that includes headers from src/ needs: the library itself, its fronts, tests and benchmarks.
add_library(mendfield_internals INTERFACE)
target_include_directories(mendfield_internals INTERFACE src)
target_link_libraries(mendfield_internals INTERFACE Eigen3::Eigen fmt::fmt hwy::hwy nlohmann_json::nlohmann_json)

# Kernels are compiled for SSE4, AVX2 and AVX-512, or for NEON. Every x86 CPU since 2009 has SSE4, and no kernel
# gains from later extensions of AVX-512. Kernels need vectors of a fixed size, which SVE and RISC-V lack.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64)$")
  set(unused "HWY_SSSE3|HWY_AVX3_DL")
  if(hwy_VERSION VERSION_GREATER 1.0.3)
    string(APPEND unused "|HWY_SSE2|(HWY_AVX3-1)")
  endif()
  if(MENDFIELD_SANITIZE)  # Its vectors are as wide as those of Highway's plain C++ target.
    string(APPEND unused "|HWY_SSE4")
  endif()
else()
  set(unused "HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128|HWY_RVV")
  # NEON needs no choice at run time. For one, Highway would mark kernels "+crypto", and GCC then refuses to
  # inline a vector's constructor into std::array's. The second name is the only switch in Highway 1.0.
  target_compile_definitions(mendfield_internals INTERFACE HWY_COMPILE_ONLY_STATIC TOOLCHAIN_MISS_SYS_AUXV_H)
endif()
target_compile_definitions(mendfield_internals INTERFACE "HWY_DISABLED_TARGETS=(${unused})")

# mendfield_library(TARGET NAME source...) builds a library that users link as mendfield::NAME.
function(mendfield_library target name)
  add_library(${target} STATIC ${ARGN})
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${name})
  target_compile_features(${target} PUBLIC cxx_std_20)
  target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  target_link_libraries(${target} PRIVATE $<BUILD_INTERFACE:mendfield_internals> fmt::fmt)
endfunction()

file(GLOB builtin_models CONFIGURE_DEPENDS models/*.safetensors)
add_custom_command(
  OUTPUT builtin_models.cpp
  COMMAND ${CMAKE_COMMAND} -DFOLDER=${PROJECT_SOURCE_DIR}/models -DOUTPUT=builtin_models.cpp
          -P ${PROJECT_SOURCE_DIR}/cmake/EmbedModels.cmake
  DEPENDS ${builtin_models} cmake/EmbedModels.cmake)

mendfield_library(mendfield mendfield ${PROJECT_BINARY_DIR}/builtin_models.cpp)
target_link_libraries(mendfield PRIVATE hwy::hwy TBB::tbb)
