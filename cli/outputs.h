/* The files of one run. Its outputs appear together at the end, and never in place of an input. */
#pragma once

#include "taut.h"

#include <limits.h>
#include <sys/types.h>

/* What a path leads to, however it is spelt: a regular file, or a free name in a folder. */
typedef struct {
    dev_t device;
    ino_t inode;
    char free_name[NAME_MAX + 1];
} Place;

enum { MOST_FILES = 32 };

typedef struct {
    Place *inputs;
    size_t input_count;
    Place places[MOST_FILES]; /* of the outputs */
    size_t place_count;
    taut_file *files[MOST_FILES];
    size_t file_count;
    taut_file *standard_output; /* one of `files`, or NULL */
    const char *new_folder;     /* to remove if nothing comes to be in it */
} Outputs;

/* In both, "-" is the standard stream. Name the inputs first. One may be a folder or a pattern;
 * `overlaps` tells whether any of its files was named before. */
taut_status outputs_protect(Outputs *outputs, const char *input, bool *overlaps, taut_error *error);
taut_status outputs_add(Outputs *outputs, const char *path, taut_writer *writer, taut_error *error);

taut_status outputs_add_folder(Outputs *outputs, const char *path, taut_error *error);

/* A job can only say that "the output" failed. If one did, this rewrites the error to name it. */
void outputs_explain(const Outputs *outputs, taut_error *error);

taut_status outputs_commit(Outputs *outputs, taut_error *error);
void outputs_free(Outputs *outputs);
