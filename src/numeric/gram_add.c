/* Adding rows to a Gram state. They are gathered in a stage that fits the cache, already shifted,
 * and a full stage is multiplied by itself. Unless the state is precise, the products of a few
 * stages are summed in double, in the low words of the dense sums, and then carried into the high
 * words. */
#include "numeric/gram.h"

#include "kernels/kernels.h"

typedef struct GramStage {
    size_t rows;
    size_t uncarried; /* stages */
    Matrix values;    /* a row for the constant, then one for each value; a column for each row */
    Matrix weighted;  /* the same times the weights; `values` itself if there are none */
    Matrix by_rows;   /* the dense part of `weighted`, transposed, if there are blocks */
    Matrix products;  /* one row, for a pair of blocks' entries */
    int32_t **cells;
} GramStage;

/* Long stages revisit the sums less often. But in a wide one, the rows of a tile have to stay in
 * the first-level cache while the others pass through it. A state that gets a `trickle` of each
 * batch is one of many, as with folds, whose stages share the cache and the memory. */
static size_t stage_capacity(const GramShape *shape, bool trickle) {
    enum { NARROW_ROWS = 512, WIDE_ROWS = 384, TRICKLE_ROWS = 256, WIDE_COLUMNS = 128 };
    size_t usual = shape->dense_count < WIDE_COLUMNS ? NARROW_ROWS : WIDE_ROWS;
    usual = trickle ? TRICKLE_ROWS : usual;
    size_t enough = (shape->most_staged / WIDEST_LANES + 1) * WIDEST_LANES;
    return enough < usual ? enough : usual;
}

static taut_status stage_new(Gram *gram, bool trickle, taut_error *error) {
    const GramShape *shape = gram->shape;
    Arena *arena = gram->arena;
    size_t capacity = stage_capacity(shape, trickle);
    size_t height = shape->value_count + 1;
    GramStage stage = {.cells = NEW(arena, int32_t *, shape->grouping_count)};
    TRY(arena_check(arena, error));
    for (size_t g = 0; g < shape->grouping_count; g++)
        stage.cells[g] = NEW_RAW(arena, int32_t, capacity);

    TRY(matrix_new_raw(arena, height, capacity, shape->precise, &stage.values, error));
    for (size_t i = 0; i < capacity; i++)
        matrix_set(&stage.values, 0, i, dd(1));
    stage.weighted = stage.values;
    if (shape->weighted)
        TRY(matrix_new_raw(arena, height, capacity, shape->precise, &stage.weighted, error));
    if (shape->block_count) {
        TRY(matrix_new(arena, capacity, gram->dense.rows, shape->precise, &stage.by_rows, error));
        TRY(matrix_new_raw(arena, 1, capacity, shape->precise, &stage.products, error));
    }
    gram->stage = NEW_COPY(arena, GramStage, &stage, 1);
    return arena_check(arena, error);
}

/* A block's entries, from `values` or `weighted`. */
static Numbers entries_of(const Matrix *staged, const GramBlock *block) {
    return numbers_of(
        matrix_row(staged, block->value == UNIT_ENTRY ? 0 : (size_t)block->value + 1));
}

static void add_pair(const Gram *gram, size_t a, size_t b) {
    const GramStage *stage = gram->stage;
    const GramBlock *blocks = gram->shape->blocks;
    PairTable *table = gram_pair(gram, a, b);
    PairTerms pairs = {
        .count = stage->rows,
        .rows = stage->cells[blocks[a].grouping],
        .columns =
            blocks[a].grouping == blocks[b].grouping ? NULL : stage->cells[blocks[b].grouping],
    };
    if (table->sums.low) {
        NumbersOut products = matrix_row(&stage->products, 0);
        kernels()->algebra->arithmetic(MULTIPLY, entries_of(&stage->weighted, &blocks[a]),
                                       entries_of(&stage->values, &blocks[b]), stage->rows,
                                       products);
        pairs.terms = numbers_of(products);
    }
    pair_table_add(table, &pairs);
}

