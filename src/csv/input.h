/* The bytes of a table, as UTF-8, in a form that any thread can read at any offset.
 *
 * A regular file is read where it is. A pipe, and anything that has to be decompressed or recoded,
 * is spooled once: to memory while it is small, and then to a temporary file that has no name. */
#pragma once

#include "base/arena.h"

#include <sys/stat.h>

enum { MOST_ROW_BYTES = 16 << 20 };

/* Errors from these functions do not name the file; the caller does. */
typedef struct {
    uint64_t size;
    char *memory;  /* all the bytes, or NULL if they are in the file */
    int fd;        /* -1 if there is none */
    uint64_t base; /* where in the file they start */

    /* Set instead for a text that is joined from parts. */
    taut_status (*read)(const void *parts, uint64_t offset, void *bytes, size_t length,
                        taut_error *error);
    const void *parts;

    bool watched; /* the file is the user's, which was like this when it was opened: */
    struct stat identity;

    uint64_t line_start; /* while spooling: of the last line so far */
} Input;

#define EMPTY_INPUT ((Input){.fd = -1})

/* Takes what is left of `fd`, which stays the caller's. Close `input` even after a failure. */
taut_status input_open(Input *input, int fd, taut_error *error);

/* Adds to an input that began as EMPTY_INPUT. */
taut_status input_append(Input *input, const char *bytes, size_t length, taut_error *error);

/* Reads exactly `length` bytes, which lie within the size. */
taut_status input_read(const Input *input, uint64_t offset, void *bytes, size_t length,
                       taut_error *error);

taut_status input_check_unchanged(const Input *input, taut_error *error);

void input_close(Input *input);

/* Has it closed with `arena`, as arena_defer does. */
bool input_close_later(Input *input, Arena *arena);
