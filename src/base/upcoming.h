/* Memory that is about to be read. Waiting for memory and multiplying take turns unless a kernel
 * that is busy with one batch of rows fetches the next as it goes. It is a hint: nothing depends on
 * how much of it is fetched. */
#pragma once

#include <stddef.h>

typedef struct {
    const char *start;
    size_t bytes;
} Stretch;

/* A queue, which kernels take from. */
typedef struct {
    Stretch *next, *end;
    size_t row_bytes; /* roughly, of one row of the table */
} Upcoming;

/* Takes up to `bytes` off the front, or returns NULL if there is nothing left. */
static inline const char *upcoming_take(Upcoming *upcoming, size_t bytes) {
    if (!upcoming || upcoming->next == upcoming->end)
        return NULL;
    Stretch stretch = *upcoming->next;
    if (stretch.bytes > bytes)
        *upcoming->next = (Stretch){stretch.start + bytes, stretch.bytes - bytes};
    else
        upcoming->next++;
    return stretch.start;
}
