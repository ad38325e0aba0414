# find_package(taut) defines the targets taut::shared and taut::static.

include(CMakeFindDependencyMacro)
find_dependency(Threads)
find_dependency(PkgConfig)
foreach(taut_module jansson libutf8proc libisal minizip zlib expat)
  pkg_check_modules(${taut_module} REQUIRED QUIET IMPORTED_TARGET ${taut_module})
endforeach()

include(${CMAKE_CURRENT_LIST_DIR}/taut-targets.cmake)
