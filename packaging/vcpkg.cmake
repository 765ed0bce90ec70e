# The toolchain file of cibuildwheel. vcpkg, checked out into build/vcpkg, builds the libraries of vcpkg.json
# statically, and leaves their licences where the wheel's build picks them up.
set(VCPKG_MANIFEST_DIR ${CMAKE_CURRENT_LIST_DIR})
set(VCPKG_INSTALLED_DIR ${CMAKE_CURRENT_LIST_DIR}/../build/vcpkg-libraries)
if(CMAKE_HOST_WIN32)
  set(VCPKG_TARGET_TRIPLET x64-windows-static-md CACHE STRING "")
endif()
include(${CMAKE_CURRENT_LIST_DIR}/../build/vcpkg/scripts/buildsystems/vcpkg.cmake)
set(MENDFIELD_LICENSES ${VCPKG_INSTALLED_DIR}/${VCPKG_TARGET_TRIPLET}/share CACHE PATH "")
