include(${CMAKE_CURRENT_LIST_DIR}/faults.cmake)
