if(MENDFIELD_IO)
  mendfield_test(properties properties_test.cpp)
  target_link_libraries(properties_test PRIVATE mendfield_io rapidcheck)
endif()
