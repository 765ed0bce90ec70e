if(NOT MENDFIELD_IO)
  return()
endif()

include(${PROJECT_SOURCE_DIR}/cmake/Codecs.cmake)
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
mendfield_library(mendfield_io io ${sources})
target_link_libraries(mendfield_io PUBLIC mendfield
  PRIVATE JPEG::JPEG OpenEXR::OpenEXR PkgConfig::exif PNG::PNG TIFF::TIFF)
