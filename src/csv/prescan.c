/* The table is taken in waves, of one share for each thread. As in a pass, a thread guesses where
 * its first row starts, and a share that did not start where the last one ended is read again. */
#include "csv/prescan.h"

#include "base/threads.h"

#include <stdatomic.h>

enum { SHARE_BYTES = 2 << 20, MOST_SHARES = 16 };

typedef struct {
    Arena arena;
    RowReader reader;
    Buffer kept;
    uint64_t from, first_row; /* offsets */
    taut_status status;
} Share;

typedef struct {
    const Prescan *prescan;
    Share shares[MOST_SHARES];
    size_t count;
    atomic_size_t claimed;
} Wave;

static taut_status sift_share(const Prescan *prescan, Share *share, taut_error *error) {
    share->kept.length = 0;
    for (;;) {
        RowBlock block;
        TRY(row_reader_next(&share->reader, &block, error));
        if (block.rows == 0)
            return arena_check(&share->arena, error);
        prescan->sift(prescan->context, &share->reader, &block, &share->kept);
    }
}

static void sift_from_guesses(void *context, size_t worker) {
    (void)worker;
    Wave *wave = context;
    for (size_t i = 0; (i = atomic_fetch_add(&wave->claimed, 1)) < wave->count;) {
        Share *share = &wave->shares[i];
        taut_error unreported;
        share->status = row_reader_guess(&share->reader, share->from, &unreported);
        share->first_row = share->reader.next.offset;
        if (share->status == TAUT_OK)
            share->status = sift_share(wave->prescan, share, &unreported);
    }
}

/* Moves `next` past the share. */
static taut_status confirm_share(const Prescan *prescan, Share *share, Position *next,
                                 taut_error *error) {
    Position *end = &share->reader.next;
    if (share->status == TAUT_OK && share->first_row == next->offset) {
        *end = position_advanced(*end, *next);
    } else {
        *end = *next;
        TRY(sift_share(prescan, share, error));
    }
    *next = *end;
    return TAUT_OK;
}

static taut_status run_waves(Wave *wave, size_t threads, RowReader *reader, taut_error *error) {
    const Prescan *prescan = wave->prescan;
    bool enough = false;
    for (uint64_t from = reader->next.offset; from < reader->stop && !enough;) {
        for (wave->count = 0; wave->count < threads && from < reader->stop; wave->count++) {
            Share *share = &wave->shares[wave->count];
            share->from = from;
            from = reader->stop - from > SHARE_BYTES ? from + SHARE_BYTES : reader->stop;
            share->reader.stop = from;
        }
        atomic_store(&wave->claimed, 0);
        run_workers(wave->count, sift_from_guesses, wave);
        for (size_t i = 0; i < wave->count && !enough; i++) {
            TRY(confirm_share(prescan, &wave->shares[i], &reader->next, error));
            TRY(prescan->use(prescan->context, &wave->shares[i].kept, &enough, error));
        }
    }
    return TAUT_OK;
}

taut_status prescan_rows(const Prescan *prescan, RowReader *reader, taut_error *error) {
    Wave wave = {.prescan = prescan};
    size_t threads = size_min(threads_to_use(prescan->threads), MOST_SHARES);
    for (size_t i = 0; i < threads; i++) {
        Share *share = &wave.shares[i];
        share->reader = row_reader(reader->source, reader->grid, &share->arena);
        share->kept.arena = &share->arena;
    }
    taut_status status = run_waves(&wave, threads, reader, error);
    for (size_t i = 0; i < threads; i++)
        arena_free(&wave.shares[i].arena);
    return status;
}
