/* A filter cannot be shared among threads, but one can store a chunk while it makes the next. */
#include "csv/filter.h"

#include <stdlib.h>

typedef struct {
    char bytes[4 * FILTER_BYTES];
    size_t length;
    taut_status status;
    taut_error error;
} Chunk;

typedef struct {
    Filter *filter;
    Input *to;
    Chunk *made, *stored; /* in this round */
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

static void make_or_store(const void *context, size_t task, size_t worker) {
    (void)worker;
    const Transfer *transfer = context;
    Chunk *stored = transfer->stored;
    if (task == 0)
        transfer->made->status = make_chunk(transfer->filter, transfer->made);
    else if (stored->length > 0)
        stored->status = input_append(transfer->to, stored->bytes, stored->length, &stored->error);
}

static taut_status transfer_all(Transfer *transfer, Team *team, taut_error *error) {
    const Filter *filter = transfer->filter;
    size_t workers = size_min(team_size(team), 2);
    do {
        bool both = transfer->stored->length > 0 && !filter->finished;
        team_run(team, (Tasks){make_or_store, transfer, 2, both ? workers : 0});
        if (both)
            team_carry_on(team, 0, (double)filter->offset / (double)filter->from->size);
        TRY(team_check(team, error));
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

taut_status filter_apply(Filter *filter, Input *input, Team *team, taut_error *error) {
    struct {
        char in[FILTER_BYTES];
        Chunk chunks[2];
    } *room = calloc(1, sizeof *room);
    if (!room)
        return FAIL_MEMORY(error);
    filter->from = input;
    filter->in = room->in;
    Input to = EMPTY_INPUT;
    Transfer transfer = {filter, &to, .made = &room->chunks[0], .stored = &room->chunks[1]};
    taut_status status = transfer_all(&transfer, team, error);
    input_close(input);
    *input = to;
    free(room);
    return status;
}
