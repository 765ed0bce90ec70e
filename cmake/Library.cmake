# The core library, mendfield::mendfield. The folders of src/ add their sources to it.
find_package(Eigen3 3.4 REQUIRED NO_MODULE)
find_package(fmt REQUIRED)
find_package(hwy 1.0.3 REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)
find_package(TBB REQUIRED)

# What code that includes headers from src/ needs: the library itself, its fronts, tests and benchmarks.
add_library(mendfield_internals INTERFACE)
target_include_directories(mendfield_internals INTERFACE src)
target_link_libraries(mendfield_internals INTERFACE Eigen3::Eigen fmt::fmt hwy::hwy nlohmann_json::nlohmann_json)
# Every x86 CPU since 2009 has SSE4, and no kernel gains from the extensions in AVX3_DL.
target_compile_definitions(mendfield_internals INTERFACE "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_AVX3_DL)")

# mendfield_library(TARGET NAME source...) builds a library that users link as mendfield::NAME.
function(mendfield_library target name)
  add_library(${target} STATIC ${ARGN})
  add_library(mendfield::${name} ALIAS ${target})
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
