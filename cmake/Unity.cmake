# Most of a file's compile time goes to the standard headers, so pip and CI compile each folder as one file.
# Names that are local to a file must therefore differ within its folder.
get_target_property(sources mendfield SOURCES)
set_target_properties(mendfield PROPERTIES UNITY_BUILD_MODE GROUP)
foreach(source IN LISTS sources)
  if(NOT source MATCHES "/src/([^/]+)/[^/]+$")
    continue()
  endif()
  set(folder ${CMAKE_MATCH_1})
  # A Highway kernel includes itself once for each instruction set, so it stays alone.
  file(STRINGS ${source} kernel REGEX "HWY_TARGET_INCLUDE")
  if(NOT kernel)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${folder})
  endif()
endforeach()
