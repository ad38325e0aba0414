/* What spooled input shares with held output. An int result is 0 or an errno value. */
#pragma once

#include <stddef.h>

/* TMPDIR, or /tmp. */
const char *temporary_folder(void);

/* A file in that folder, to write and read. It has no name, so it ends with its descriptor. */
int open_temporary_file(int *fd);

int write_all(int fd, const char *bytes, size_t length);
