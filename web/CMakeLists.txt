# The library as WebAssembly, and the two pages that hold it. `make playground` builds them.
cmake_minimum_required(VERSION 3.20)

set(CMAKE_SYSTEM_NAME Generic)
set(CMAKE_C_COMPILER_TARGET wasm32-wasi)
project(taut_pages LANGUAGES C)

include(../cmake/compiler.cmake)
set(CMAKE_POSITION_INDEPENDENT_CODE OFF)
add_compile_options(-O2 -DNDEBUG -msimd128 -mbulk-memory -mnontrapping-fptoint -msign-ext)
# In C an enumeration constant is an int.
add_compile_options(-Wno-enum-float-conversion)
include(libraries.cmake)

# All of src/, but for Linux's system interface, the files that a page cannot write, and other CPUs'
# kernels. The linker drops whatever else the pages cannot reach.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS ../src/*.c)
list(FILTER sources EXCLUDE REGEX
     "/src/(base/(system|output_file|replacement)|kernels/avx[0-9]+)\\.c$")
file(GLOB own_sources CONFIGURE_DEPENDS port/*.c calls/*.c)
# Sizes have 32 bits here, which every offset in a page's files fits in.
file(GLOB readers ../src/csv/*.c ../src/xlsx/*.c)
set_source_files_properties(${readers} PROPERTIES COMPILE_OPTIONS -Wno-shorten-64-to-32)

# What host.h declares is imported. So is ISA-L's checksum for zlib's format, which Taut never reads
# and which ISA-L declares wrongly. Any other function that is missing is an error.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS port/host.h)
file(READ port/host.h host)
string(REGEX MATCHALL "host_[a-z_]+" imports "${host}")
list(JOIN imports "\n" imports)
file(CONFIGURE OUTPUT imports CONTENT "${imports}\nadler32_base\n")

add_executable(taut.wasm ${own_sources} ${sources})
target_include_directories(taut.wasm PRIVATE . ../include ../src)
target_link_libraries(taut.wasm PRIVATE dependencies)
target_link_options(taut.wasm PRIVATE -mexec-model=reactor
                    "LINKER:--export=run_job,--export=fit_line"
                    "LINKER:--export=malloc,--export=free,--allow-undefined-file=imports"
                    "LINKER:--strip-all,--stack-first,-z,stack-size=8388608")

file(GLOB_RECURSE page_sources CONFIGURE_DEPENDS *.html *.css *.js)
add_custom_command(OUTPUT taut.html playground.html
                   COMMAND ${CMAKE_COMMAND} -P ${PROJECT_SOURCE_DIR}/bundle.cmake
                   DEPENDS taut.wasm bundle.cmake ${page_sources} ../examples/ice-cream.csv)
add_custom_target(pages ALL DEPENDS taut.html playground.html)
