# How a program uses the installed library.
cmake_minimum_required(VERSION 3.20)
project(forecast C)

set(LINKAGE shared CACHE STRING "shared or static")
find_package(taut REQUIRED)

add_executable(forecast forecast.c)
target_link_libraries(forecast PRIVATE taut::${LINKAGE})
