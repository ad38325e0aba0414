include(tests/c/faults/faults.cmake)
