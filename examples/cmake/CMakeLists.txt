cmake_minimum_required(VERSION 3.22)
project(fill LANGUAGES CXX)

find_package(mendfield 0.1 REQUIRED COMPONENTS io)
add_executable(fill fill.cpp)
target_link_libraries(fill PRIVATE mendfield::mendfield mendfield::io)
