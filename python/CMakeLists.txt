execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS bindings/*.cpp)
# With pip and Python 3.12 or later, the module uses the stable ABI, and so serves every later Python too.
nanobind_add_module(_core NB_SUPPRESS_WARNINGS STABLE_ABI ${sources})
foreach(runtime IN ITEMS nanobind-static nanobind-static-abi3)
  if(TARGET ${runtime})
    target_compile_options(${runtime} PRIVATE -w)
  endif()
endforeach()
target_compile_definitions(_core PRIVATE MENDFIELD_VERSION="${PROJECT_VERSION}")
target_include_directories(_core PRIVATE .)
target_link_libraries(_core PRIVATE mendfield_io mendfield_internals)
target_link_options(_core PRIVATE $<$<PLATFORM_ID:Linux>:LINKER:--exclude-libs,ALL>)

install(TARGETS _core LIBRARY DESTINATION mendfield COMPONENT python EXCLUDE_FROM_ALL)
if(SKBUILD)
  install(TARGETS mendfield_cli RUNTIME DESTINATION ${SKBUILD_SCRIPTS_DIR} COMPONENT python EXCLUDE_FROM_ALL)
  include(${PROJECT_SOURCE_DIR}/cmake/Licenses.cmake)
endif()

# The package without pip: put the build folder that holds `module` on PYTHONPATH.
function(mendfield_link_package module)
  set(package ${CMAKE_CURRENT_BINARY_DIR}/mendfield)
  set(sources ${PROJECT_SOURCE_DIR}/python/mendfield)
  set_target_properties(${module} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package})
  file(MAKE_DIRECTORY ${package})
  file(GLOB entries CONFIGURE_DEPENDS RELATIVE ${sources} ${sources}/*)
  list(REMOVE_ITEM entries __pycache__)
  if(SKBUILD AND WIN32)
    return()  # Links need privileges there, and pip does without them.
  endif()
  foreach(entry IN LISTS entries)
    file(CREATE_LINK ${sources}/${entry} ${package}/${entry} SYMBOLIC)
  endforeach()
endfunction()
mendfield_link_package(_core)

# Build this after a change to the bindings. The stub is committed, so that type checkers need no build.
add_custom_target(python_stub
  COMMAND ${Python_EXECUTABLE} -m nanobind.stubgen --quiet --import $<TARGET_FILE_DIR:_core> --module _core
          --output-file ${CMAKE_CURRENT_SOURCE_DIR}/mendfield/_core.pyi
  DEPENDS _core)
