# A wheel that carries its libraries must carry their licences. packaging/check_wheel.py checks that it does.
set(MENDFIELD_LICENSES "" CACHE PATH "A folder with the file NAME/copyright for each library in the wheel")
set(gathered ${CMAKE_CURRENT_BINARY_DIR}/licenses)
file(REMOVE_RECURSE ${gathered})

if(MENDFIELD_LICENSES)
  file(GLOB texts ${MENDFIELD_LICENSES}/*/copyright)
  foreach(text IN LISTS texts)
    string(REGEX REPLACE ".*/([^/]+)/copyright" "\\1" library ${text})
    configure_file(${text} ${gathered}/${library}.txt COPYONLY)
  endforeach()
endif()

# nanobind and its hash map are part of every module. The map's licence is the first comment of its header.
file(GLOB texts ${NB_DIR}/../nanobind-*.dist-info/licenses/LICENSE)
foreach(text IN LISTS texts)
  configure_file(${text} ${gathered}/nanobind.txt COPYONLY)
endforeach()
file(GLOB headers ${NB_DIR}/ext/robin_map/include/tsl/robin_map.h)
foreach(header IN LISTS headers)
  file(READ ${header} text)
  string(FIND "${text}" "*/" end)
  string(SUBSTRING "${text}" 0 ${end} comment)
  file(WRITE ${gathered}/robin-map.txt "${comment}")
endforeach()

install(DIRECTORY ${gathered}/ DESTINATION ${SKBUILD_METADATA_DIR}/licenses/libraries
  COMPONENT python EXCLUDE_FROM_ALL OPTIONAL)
