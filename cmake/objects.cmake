# Compiles src/ once, for every form of the library.

find_package(Threads REQUIRED)
taut_dependency(jansson libjansson-dev)
taut_dependency(libutf8proc libutf8proc-dev)
taut_dependency(libisal libisal-dev)
taut_dependency(minizip libminizip-dev)
taut_dependency(zlib zlib1g-dev)
taut_dependency(expat libexpat1-dev)
set(library_dependencies PkgConfig::jansson PkgConfig::libutf8proc PkgConfig::libisal
                         PkgConfig::minizip PkgConfig::zlib PkgConfig::expat Threads::Threads m)

file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS src/*.c)
set(avx2_flags -mavx2 -mfma -mbmi -mbmi2 -mlzcnt -mpopcnt -mpclmul)
set(avx512_flags ${avx2_flags})
if(NOT TAUT_EMULATE_AVX512)
  list(APPEND avx512_flags -mavx512f -mavx512bw -mavx512dq -mavx512vl -mavx512vbmi -mavx512vbmi2
       -mavx512bitalg)
endif()
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  set_source_files_properties(src/kernels/avx2.c PROPERTIES COMPILE_OPTIONS "${avx2_flags}")
  set_source_files_properties(src/kernels/avx512.c PROPERTIES COMPILE_OPTIONS "${avx512_flags}")
  set(kernel_sets baseline avx2 avx512)
else()
  list(FILTER library_sources EXCLUDE REGEX "kernels/avx[0-9]+\\.c$")
  set(kernel_sets baseline)
endif()

add_library(taut_objects OBJECT ${library_sources})
target_include_directories(taut_objects PRIVATE include src)
target_link_libraries(taut_objects PRIVATE ${library_dependencies})

# With its internal symbols in reach: for the tests, and for modules that hide them themselves.
add_library(taut_internal STATIC EXCLUDE_FROM_ALL $<TARGET_OBJECTS:taut_objects>)
target_include_directories(taut_internal PUBLIC include src)
target_link_libraries(taut_internal PUBLIC ${library_dependencies})
