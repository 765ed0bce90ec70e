# Most of a file's compile time goes to the standard headers, so by default each folder compiles as one file.
# Names that are local to a file must therefore differ within its folder.
function(mendfield_group_by_folder target)
  get_target_property(sources ${target} SOURCES)
  set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP)
  foreach(source IN LISTS sources)
    # The tests replace an *_absent.cpp file when they link, so it needs an object of its own.
    if(source MATCHES "_absent\\.cpp$" OR NOT source MATCHES "/src/(.*/)?([^/]+)/[^/]+$")
      continue()
    endif()
    set(folder ${CMAKE_MATCH_2})
    # A Highway kernel includes itself once for each instruction set, so it stays alone.
    file(STRINGS ${source} kernel REGEX "HWY_TARGET_INCLUDE")
    if(NOT kernel)
      set_source_files_properties(${source} TARGET_DIRECTORY ${target} PROPERTIES UNITY_GROUP ${folder})
    endif()
  endforeach()
endfunction()

mendfield_group_by_folder(mendfield)
if(MENDFIELD_IO)
  mendfield_group_by_folder(mendfield_io)
endif()
