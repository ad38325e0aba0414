/* Makes allocations and thread starts fail on demand. The linker sends the library's calls here:
 * see faults.cmake. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef enum { ALLOCATION, THREAD_START } Resource;

typedef struct {
    Resource resource;
    int64_t first; /* the request that fails, from 0 */
    bool lasting;  /* every later one fails too */
} Shortage;

void shortage_begin(Shortage shortage);

/* Returns whether any request was refused. */
bool shortage_end(void);
