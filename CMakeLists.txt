cmake_minimum_required(VERSION 3.20)

file(STRINGS include/taut.h version REGEX "^#define TAUT_VERSION ")
string(REGEX MATCH "[0-9.]+" version "${version}")
project(taut VERSION ${version} DESCRIPTION "Fast, accurate linear regression" LANGUAGES C)

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
endif()
option(BUILD_TESTING "Build the tests" ON)
option(TAUT_COMMAND "Build the taut command" ON)
option(TAUT_PYTHON "Build the Python extension too" OFF)
option(TAUT_FUZZ "Build the libFuzzer targets (needs clang)" OFF)
option(TAUT_EMULATE_AVX512 "Test the AVX-512 kernels on an AVX2 machine, through SIMDe" OFF)
set(TAUT_SANITIZE "" CACHE STRING "Sanitizers, as -fsanitize takes them")

include(cmake/compiler.cmake)
include(cmake/dependency.cmake)
include(cmake/objects.cmake)

# pip wants the extension and nothing else.
if(SKBUILD OR TAUT_PYTHON)
  add_subdirectory(python)
endif()
if(SKBUILD)
  return()
endif()

include(cmake/libraries.cmake)

if(TAUT_COMMAND)
  file(GLOB command_sources CONFIGURE_DEPENDS cli/*.c)
  add_executable(taut ${command_sources})
  target_link_libraries(taut PRIVATE taut::static)
endif()

include(cmake/install.cmake)

if(BUILD_TESTING)
  enable_testing()
  include(cmake/tests.cmake)
endif()
