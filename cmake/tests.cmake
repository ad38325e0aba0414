# Each tests/c/AREA/test_NAME.c is a cmocka program, which runs once for each kernel set. A file
# test_NAME.cmake beside it can add to its target, or narrow `sets`.

taut_dependency(cmocka libcmocka-dev)

add_executable(on_kernel_set tests/c/on_kernel_set.c)
target_link_libraries(on_kernel_set PRIVATE taut_internal)

file(GLOB_RECURSE test_sources CONFIGURE_DEPENDS tests/c/test_*.c)
foreach(source ${test_sources})
  cmake_path(GET source STEM name)
  add_executable(${name} ${source})
  target_include_directories(${name} PRIVATE tests/c)
  target_link_libraries(${name} PRIVATE taut_internal PkgConfig::cmocka)
  cmake_path(REPLACE_EXTENSION source .cmake OUTPUT_VARIABLE additions)
  set(sets ${kernel_sets})
  include(${additions} OPTIONAL)
  foreach(set ${sets})
    add_test(NAME ${name}.${set}
             COMMAND on_kernel_set ${CMAKE_CROSSCOMPILING_EMULATOR} $<TARGET_FILE:${name}>)
    set_tests_properties(${name}.${set} PROPERTIES
      ENVIRONMENT TAUT_KERNEL=${set} SKIP_RETURN_CODE 77 LABELS ${set})
  endforeach()
endforeach()

# The program in the opening comment of taut.h.
file(READ include/taut.h header)
string(REGEX MATCH " \\*     #include.*\n \\*     }\n" program "${header}")
string(REGEX REPLACE "(^|\n) \\*" "\n" program "${program}")
file(CONFIGURE OUTPUT header_example.c CONTENT "${program}" @ONLY)
add_executable(header_example ${PROJECT_BINARY_DIR}/header_example.c)
target_link_libraries(header_example PRIVATE taut_internal)
add_test(NAME header_example COMMAND header_example WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/examples)

# As with the tests, a .cmake file can add to each libFuzzer target, tests/fuzz/fuzz_NAME.c.
if(TAUT_FUZZ)
  file(GLOB fuzz_sources CONFIGURE_DEPENDS tests/fuzz/fuzz_*.c)
  add_custom_target(fuzzers)
  foreach(source ${fuzz_sources})
    cmake_path(GET source STEM name)
    add_executable(${name} ${source})
    target_link_libraries(${name} PRIVATE taut_internal)
    target_link_options(${name} PRIVATE -fsanitize=fuzzer)
    cmake_path(REPLACE_EXTENSION source .cmake OUTPUT_VARIABLE additions)
    include(${additions} OPTIONAL)
    add_dependencies(fuzzers ${name})
  endforeach()
endif()
