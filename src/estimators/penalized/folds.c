/* Ranks are counted among a fit's own rows, so no other row's key can move a cut. Undated
 * rows are not counted: they come before every cut, and train every fold. */
#include "estimators/penalized/folds.h"

#include "numeric/ranking.h"
#include "scan/select.h"
#include "table/date.h"

static bool is_backtest(const Design *design) {
    return design->spec.key.kind == KEY_TIME || design->spec.key.kind == KEY_ROW;
}

/* The first block of a backtest is never tested. */
static size_t count_blocks(const Design *design) {
    return TUNING_FOLDS + is_backtest(design);
}

/* How many of the rows come before a block. */
static double rows_before(const Design *design, size_t block, double rows) {
    return floor(rows * (double)block / (double)count_blocks(design));
}

static void add_cut(TuningFolds *folds, double cut) {
    size_t place = segment_of(folds, cut);
    if (place > 0 && folds->cuts[place - 1] == cut)
        return;
    memmove(&folds->cuts[place + 1], &folds->cuts[place],
            (folds->cut_count++ - place) * sizeof cut);
    folds->cuts[place] = cut;
}

static SegmentSet segments_before(const TuningFolds *folds, double cut) {
    return (1U << (segment_of(folds, cut) + (cut == INFINITY))) - 1;
}

/* `starts` has the least key of each of `count` blocks. */
static void make_folds(const Job *job, const Design *design, const double *starts, size_t count,
                       TuningFolds *folds) {
    bool backtest = is_backtest(design);
    double gap = backtest ? job->options.gap * (design->key.is_date ? SECONDS_PER_DAY : 1) : 0;
    *folds = (TuningFolds){0};
    for (size_t block = 1; block < count; block++) {
        add_cut(folds, starts[block]);
        add_cut(folds, starts[block] - gap);
    }
    for (size_t block = backtest; block < count; block++) {
        SegmentSet test = segments_before(folds, block + 1 < count ? starts[block + 1] : INFINITY) &
                          ~segments_before(folds, starts[block]);
        folds->test[folds->count] = test;
        folds->train[folds->count++] =
            backtest ? segments_before(folds, starts[block] - gap) : ~test;
    }
}

/* ---- From the table ------------------------------------------------------------------------- */

/* How many of all the rows have keys below each end of a fit's interval. */
typedef struct {
    double below_from, below_to;
} Bounds;

static void rank_blocks(const Design *design, Interval keys, Bounds bounds, double total,
                        double *ranks) {
    double within = bounds.below_to - bounds.below_from;
    for (size_t block = 0; block < count_blocks(design); block++) {
        double before = rows_before(design, block, keys.outside ? total - within : within);
        double others = !keys.outside                 ? bounds.below_from
                        : before >= bounds.below_from ? within
                                                      : 0;
        ranks[block] = fmin(before + others + 1, total);
    }
}

/* A key with many rows can swallow a whole block, which then starts at the fit's next key. */
static taut_status separate_starts(const Selection *selection, Interval keys, double *starts,
                                   size_t *count) {
    for (size_t block = 1; block < *count; block++) {
        if (starts[block] > starts[block - 1])
            continue;
        Neighbours near;
        TRY(selection_neighbours(selection, nextafter(starts[block - 1], INFINITY), &near));
        if (keys.outside && !interval_contains(keys, near.from))
            TRY(selection_neighbours(selection, keys.to, &near));
        starts[block] = near.from;
        if (near.from == INFINITY || !interval_contains(keys, near.from))
            *count = block;
    }
    return TAUT_OK;
}

taut_status folds_of_group(Job *job, const FitGroup *group, TuningFolds *folds) {
    const Design *design = group->design;
    Selection own = {
        &job->executor, {.design = design}, job->scratch, SELECT_KEYS, .rows = EVERY_ROW};
    const Selection *selection = group->keys ? group->keys : &own;
    if (!group->keys)
        TRY(selection_begin(&own));
    if (selection->total == 0)
        return TAUT_OK;

    size_t blocks = count_blocks(design);
    double *ends = NEW_RAW(job->scratch, double, 2 * group->count);
    double *ranks = NEW_RAW(job->scratch, double, blocks * group->count);
    double *starts = NEW_RAW(job->scratch, double, blocks * group->count);
    TRY(arena_check(job->scratch, job->error));
    for (size_t f = 0; f < group->count; f++) {
        ends[2 * f] = fmax(group->fits[f].rows.keys.from, nextafter(UNDATED, 0));
        ends[2 * f + 1] = group->fits[f].rows.keys.to;
    }
    TRY(selection_count_below(selection, ends, 2 * group->count));
    for (size_t f = 0; f < group->count; f++)
        rank_blocks(design, group->fits[f].rows.keys, (Bounds){ends[2 * f], ends[2 * f + 1]},
                    selection->total, ranks + f * blocks);
    TRY(selection_find(selection, ranks, blocks * group->count, starts));
    for (size_t f = 0; f < group->count; f++, starts += blocks) {
        size_t count = blocks;
        TRY(separate_starts(selection, group->fits[f].rows.keys, starts, &count));
        make_folds(job, design, starts, count, &folds[f]);
    }
    return TAUT_OK;
}

/* ---- From rows in memory -------------------------------------------------------------------- */

taut_status folds_of_rows(Arena *arena, const Job *job, const Design *design, RowList rows,
                          TuningFolds *folds, taut_error *error) {
    Ranked *sorted = NEW_RAW(arena, Ranked, rows.count);
    TRY(arena_check(arena, error));
    size_t dated = 0;
    for (size_t i = 0; i < rows.count; i++) {
        sorted[dated] = (Ranked){place_key(rows.rows[i]), 1, i};
        dated += sorted[dated].key != UNDATED;
    }
    rank_all(sorted, dated);
    double starts[TUNING_FOLDS + 1];
    size_t count = 0;
    for (size_t rank = 0; count < count_blocks(design); count++) {
        rank = size_max(rank, (size_t)rows_before(design, count, (double)dated));
        while (count > 0 && rank < dated && sorted[rank].key <= starts[count - 1])
            rank++;
        if (rank == dated)
            break;
        starts[count] = sorted[rank].key;
    }
    make_folds(job, design, starts, count, folds);
    return TAUT_OK;
}
