/* The table is taken in shares. As in a pass, a thread guesses where its share's first row starts,
 * and a share that did not start where the last one ended is read again. */
#include "csv/prescan.h"

enum { SHARE_BYTES = 512 << 10, MOST_SHARES = 8 };

typedef struct {
    Arena arena;
    RowReader reader;
    Buffer kept;
    uint64_t first_row; /* its offset */
    taut_status status;
} Share;

typedef struct {
    const Prescan *prescan;
    Share *shares; /* a ring */
    size_t ring;
    uint64_t from;
    RowReader *reader; /* which is where the shares that have been used end */
    taut_status *status;
    taut_error *error;
} Sharing;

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

static void sift_from_guess(const void *context, size_t task, size_t worker) {
    (void)worker;
    const Sharing *sharing = context;
    Share *share = &sharing->shares[task % sharing->ring];
    uint64_t from = sharing->from + (uint64_t)task * SHARE_BYTES;
    uint64_t stop = sharing->reader->stop;
    share->reader.stop = stop - from > SHARE_BYTES ? from + SHARE_BYTES : stop;
    taut_error unreported;
    share->status = row_reader_guess(&share->reader, from, &unreported);
    share->first_row = share->reader.next.offset;
    if (share->status == TAUT_OK)
        share->status = sift_share(sharing->prescan, share, &unreported);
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

static bool use_share(const void *context, size_t task, size_t worker) {
    (void)worker;
    const Sharing *sharing = context;
    const Prescan *prescan = sharing->prescan;
    Share *share = &sharing->shares[task % sharing->ring];
    bool enough = false;
    *sharing->status = confirm_share(prescan, share, &sharing->reader->next, sharing->error);
    if (*sharing->status == TAUT_OK)
        *sharing->status = prescan->use(prescan->context, &share->kept, &enough, sharing->error);
    return *sharing->status == TAUT_OK && !enough;
}

taut_status prescan_rows(const Prescan *prescan, RowReader *reader, taut_error *error) {
    if (reader->next.offset >= reader->stop)
        return TAUT_OK;
    size_t count = (size_t)((reader->stop - reader->next.offset - 1) / SHARE_BYTES + 1);
    size_t workers = count > 1 ? size_min(team_size(prescan->team), MOST_SHARES) : 0;
    Share shares[MOST_SHARES] = {0};
    taut_status status = TAUT_OK;
    Sharing sharing = {
        prescan, shares, size_min(2 * workers + 1, MOST_SHARES), reader->next.offset, reader,
        &status, error};
    for (size_t i = 0; i < sharing.ring; i++) {
        shares[i].reader = row_reader(reader->source, reader->grid, &shares[i].arena);
        shares[i].kept.arena = &shares[i].arena;
    }
    team_run_in_order(prescan->team, (Tasks){sift_from_guess, &sharing, count, workers},
                      (InOrder){use_share, sharing.ring});
    for (size_t i = 0; i < sharing.ring; i++)
        arena_free(&shares[i].arena);
    return status == TAUT_OK ? team_check(prescan->team, error) : status;
}
