# Settings for every target.

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_definitions(_GNU_SOURCE _FILE_OFFSET_BITS=64)
# Double-double arithmetic needs each operation rounded as it is written.
add_compile_options(-ffp-contract=off -fno-math-errno)
add_compile_options(-Wall -Wextra -Wshadow -Wconversion -Wvla -Wstrict-prototypes
                    -Wmissing-prototypes -Wno-psabi)
if(TAUT_SANITIZE)
  add_compile_options(-fsanitize=${TAUT_SANITIZE} -fno-sanitize-recover=all -g)
  add_link_options(-fsanitize=${TAUT_SANITIZE})
  add_compile_definitions(TAUT_SEPARATE_ALLOCATIONS)
endif()
if(TAUT_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()
if(TAUT_EMULATE_AVX512)
  add_compile_definitions(TAUT_EMULATE_AVX512)
endif()