static void add_blocks(const Gram *gram) {
    const GramShape *shape = gram->shape;
    const GramStage *stage = gram->stage;
    const AlgebraKernels *algebra = kernels()->algebra;
    const Matrix *by_rows = &stage->by_rows;
    Matrix dense = matrix_part(&stage->weighted, 0, 0, by_rows->columns, stage->rows);
    matrix_transpose_into(by_rows, &dense);

    for (size_t g = 0; g < shape->grouping_count; g++) {
        int64_t *counts = gram->counts[g];
        const int32_t *cells = stage->cells[g];
        for (size_t i = 0, count = stage->rows; i < count; i++)
            counts[cells[i]]++;
    }
    for (size_t a = 0; a < shape->block_count; a++) {
        const GramBlock *block = &shape->blocks[a];
        algebra->scatter(&(Scatter){
            .table = matrix_row(&gram->by_dense[a], 0),
            .rows = {by_rows->high, by_rows->low},
            .columns = by_rows->columns,
            .stride = by_rows->stride,
            .count = stage->rows,
            .cells = stage->cells[block->grouping],
            .entries =
                block->value == UNIT_ENTRY ? (Numbers){0} : entries_of(&stage->values, block),
        });
        for (size_t b = 0; b <= a; b++)
            if (gram_pair(gram, a, b))
                add_pair(gram, a, b);
    }
}

static void carry(const Gram *gram) {
    for (size_t i = 0; i < gram->dense.rows; i++) {
        NumbersOut row = matrix_row(&gram->dense, i);
        kernels()->algebra->shift(numbers_of(row), 0, i + 1, row);
    }
    gram->stage->uncarried = 0;
}

static void add_dense(const Gram *gram, Upcoming *upcoming) {
    enum { STAGES_PER_CARRY = 16 };
    GramStage *stage = gram->stage;
    Matrix weighted = matrix_part(&stage->weighted, 0, 0, gram->dense.rows, stage->rows);
    Matrix plain = matrix_part(&stage->values, 0, 0, gram->dense.rows, stage->rows);
    Matrix sums = {gram->dense.rows, gram->dense.columns, gram->dense.stride, gram->dense.low,
                   NULL};
    matrix_add_cross_as(&sums, &weighted, &plain,
                        (CrossPlan){.flags = CROSS_LOWER, .upcoming = upcoming});
    if (++stage->uncarried == STAGES_PER_CARRY)
        carry(gram);
}

/* The dense columns from `first` up to `end`. */
typedef struct {
    size_t first, end;
} Band;

/* Less their shifts, these are whole sixteenths, fewer than 2^21 of them. A stage's sum of their
 * products is then exact in a double. */
static bool is_small_and_whole(const GramValue *value) {
    return !value->magnitude.inexact &&
           fmax(value->magnitude.largest, fabs(value->shift)) < 0x1p16 &&
           16 * value->shift == rint(16 * value->shift);
}

static Band widest_whole_band(const Gram *gram) {
    Band widest = {0};
    for (Band band = {0, 1}; !gram->shape->weighted && band.end < gram->dense.rows; band.end++) {
        if (!is_small_and_whole(&gram->values[band.end - 1]))
            band.first = band.end + 1;
        else if (band.end + 1 - band.first > widest.end - widest.first)
            widest = (Band){band.first, band.end + 1};
    }
    return widest;
}

static void add_products(const Gram *gram, Band rows, Band columns, bool in_doubles) {
    const GramStage *stage = gram->stage;
    if (rows.first == rows.end || columns.first == columns.end)
        return;
    Matrix a = matrix_part(&stage->weighted, rows.first, 0, rows.end - rows.first, stage->rows);
    Matrix b =
        matrix_part(&stage->values, columns.first, 0, columns.end - columns.first, stage->rows);
    Matrix sums = matrix_part(&gram->dense, rows.first, columns.first, a.rows, b.rows);
    if (in_doubles)
        a.low = b.low = NULL;
    matrix_add_cross(&sums, &a, &b, rows.first == columns.first ? CROSS_LOWER : 0);
}

/* Indicator columns are often aliased, and so call for a precise state, but their own products need
 * no double-double. The triangle is cut into those, and what lies before and after them. */
static void add_dense_precisely(const Gram *gram) {
    Band whole = widest_whole_band(gram);
    Band before = {0, whole.first};
    Band after = {whole.end, gram->dense.rows};
    add_products(gram, before, before, false);
    add_products(gram, whole, before, false);
    add_products(gram, whole, whole, true);
    add_products(gram, after, (Band){0, after.first}, false);
    add_products(gram, after, after, false);
}

static void flush(const Gram *gram, Upcoming *upcoming) {
    const GramShape *shape = gram->shape;
    GramStage *stage = gram->stage;
    for (size_t v = 1; shape->weighted && v <= shape->value_count; v++)
        kernels()->algebra->arithmetic(MULTIPLY, numbers_of(matrix_row(&stage->weighted, 0)),
                                       numbers_of(matrix_row(&stage->values, v)), stage->rows,
                                       matrix_row(&stage->weighted, v));
    if (shape->precise)
        add_dense_precisely(gram);
    else
        add_dense(gram, upcoming);
    if (shape->block_count)
        add_blocks(gram);
    stage->rows = 0;
}

