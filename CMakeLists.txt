cmake_minimum_required(VERSION 3.25)
project(mendfield VERSION 0.1.0 LANGUAGES CXX)

option(MENDFIELD_TESTS "Build the tests" OFF)
option(MENDFIELD_BENCHMARKS "Build the benchmarks" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_options(-Wall -Wextra -Wshadow -fno-math-errno)

find_package(Eigen3 3.4 REQUIRED NO_MODULE)
find_package(fmt REQUIRED)
find_package(hwy 1.0.3 REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)
find_package(TBB REQUIRED)
find_path(RANDOM123_INCLUDE_DIR Random123/philox.h REQUIRED)

# What code that includes headers from src/ needs: the library itself, its fronts, tests and benchmarks.
add_library(mendfield_internals INTERFACE)
target_include_directories(mendfield_internals INTERFACE src)
target_link_libraries(mendfield_internals INTERFACE Eigen3::Eigen fmt::fmt hwy::hwy nlohmann_json::nlohmann_json)
# Every x86 CPU since 2009 has SSE4, and no kernel gains from the extensions in AVX3_DL.
target_compile_definitions(mendfield_internals INTERFACE "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_AVX3_DL)")

file(GLOB builtin_models CONFIGURE_DEPENDS models/*.safetensors)
add_custom_command(
  OUTPUT builtin_models.cpp
  COMMAND ${CMAKE_COMMAND} -DFOLDER=${PROJECT_SOURCE_DIR}/models -DOUTPUT=builtin_models.cpp
          -P ${PROJECT_SOURCE_DIR}/cmake/EmbedModels.cmake
  DEPENDS ${builtin_models} cmake/EmbedModels.cmake)

add_library(mendfield STATIC ${PROJECT_BINARY_DIR}/builtin_models.cpp)
add_library(mendfield::mendfield ALIAS mendfield)
target_compile_features(mendfield PUBLIC cxx_std_20)
target_include_directories(mendfield PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_include_directories(mendfield SYSTEM PRIVATE ${RANDOM123_INCLUDE_DIR})
target_link_libraries(mendfield PRIVATE $<BUILD_INTERFACE:mendfield_internals> TBB::tbb)

if(MENDFIELD_TESTS)
  enable_testing()
  include(cmake/Tests.cmake)
endif()
if(MENDFIELD_BENCHMARKS)
  include(cmake/Benchmarks.cmake)
endif()

# Each folder of src/ lists its own sources, tests and benchmarks.
file(GLOB folder_lists CONFIGURE_DEPENDS src/*/CMakeLists.txt tests/*/CMakeLists.txt bench/*/CMakeLists.txt)
foreach(list IN LISTS folder_lists)
  cmake_path(GET list PARENT_PATH folder)
  if((NOT folder MATCHES "/tests/[^/]+$" OR MENDFIELD_TESTS) AND (NOT folder MATCHES "/bench/[^/]+$" OR MENDFIELD_BENCHMARKS))
    add_subdirectory(${folder})
  endif()
endforeach()
