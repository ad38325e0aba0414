/* Reads the rest of a table on several threads, for the few files that cannot be opened without. */
#pragma once

#include "base/buffer.h"
#include "base/team.h"
#include "csv/rows.h"

typedef struct {
    void *context;
    /* On any thread: appends what matters in a block to `kept`. */
    void (*sift)(const void *context, const RowReader *reader, const RowBlock *block, Buffer *kept);
    /* One call at a time, in the rows' order: takes what was kept, and may set `enough`. */
    taut_status (*use)(void *context, const Buffer *kept, bool *enough, taut_error *error);
    Team *team;
} Prescan;

/* Reads on from where `reader` is, and moves it past the rows that were used. What each call of
 * `use` is given does not depend on the number of threads. */
taut_status prescan_rows(const Prescan *prescan, RowReader *reader, taut_error *error);
