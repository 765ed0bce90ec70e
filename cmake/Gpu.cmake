# The GPU back end. Every .cu file in src/ is device code, and a file named *_absent.cpp defines its entry
# points for builds that leave it out. docs/gpu.md explains the three ways to build them.
file(GLOB_RECURSE device_sources CONFIGURE_DEPENDS src/*.cu)

# CMake before 3.31 makes no unity files for CUDA. As in Unity.cmake, each folder becomes one.
if(CMAKE_UNITY_BUILD)
  list(TRANSFORM device_sources REPLACE "/[^/]+$" "" OUTPUT_VARIABLE folders)
  list(REMOVE_DUPLICATES folders)
  set(device_sources "")
  foreach(folder IN LISTS folders)
    file(GLOB includes RELATIVE ${PROJECT_SOURCE_DIR}/src ${folder}/*.cu)
    list(TRANSFORM includes REPLACE ".+" "#include \"\\0\"\n")
    list(JOIN includes "" content)
    cmake_path(GET folder FILENAME name)
    file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/device/${name}.cu CONTENT "${content}")
    list(APPEND device_sources ${PROJECT_BINARY_DIR}/device/${name}.cu)
  endforeach()
endif()

# mendfield_device_library(TARGET source...) compiles the device code, and these sources, into objects.
function(mendfield_device_library target)
  add_library(${target} OBJECT ${device_sources} ${ARGN})
  set_target_properties(${target} PROPERTIES UNITY_BUILD OFF)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
  target_compile_definitions(${target} PRIVATE MENDFIELD_THRUST)
  target_link_libraries(${target} PRIVATE fmt::fmt)
endfunction()

if(MENDFIELD_CUDA)
  # Turing, Jetson Orin and Hopper. The driver compiles the first and the last for every other GPU since 2018.
  if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
    set(CMAKE_CUDA_ARCHITECTURES 75 87-real 90)
  endif()
  enable_language(CUDA)
  find_package(CUDAToolkit 12 REQUIRED)
  # CMake 3.25.1 cannot ask nvcc for C++20, and fmt 9 needs to be told that nvcc has constexpr.
  # Warning 554 is about the conversion that adds const to Pixels, when they have it already.
  string(APPEND CMAKE_CUDA_FLAGS " -std=c++20 -DFMT_USE_CONSTEXPR=1 -diag-suppress=554"
    " --extended-lambda --expt-relaxed-constexpr -Werror=cross-execution-space-call")

  mendfield_device_library(mendfield_cuda src/compute/gpu_cuda.cpp)
  target_link_libraries(mendfield_cuda PRIVATE CUDA::cudart_static)
  target_sources(mendfield PRIVATE $<TARGET_OBJECTS:mendfield_cuda>)
  target_link_libraries(mendfield PRIVATE CUDA::cudart_static)
endif()
