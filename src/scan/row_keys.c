#include "scan/row_keys.h"

/* A long table's keys are made in so many parts, whatever the threads. */
enum { MOST_PARTS = 8, ROWS_FOR_PARTS = 1 << 19 };

/* Hashes lie evenly from 0 to 1. A sieve marks the cells of that span that some range touches, and
 * so turns most of them away at one look-up, however many ranges there are. */
enum { SIEVE_CELLS = 4096 };

typedef struct {
    RowKeys keys;
    const SelectRequest *request;
    bool sifting;
    bool sieve[SIEVE_CELLS];
    size_t part_count;
    Arena arenas[MOST_PARTS];
    SelectState states[MOST_PARTS];
} Work;

static int cell_of_hash(double hash) {
    return (int)(hash * SIEVE_CELLS);
}

static size_t sift(const bool sieve[SIEVE_CELLS], double *hashes, size_t count) {
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        double hash = hashes[kept] = hashes[i];
        kept += sieve[cell_of_hash(hash)];
    }
    return kept;
}

static void add_part(const void *context, size_t part, size_t worker) {
    (void)worker;
    Work *work = (Work *)context;
    int64_t length = work->keys.rows / (int64_t)work->part_count;
    int64_t end = part + 1 < work->part_count ? length * (int64_t)(part + 1) : work->keys.rows;
    double keys[BATCH_ROWS];
    for (int64_t row = length * (int64_t)part; row < end; row += BATCH_ROWS) {
        Rows rows = {.count = end - row < BATCH_ROWS ? (size_t)(end - row) : BATCH_ROWS,
                     .keys = keys};
        keys_of_row_numbers(work->keys.key, row, rows.count, keys);
        rows.count = work->sifting ? sift(work->sieve, keys, rows.count) : rows.count;
        select_add_rows(work->request, &work->states[part], &rows);
    }
}

static taut_status add_parts(const Executor *executor, Work *work, Arena *arena,
                             SelectState *state) {
    PassContext context = {.request = work->request, .arena = arena, .error = executor->error};
    TRY(select_pass.start(&context, state));
    for (size_t part = 0; part < work->part_count; part++) {
        PassContext own = context;
        own.arena = &work->arenas[part];
        TRY(select_pass.start(&own, &work->states[part]));
    }
    Team team = executor_team(executor);
    size_t workers = work->part_count > 1 ? team_size(&team) : 0;
    team_run(&team, (Tasks){add_part, work, work->part_count, workers});
    TRY(team_check(&team, executor->error));
    for (size_t part = 0; part < work->part_count; part++) {
        TRY(arena_check(&work->arenas[part], executor->error));
        TRY(select_pass.merge(&context, state, &work->states[part]));
    }
    return TAUT_OK;
}

taut_status row_keys_select(const Executor *executor, RowKeys keys, const SelectRequest *request,
                            Arena *arena, SelectState *state) {
    Work work = {
        .keys = keys,
        .request = request,
        .sifting = keys.key.kind == KEY_RANDOM && !select_is_overview(request),
        .part_count = keys.rows < ROWS_FOR_PARTS ? 1 : MOST_PARTS,
    };
    for (size_t r = 0; work.sifting && r < request->count; r++) {
        Probe range = request->probes[r];
        for (int cell = cell_of_hash(range.least); cell <= cell_of_hash(range.greatest); cell++)
            work.sieve[cell] = true;
    }
    taut_status status = add_parts(executor, &work, arena, state);
    for (size_t part = 0; part < work.part_count; part++)
        arena_free(&work.arenas[part]);
    return status;
}
