/* Putting a new regular file in the place of an old one, in a step that can be undone.
 *
 * The new file is drafted beside its place and renamed over it. Where the system allows, the draft
 * has no name until then, so even a killed process leaves nothing behind. A file whose name cannot
 * be taken over, such as one mounted into a container, has the draft copied over its contents.
 *
 * An int result is 0 or an errno value. */
#pragma once

#include "base/arena.h"

#include <sys/stat.h>

typedef struct {
    Arena *arena;
    const char *target; /* a path that is no link */
    bool existed;
    bool in_place; /* the target is overwritten rather than renamed over */

    int fd;            /* of the draft, for the caller to write to */
    const char *draft; /* NULL while it has no name */
    bool installed;

    /* What an undo brings back: another name for the old file, or a copy of its contents, or -1. */
    const char *old_name;
    int old_copy;
} Replacement;

/* `old` is NULL if there is no file yet. Call replacement_end whether or not this succeeds. */
int replacement_begin(Replacement *file, Arena *arena, const char *target, const struct stat *old);

/* The slow part of installing, which changes nothing. */
int replacement_flush(Replacement *file);

/* From installing until the end there are files with temporary names, so keep signals blocked.
 * Undo also after an install that failed. */
int replacement_install(Replacement *file, bool undoable);
void replacement_undo(Replacement *file);
void replacement_end(Replacement *file);
