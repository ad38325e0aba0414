/* Arrays with an entry for each row or level, for the few jobs that cannot do without them. */
#pragma once

#include "base/arena.h"

/* `count` objects, uninitialised, that end with the arena. When memory is short they lie in a file
 * in TMPDIR, which the system pages in and out. Yields NULL if there is no room, which the arena
 * remembers. */
#define NEW_LONG(arena, Type, count) ((Type *)long_array(arena, count, sizeof(Type)))

void *long_array(Arena *arena, size_t count, size_t size);
