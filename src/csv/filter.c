/* A filter cannot be shared among threads, but one can store a chunk while it makes the next. */
#include "csv/filter.h"

#include "base/threads.h"

#include <stdatomic.h>
#include <stdlib.h>

typedef struct {
    char bytes[4 * FILTER_BYTES];
    size_t length;
    taut_status status;
    taut_error error;
} Chunk;

typedef struct {
    Filter *filter;
    Input to;
    Chunk *made, *stored; /* in this round */
    atomic_int claimed;
} Transfer;

taut_status filter_read(Filter *filter, size_t *length, taut_error *error) {
    uint64_t left = filter->from->size - filter->offset;
    *length = left < FILTER_BYTES ? (size_t)left : FILTER_BYTES;
    return input_read(filter->from, filter->offset, filter->in, *length, error);
}

static taut_status make_chunk(Filter *filter, Chunk *chunk) {
    Room room = {chunk->bytes, sizeof chunk->bytes};
    while (!filter->finished && room.left >= FILTER_BYTES) {
        size_t before = room.left;
        TRY(filter->step(filter, &room, &chunk->error));
        filter->made += before - room.left;
    }
    chunk->length = sizeof chunk->bytes - room.left;
    return TAUT_OK;
}

static void make_and_store(void *context, size_t worker) {
    (void)worker;
    Transfer *transfer = context;
    Chunk *stored = transfer->stored;
    for (int task = 0; (task = atomic_fetch_add(&transfer->claimed, 1)) < 2;) {
        if (task == 0)
            transfer->made->status = make_chunk(transfer->filter, transfer->made);
        else if (stored->length > 0)
            stored->status =
                input_append(&transfer->to, stored->bytes, stored->length, &stored->error);
    }
}

static taut_status transfer_all(Transfer *transfer, size_t threads, taut_error *error) {
    do {
        bool both = transfer->stored->length > 0 && !transfer->filter->finished;
        atomic_store(&transfer->claimed, 0);
        run_workers(both ? threads : 1, make_and_store, transfer);
        Chunk *spare = transfer->stored;
        const Chunk *outcome = spare->status ? spare : transfer->made;
        if (outcome->status != TAUT_OK) {
            *error = outcome->error;
            return outcome->status;
        }
        transfer->stored = transfer->made;
        transfer->made = spare;
    } while (transfer->stored->length > 0);
    return input_check_unchanged(transfer->filter->from, error);
}

taut_status filter_apply(Filter *filter, Input *input, int threads, taut_error *error) {
    Chunk *chunks = calloc(2, sizeof *chunks);
    if (!chunks)
        return FAIL_MEMORY(error);
    filter->from = input;
    Transfer transfer = {.filter = filter, .to = EMPTY_INPUT, .made = chunks, .stored = chunks + 1};
    taut_status status = transfer_all(&transfer, size_min(threads_to_use(threads), 2), error);
    input_close(input);
    *input = transfer.to;
    free(chunks);
    return status;
}
