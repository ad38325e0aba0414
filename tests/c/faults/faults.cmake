# In every build these tests get an arena that makes one malloc for each object.
target_sources(${name} PRIVATE src/base/arena.c
  tests/c/faults/attempts.c tests/c/faults/failing.c tests/c/faults/jobs.c tests/c/faults/stream.c)
target_compile_definitions(${name} PRIVATE TAUT_SEPARATE_ALLOCATIONS)
target_link_options(${name} PRIVATE
  LINKER:--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=pthread_create)
# What they check is the same with every kernel set.
set(sets baseline)
