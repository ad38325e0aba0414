/* Turns one input into another, by decompressing or recoding it. */
#pragma once

#include "base/team.h"
#include "csv/input.h"

enum { FILTER_BYTES = 256 << 10 };

/* Where a filter writes: it moves `next` on, and takes as much off `left`. */
typedef struct {
    char *next;
    size_t left; /* at least FILTER_BYTES at the start of a step */
} Room;

/* The head of each kind of filter's own struct. Set `step`, and leave the rest zeroed. */
typedef struct Filter Filter;
struct Filter {
    taut_status (*step)(Filter *filter, Room *room, taut_error *error);
    bool finished; /* set by the last step */

    const Input *from;
    uint64_t offset; /* for the steps to move on */
    uint64_t made;   /* bytes so far */
    char *in;        /* room for FILTER_BYTES */
};

/* Reads what fits from `offset` into `in`. */
taut_status filter_read(Filter *filter, size_t *length, taut_error *error);

/* Replaces `input` by what the filter makes of it. */
taut_status filter_apply(Filter *filter, Input *input, Team *team, taut_error *error);
