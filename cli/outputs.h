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
    bool is_input;
} Place;

enum { MOST_FILES = 32 };

typedef struct {
    Place places[MOST_FILES];
    size_t place_count;
    taut_file *files[MOST_FILES];
    size_t file_count;
    taut_file *standard_output; /* one of `files`, or NULL */
    const char *new_folder;     /* to remove if nothing comes to be in it */
} Outputs;

/* Whether two inputs are one file, under any names. */
bool inputs_are_same(const char *a, const char *b);

/* In both, "-" is the standard stream. Name the inputs first. */
void outputs_protect(Outputs *outputs, const char *input);
taut_status outputs_add(Outputs *outputs, const char *path, taut_writer *writer, taut_error *error);

taut_status outputs_add_folder(Outputs *outputs, const char *path, taut_error *error);

/* A job can only say that "the output" failed. If one did, this rewrites the error to name it. */
void outputs_explain(const Outputs *outputs, taut_error *error);

taut_status outputs_commit(Outputs *outputs, taut_error *error);
void outputs_free(Outputs *outputs);
