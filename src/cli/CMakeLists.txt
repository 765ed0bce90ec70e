file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(mendfield_cli ${sources})
set_target_properties(mendfield_cli PROPERTIES
  OUTPUT_NAME mendfield RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
target_compile_definitions(mendfield_cli PRIVATE MENDFIELD_VERSION="${PROJECT_VERSION}")
target_link_libraries(mendfield_cli PRIVATE mendfield_io mendfield_internals CLI11::CLI11)
# No hot loop lives here, and optimising the rest doubles the time to compile it.
target_compile_options(mendfield_cli PRIVATE $<$<CONFIG:Release>:-O1>)