/* Some rows of a batch: `count` of those listed in `selected`, or else of all, from `first` on. */
typedef struct {
    const uint16_t *selected;
    size_t first, count;
} Slice;

static const double *gather(const double *column, Slice slice, double *out) {
    if (!column || !out)
        return NULL;
    if (!slice.selected)
        return column + slice.first;
    kernels()->algebra->gather(column, slice.selected + slice.first, slice.count, 0, out);
    return out;
}

static void stage_column(const Gram *gram, Numbers column, Slice slice, GramValue *value,
                         Matrix target) {
    NumbersOut out = matrix_row(&target, 0);
    const AlgebraKernels *algebra = kernels()->algebra;
    bool precise = gram->shape->precise;
    if (slice.selected && !precise) {
        algebra->pick_and_widen(column.high, slice.selected + slice.first, slice.count,
                                &value->range, value->shift, out.high);
        return;
    }
    Numbers picked = {gather(column.high, slice, out.high), gather(column.low, slice, out.low)};
    algebra->widen_range(picked.high, slice.count, &value->range, value->shift,
                         precise ? NULL : out.high);
    if (precise) {
        algebra->widen_magnitude(picked, slice.count, &value->magnitude);
        algebra->shift(picked, value->shift, slice.count, out);
    }
}

static void stage_rows(const Gram *gram, const GramInput *input, Slice slice) {
    const GramShape *shape = gram->shape;
    GramStage *stage = gram->stage;
    for (size_t v = 0; v < shape->value_count; v++)
        stage_column(gram, input->values[v], slice, &gram->values[v],
                     matrix_part(&stage->values, v + 1, stage->rows, 1, slice.count));
    if (shape->weighted)
        stage_column(gram, input->weights, slice, &(GramValue){0},
                     matrix_part(&stage->weighted, 0, stage->rows, 1, slice.count));
    for (size_t g = 0; g < shape->grouping_count; g++) {
        int32_t *out = stage->cells[g] + stage->rows;
        const int32_t *cells = input->cells[g];
        if (!slice.selected)
            memcpy(out, cells + slice.first, slice.count * sizeof *out);
        else
            for (size_t i = 0; i < slice.count; i++)
                out[i] = cells[slice.selected[slice.first + i]];
    }
    stage->rows += slice.count;
}

/* Any point among the rows would do. A mean of a few is closer to the middle than one row is. */
static void choose_shifts(const Gram *gram, const GramInput *input, Slice slice) {
    enum { SAMPLE = 16 };
    size_t count = slice.count < SAMPLE ? slice.count : SAMPLE;
    double share = 1 / (double)count;
    for (size_t v = 0; v < gram->shape->dense_count; v++) {
        const double *column = input->values[v].high;
        double mean = 0;
        for (size_t i = 0; i < count; i++)
            mean += share * column[slice.selected ? slice.selected[i] : i];
        gram->values[v].shift = mean;
    }
}

taut_status gram_add(Gram *gram, const GramInput *input, const uint16_t *selected, size_t count,
                     taut_error *error) {
    if (count > 0 && !gram->stage) {
        enum { MOST_IN_A_TRICKLE = 256 };
        TRY(stage_new(gram, selected && count <= MOST_IN_A_TRICKLE, error));
        choose_shifts(gram, input, (Slice){selected, 0, count});
    }
    if (count > 0)
        TRY(gram_reserve_pairs(gram, gram->stage->rows + count, error));
    for (size_t done = 0; done < count;) {
        size_t room = gram->stage->values.columns - gram->stage->rows;
        Slice slice = {selected, done, count - done < room ? count - done : room};
        stage_rows(gram, input, slice);
        done += slice.count;
        if (slice.count == room)
            flush(gram, input->upcoming);
    }
    gram->rows += (int64_t)count;
    return TAUT_OK;
}

void gram_finish(Gram *gram) {
    if (gram->stage && gram->stage->rows)
        flush(gram, NULL);
    if (gram->stage && gram->stage->uncarried)
        carry(gram);
    for (size_t v = 0; v < gram->shape->dense_count; v++)
        gram->values[v].as_added = fabs(matrix_get(&gram->dense, v + 1, v + 1).high);
}
