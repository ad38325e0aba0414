/* Columns of the source that are copied, as they were written, beside predictions. */
#pragma once

#include "base/buffer.h"
#include "model/job.h"

/* Each function that adds to them skips a column that is there already. */
typedef struct {
    const taut_source *source;
    ColumnRequest *items;
    size_t count;
    bool *has; /* for each of the source's columns */
} Kept;

taut_status kept_start(const Job *job, const taut_source *source, Kept *kept);

/* `name` and `names` may be NULL. */
taut_status kept_add(const Job *job, Kept *kept, const char *name);
taut_status kept_add_list(const Job *job, Kept *kept, const char *names);

/* Those that --keep names, if any. */
taut_status kept_add_asked(const Job *job, Kept *kept);

static inline ColumnRequests kept_requests(const Kept *kept) {
    return (ColumnRequests){.items = kept->items, .count = kept->count};
}

/* Adds each name and a comma. One that is among `taken`, which ends with NULL, gains "_kept". */
void kept_write_names(const Job *job, const Kept *kept, const char *const *taken, Buffer *header);
