mendfield_test(camera camera_test.cpp)
