/* The files that a folder or a pattern stands for. */
#pragma once

#include "base/arena.h"

typedef struct {
    const char **items;
    size_t count, capacity;
} Paths;

/* Lists at least one file, in natural order: 2 before 10. Any other path stands for itself, even
 * if there is no such file. `passed_over` gets what else a folder holds. */
taut_status paths_expand(const char *path, Arena *arena, Paths *files, Paths *passed_over,
                         taut_error *error);
