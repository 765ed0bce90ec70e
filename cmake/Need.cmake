# Looks for libraries without stopping at the first that is missing, so that one message can name them all.
# APT, CONDA and BREW give the package that has the library. The installed package includes this file too.

# mendfield_need(PACKAGE [VERSION oldest] [OPTIONS for find_package...] APT name CONDA name BREW name)
# The version is compared here, because find_package would refuse a later major release, such as Eigen 5.
macro(mendfield_need package)
  cmake_parse_arguments(need "" "VERSION;APT;CONDA;BREW" "OPTIONS" ${ARGN})
  find_package(${package} QUIET ${need_OPTIONS})
  set(need_found "${${package}_VERSION}")
  if(NOT need_found)
    set(need_found "${${package}_VERSION_STRING}")
  endif()
  if(NOT ${package}_FOUND)
    mendfield_note_missing("${package}")
  elseif(need_VERSION AND need_found AND need_found VERSION_LESS need_VERSION)
    mendfield_note_missing("${package} ${need_VERSION} or later (${need_found} is installed)")
  endif()
endmacro()

# mendfield_need_library(NAME HEADER path APT name CONDA name BREW name) defines mendfield::NAME, for a library
# that has no CMake package on some systems.
function(mendfield_need_library name)
  cmake_parse_arguments(need "" "HEADER;APT;CONDA;BREW" "" ${ARGN})
  find_path(${name}_INCLUDE_DIR ${need_HEADER})
  find_library(${name}_LIBRARY NAMES ${name} ${name}_static)
  if(NOT ${name}_INCLUDE_DIR OR NOT ${name}_LIBRARY)
    mendfield_note_missing(${name})
  elseif(NOT TARGET mendfield::${name})
    add_library(mendfield::${name} UNKNOWN IMPORTED GLOBAL)
    set_target_properties(mendfield::${name} PROPERTIES
      IMPORTED_LOCATION ${${name}_LIBRARY} INTERFACE_INCLUDE_DIRECTORIES ${${name}_INCLUDE_DIR})
    # On Windows the header must be told that the library is no DLL.
    if(VCPKG_TARGET_TRIPLET MATCHES "windows-static")
      string(TOUPPER ${name} macro)
      target_compile_definitions(mendfield::${name} INTERFACE ${macro}_STATIC ${macro}_DECLARE_STATIC)
    endif()
  endif()
endfunction()

function(mendfield_note_missing description)
  set_property(GLOBAL APPEND PROPERTY mendfield_missing "${description}")
  foreach(manager IN ITEMS APT CONDA BREW)
    set_property(GLOBAL APPEND_STRING PROPERTY mendfield_missing_${manager} " ${need_${manager}}")
  endforeach()
endfunction()

# Sets `result` to the message about all that is missing, or to nothing.
function(mendfield_describe_missing result)
  get_property(missing GLOBAL PROPERTY mendfield_missing)
  foreach(manager IN ITEMS APT CONDA BREW)
    get_property(${manager} GLOBAL PROPERTY mendfield_missing_${manager})
  endforeach()
  list(JOIN missing "\n  " names)
  set(text "")
  if(missing)
    string(CONCAT text "mendfield cannot find these libraries:\n  ${names}\nOne of these lines installs them:\n"
      "  sudo apt-get install${APT}\n  conda install --channel conda-forge${CONDA}\n  brew install${BREW}\n"
      "If the system's are too old, as on Ubuntu 22.04, use environment.yml. See docs/install.md.")
  endif()
  set(${result} "${text}" PARENT_SCOPE)
endfunction()
