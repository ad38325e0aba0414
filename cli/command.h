/* The taut command as a function, for its own program and for the Python package's. */
#pragma once

#include "taut.h"

/* Stands in for taut_source_open, for a host that can read more kinds of file. The command frees
 * the source. */
typedef struct {
    taut_status (*open)(void *context, const char *path, const taut_options *options,
                        taut_source **source, taut_error *error);
    void *context;
} SourceOpener;

/* Returns the exit status. `argv` ends with NULL and is rearranged; `opener` may be NULL. Like any
 * main function it takes over the standard streams and the signals, and may die of one. */
int command_main(int argc, char **argv, const SourceOpener *opener);
