# A folder's sources are all the .cpp files in it and below it. LAYERS gives the folders' order.
function(mendfield_add_sources target)
  list(TRANSFORM ARGN APPEND /*.cpp OUTPUT_VARIABLE patterns)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${patterns})
  list(FILTER sources EXCLUDE REGEX "_cuda\\.cpp$")  # See cmake/Gpu.cmake.
  if(MENDFIELD_CUDA)
    list(FILTER sources EXCLUDE REGEX "_absent\\.cpp$")
  endif()
  target_sources(${target} PRIVATE ${sources})
endfunction()

mendfield_add_sources(mendfield
  core compute linear nn learn experts gated gauss embedding crf camera evaluate depth restore shape labels)
# Points on a pixel grid often lie on a face between simplices. Fused rounding would pick sides by CPU.
set_source_files_properties(gauss/simplex.cpp TARGET_DIRECTORY mendfield PROPERTIES COMPILE_OPTIONS -ffp-contract=off)

if(MENDFIELD_IO)
  mendfield_library(mendfield_io io)
  mendfield_add_sources(mendfield_io io dataset preview)
  target_link_libraries(mendfield_io PUBLIC mendfield PRIVATE ${mendfield_codecs})
endif()
if(MENDFIELD_CLI)
  add_subdirectory(cli)
endif()
