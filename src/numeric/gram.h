/* The sums of squares and products from which least squares is solved.
 *
 * A row is (1, dense values, target) and one entry in each block. Dense values are summed about a
 * shift taken from the state's own rows, so that their offset costs no digits. Sums are kept for
 * every cell of every block, whatever contrasts are chosen later. */
#pragma once

#include "numeric/pair_table.h"

enum { UNIT_ENTRY = -1 };

typedef struct {
    size_t grouping;
    int value; /* which value is the row's entry, or UNIT_ENTRY */
} GramBlock;

typedef struct {
    size_t dense_count; /* the first values, the target among them */
    size_t value_count;
    size_t grouping_count;
    const GramBlock *blocks;
    size_t block_count;
    size_t most_staged; /* rows, roughly; a small table needs no long stage */
    bool weighted;
    bool precise; /* take low words, and make every product exact */
} GramShape;

typedef struct {
    ValueRange range;
    Magnitude magnitude; /* known in a precise state only */
    double shift;        /* dense values only */
    /* The sum of squares about the shifts in force as rows were added: rounding scales with it. */
    double as_added;
} GramValue;

typedef struct {
    const GramShape *shape;
    Arena *arena;
    int64_t rows;
    GramValue *values;
    Matrix dense;        /* lower triangle; column 0 is the constant, and value v is column v + 1 */
    Matrix *by_dense;    /* for each block: cells by dense columns */
    PairTable *by_block; /* for each pair of blocks, the second not after the first */
    int64_t **counts;    /* for each grouping: the rows in each cell */
    size_t *cell_room;   /* for each grouping: how many cells there is room for */
    size_t *cells_met;   /* for each grouping: the most that room was asked for */
    struct GramStage *stage;
} Gram;

/* Columns of a batch. */
typedef struct {
    const Numbers *values;
    const int32_t *const *cells;
    Numbers weights;
    Upcoming *upcoming; /* optional */
} GramInput;

taut_status gram_init(Gram *gram, const GramShape *shape, Arena *arena, taut_error *error);

/* Adds the `count` rows that `selected` lists in ascending order, or the first `count` if that is
 * NULL. Rows wait in a stage until gram_finish. */
taut_status gram_add(Gram *gram, const GramInput *input, const uint16_t *selected, size_t count,
                     taut_error *error);
void gram_finish(Gram *gram);

taut_status gram_merge(Gram *total, const Gram *part, taut_error *error);

/* Restates the sums about other shifts, one for each dense value. */
taut_status gram_recentre(Gram *gram, const double *shifts, taut_error *error);

/* A column of the matrix of all sums: dense column `index` if `block` is negative, otherwise cell
 * `index` of that block. A negative cell has no rows. */
typedef struct {
    int32_t block, index;
} GramColumn;

#define GRAM_CONSTANT ((GramColumn){-1, 0})

/* For gram_entry. `a` is in a block, and does not come before `b`. */
Dd gram_block_entry(const Gram *gram, GramColumn a, GramColumn b);

/* The weighted sum of the two columns' products, with dense values less their shifts. */
static inline Dd gram_entry(const Gram *gram, GramColumn a, GramColumn b) {
    if (a.index < 0 || b.index < 0)
        return dd(0);
    bool swap = a.block < b.block || (a.block == b.block && a.index < b.index);
    GramColumn later = swap ? b : a;
    GramColumn earlier = swap ? a : b;
    Dd entry = later.block < 0
                   ? matrix_get(&gram->dense, (size_t)later.index, (size_t)earlier.index)
                   : gram_block_entry(gram, later, earlier);
    return dd_sum(entry.high, entry.low);
}

/* Of all the rows. */
static inline Dd gram_weight(const Gram *gram) {
    return gram_entry(gram, GRAM_CONSTANT, GRAM_CONSTANT);
}

/* Makes room for so many cells of each grouping. Rows may be added only to cells that have room. */
taut_status gram_reserve(Gram *gram, const size_t *cell_counts, taut_error *error);

/* The table for blocks `a` and `b`, with b <= a. Its rows are a's cells. Its columns are b's or, if
 * both have the same grouping, just one. NULL where `by_dense` already holds those sums. */
PairTable *gram_pair(const Gram *gram, size_t a, size_t b);

/* Grows those tables to the cells met, and readies each for so many more rows. */
taut_status gram_reserve_pairs(const Gram *gram, size_t rows, taut_error *error);

void gram_transfer(Wire *wire, const GramShape *shape, Gram *gram);
