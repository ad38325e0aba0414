/* What spooled input shares with held output. An int result is 0 or an errno value. */
#pragma once

#include "base/arena.h"

/* Output up to this size is held in memory, and is worth flushing to the disk. */
enum { SMALL_OUTPUT = 4 << 20 };

/* TMPDIR, or /tmp. */
const char *temporary_folder(void);

/* A file in that folder, to write and read. It has no name, so it ends with its descriptor. */
int open_temporary_file(int *fd);

int write_all(int fd, const char *bytes, size_t length);

/* Writes the whole of the regular file `from` at the position of `to`. */
int copy_file(int from, int to);

/* The path of `name` in the folder that holds `path`; NULL if memory runs out. */
const char *path_beside(Arena *arena, const char *path, const char *name);
