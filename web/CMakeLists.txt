# The playground: the library as WebAssembly, in one page. `make playground` builds it.
cmake_minimum_required(VERSION 3.20)

set(CMAKE_SYSTEM_NAME Generic)
set(CMAKE_C_COMPILER clang CACHE FILEPATH "A clang that has wasi-libc")
set(CMAKE_C_COMPILER_TARGET wasm32-wasi)
set(CMAKE_BUILD_TYPE MinSizeRel CACHE STRING "The kind of build")
project(taut_playground LANGUAGES C)

include(../cmake/compiler.cmake)
set(CMAKE_POSITION_INDEPENDENT_CODE OFF)

# Fitting and scoring columns in memory needs no files, no reports and no other CPU's kernels. The
# linker drops whatever else the page cannot reach.
file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS ../src/*.c)
list(FILTER library_sources EXCLUDE REGEX
     "/src/((csv|xlsx|report|remote)/[^/]+|jobs/open|base/(file|output_file|replacement)|model/(save|load)|kernels/avx[0-9]+)\\.c$")

# The system's header is copied, so that the system's C library stays off the include path.
find_file(UTF8PROC_HEADER utf8proc.h PATHS /usr/include /usr/local/include REQUIRED)
configure_file(${UTF8PROC_HEADER} borrowed/utf8proc.h COPYONLY)

add_executable(taut.wasm lines.c ascii.c ${library_sources})
target_include_directories(taut.wasm PRIVATE ../include ../src ${PROJECT_BINARY_DIR}/borrowed)
target_link_options(taut.wasm PRIVATE -mexec-model=reactor
                    "LINKER:--export=fit_line,--export=malloc,--export=free"
                    "LINKER:--strip-all,--stack-first,-z,stack-size=1048576")

file(GLOB page_sources CONFIGURE_DEPENDS *.html *.css *.js)
add_custom_command(OUTPUT playground.html
                   COMMAND ${CMAKE_COMMAND} -P ${PROJECT_SOURCE_DIR}/bundle.cmake
                   DEPENDS taut.wasm bundle.cmake ${page_sources})
add_custom_target(playground ALL DEPENDS playground.html)
