if(MENDFIELD_IO)
  add_executable(shape_landmarks landmarks.cpp)
  target_link_libraries(shape_landmarks PRIVATE mendfield_io mendfield_internals)
endif()
