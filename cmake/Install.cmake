# What `cmake --install` puts in place for find_package(mendfield). A wheel takes the "python" component alone.
include(CMakePackageConfigHelpers)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/mendfield)

add_library(mendfield::mendfield ALIAS ${public_core})
install(DIRECTORY include/mendfield TYPE INCLUDE)
install(TARGETS ${public_core} EXPORT core INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(EXPORT core NAMESPACE mendfield:: FILE mendfieldTargets.cmake DESTINATION ${package_folder})
if(MENDFIELD_IO)
  add_library(mendfield::io ALIAS ${public_io})
  install(TARGETS ${public_io} EXPORT io)
  install(EXPORT io NAMESPACE mendfield:: FILE mendfieldIoTargets.cmake DESTINATION ${package_folder})
  install(FILES cmake/Codecs.cmake cmake/Need.cmake DESTINATION ${package_folder})
endif()
if(MENDFIELD_CLI)
  install(TARGETS mendfield_cli)
endif()

configure_package_config_file(cmake/mendfieldConfig.cmake.in mendfieldConfig.cmake
  INSTALL_DESTINATION ${package_folder})
write_basic_package_version_file(mendfieldConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/mendfieldConfig.cmake ${PROJECT_BINARY_DIR}/mendfieldConfigVersion.cmake
  DESTINATION ${package_folder})
