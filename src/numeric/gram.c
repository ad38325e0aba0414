/* Keeping, merging and reading a Gram state. gram_add.c fills one. */
#include "numeric/gram.h"

#include "kernels/kernels.h"

static size_t pair_count(const GramShape *shape) {
    return shape->block_count * (shape->block_count + 1) / 2;
}

taut_status gram_init(Gram *gram, const GramShape *shape, Arena *arena, taut_error *error) {
    *gram = (Gram){
        .shape = shape,
        .arena = arena,
        .values = NEW(arena, GramValue, shape->value_count),
        .by_dense = NEW(arena, Matrix, shape->block_count),
        .by_block = NEW(arena, PairTable, pair_count(shape)),
        .counts = NEW(arena, int64_t *, shape->grouping_count),
        .cells_met = NEW(arena, size_t, shape->grouping_count),
        .cell_room = NEW(arena, size_t, shape->grouping_count),
    };
    TRY(arena_check(arena, error));
    for (size_t v = 0; v < shape->value_count; v++)
        gram->values[v].range = NO_RANGE;
    size_t size = shape->dense_count + 1;
    return matrix_new(arena, size, size, true, &gram->dense, error);
}

PairTable *gram_pair(const Gram *gram, size_t a, size_t b) {
    const GramBlock *blocks = gram->shape->blocks;
    if (blocks[a].grouping == blocks[b].grouping &&
        (blocks[a].value == UNIT_ENTRY || blocks[b].value == UNIT_ENTRY))
        return NULL;
    return &gram->by_block[a * (a + 1) / 2 + b];
}

static taut_status enlarge_by_dense(const Gram *gram, size_t block, taut_error *error) {
    Matrix old = gram->by_dense[block];
    size_t rows = gram->cell_room[gram->shape->blocks[block].grouping];
    if (old.rows == rows)
        return TAUT_OK;
    TRY(matrix_new(gram->arena, rows, gram->dense.columns, true, &gram->by_dense[block], error));
    matrix_copy(&gram->by_dense[block], &old);
    return TAUT_OK;
}

/* `more` is how many pairs each table must have room for, unless there is a `part` to say. */
static taut_status reserve_pairs(const Gram *gram, size_t more, const Gram *part,
                                 taut_error *error) {
    enum { SMALL_TABLE = 1 << 16, SMALL_TABLES = 1 << 20 };
    const GramShape *shape = gram->shape;
    const GramBlock *blocks = shape->blocks;
    for (size_t a = 0; a < shape->block_count; a++) {
        for (size_t b = 0; b <= a; b++) {
            PairTable *table = gram_pair(gram, a, b);
            PairTableShape needed = {
                .rows = gram->cells_met[blocks[a].grouping],
                .columns = blocks[a].grouping == blocks[b].grouping
                               ? 1
                               : gram->cells_met[blocks[b].grouping],
                .precise = blocks[a].value != UNIT_ENTRY || blocks[b].value != UNIT_ENTRY ||
                           shape->weighted,
                .small = size_min(SMALL_TABLE, SMALL_TABLES / pair_count(shape)),
            };
            if (table)
                TRY(pair_table_reserve(gram->arena, table, needed,
                                       part ? gram_pair(part, a, b)->used : more, error));
        }
    }
    return TAUT_OK;
}

taut_status gram_reserve_pairs(const Gram *gram, size_t rows, taut_error *error) {
    return reserve_pairs(gram, rows, NULL, error);
}

taut_status gram_reserve(Gram *gram, const size_t *cell_counts, taut_error *error) {
    bool grown = false;
    for (size_t g = 0; g < gram->shape->grouping_count; g++) {
        size_t old = gram->cell_room[g];
        gram->cells_met[g] = size_max(gram->cells_met[g], cell_counts[g]);
        if (cell_counts[g] <= old)
            continue;
        size_t room = cell_counts[g] > old + old / 2 ? cell_counts[g] : old + old / 2;
        int64_t *counts = NEW(gram->arena, int64_t, room);
        if (!counts)
            return FAIL_MEMORY(error);
        if (old)
            memcpy(counts, gram->counts[g], old * sizeof *counts);
        gram->counts[g] = counts;
        gram->cell_room[g] = room;
        grown = true;
    }
    for (size_t a = 0; grown && a < gram->shape->block_count; a++)
        TRY(enlarge_by_dense(gram, a, error));
    return TAUT_OK;
}

/* How a state's sums change when its dense values are taken about other shifts. If the values grow
 * by d, and s holds their sums before and s' after, entry (i, j) gains d[i] s[j] + s'[i] d[j]. */
typedef struct {
    NumbersOut growth, sums; /* d and s, for each dense column */
} Restatement;

static taut_status plan_restatement(const Gram *gram, const double *shifts, Arena *arena,
                                    Restatement *plan, taut_error *error) {
    Matrix both;
    TRY(matrix_new(arena, 2, gram->dense.rows, true, &both, error));
    for (size_t i = 0; i < gram->dense.rows; i++) {
        matrix_set(&both, 0, i, i ? dd_sum(gram->values[i - 1].shift, -shifts[i - 1]) : dd(0));
        matrix_set(&both, 1, i, matrix_get(&gram->dense, i, 0));
    }
    *plan = (Restatement){matrix_row(&both, 0), matrix_row(&both, 1)};
    return TAUT_OK;
}

/* Adds `part`'s dense sums, restated, to `total`'s. If they are one state, adds only the change. */
static void add_restated(const Gram *total, const Gram *part, Restatement plan) {
    const AlgebraKernels *algebra = kernels()->algebra;
    Numbers growth = numbers_of(plan.growth);
    Numbers sums = numbers_of(plan.sums);
    size_t own_term = total != part;
    for (size_t i = 0; i < part->dense.rows; i++) {
        Dd after = dd_add_product(numbers_at(sums, i), numbers_at(growth, i), numbers_at(sums, 0));
        Summand terms[] = {{sums, 0, numbers_at(growth, i)},
                           {growth, 0, after},
                           {numbers_of(matrix_row(&part->dense, i)), 0, dd(1)}};
        algebra->combine(terms, 2 + own_term, i + 1, matrix_row(&total->dense, i));
    }
    for (size_t a = 0; a < part->shape->block_count; a++) {
        const Matrix *table = &part->by_dense[a];
        size_t cells = part->cells_met[part->shape->blocks[a].grouping];
        for (size_t cell = 0; cell < cells; cell++) {
            Summand terms[] = {{growth, 0, matrix_get(table, cell, 0)},
                               {numbers_of(matrix_row(table, cell)), 0, dd(1)}};
            algebra->combine(terms, 1 + own_term, table->columns,
                             matrix_row(&total->by_dense[a], cell));
        }
    }
}

taut_status gram_recentre(Gram *gram, const double *shifts, taut_error *error) {
    Restatement plan;
    TRY(plan_restatement(gram, shifts, gram->arena, &plan, error));
    for (size_t v = 0; v < gram->shape->dense_count; v++) {
        GramValue *value = &gram->values[v];
        value->shift = shifts[v];
        /* In a precise state, moving a shift rounds as much as adding the rows did. */
        if (gram->shape->precise)
            value->as_added = fmax(value->as_added, matrix_get(&gram->dense, v + 1, v + 1).high);
    }
    add_restated(gram, gram, plan);
    return TAUT_OK;
}

/* An empty total takes the part's shifts. */
static taut_status merge_dense(Gram *total, const Gram *part, Arena *scratch, taut_error *error) {
    double *shifts = NEW(scratch, double, total->shape->dense_count);
    TRY(arena_check(scratch, error));
    for (size_t v = 0; v < total->shape->dense_count; v++) {
        if (total->rows == 0)
            total->values[v].shift = part->values[v].shift;
        shifts[v] = total->values[v].shift;
    }
    Restatement plan;
    TRY(plan_restatement(part, shifts, scratch, &plan, error));
    add_restated(total, part, plan);
    return TAUT_OK;
}

taut_status gram_merge(Gram *total, const Gram *part, taut_error *error) {
    const GramShape *shape = total->shape;
    if (part->rows == 0)
        return TAUT_OK;
    TRY(gram_reserve(total, part->cells_met, error));
    TRY(reserve_pairs(total, 0, part, error));
    Arena scratch = {0};
    taut_status status = merge_dense(total, part, &scratch, error);
    arena_free(&scratch);
    TRY(status);

    total->rows += part->rows;
    for (size_t v = 0; v < shape->value_count; v++) {
        GramValue *value = &total->values[v];
        value->as_added += part->values[v].as_added;
        value->range = (ValueRange){fmin(value->range.least, part->values[v].range.least),
                                    fmax(value->range.greatest, part->values[v].range.greatest)};
        value->magnitude.largest =
            fmax(value->magnitude.largest, part->values[v].magnitude.largest);
        value->magnitude.inexact |= part->values[v].magnitude.inexact;
    }
    for (size_t g = 0; g < shape->grouping_count; g++)
        for (size_t cell = 0; cell < part->cells_met[g]; cell++)
            total->counts[g][cell] += part->counts[g][cell];
    for (size_t pair = 0; pair < pair_count(shape); pair++)
        pair_table_merge(&total->by_block[pair], &part->by_block[pair]);
    return TAUT_OK;
}

Dd gram_block_entry(const Gram *gram, GramColumn a, GramColumn b) {
    size_t row = (size_t)a.index;
    size_t column = (size_t)b.index;
    if (b.block < 0)
        return matrix_get(&gram->by_dense[a.block], row, column);
    const GramBlock *blocks = gram->shape->blocks;
    const PairTable *table = gram_pair(gram, (size_t)a.block, (size_t)b.block);
    if (blocks[a.block].grouping != blocks[b.block].grouping)
        return pair_table_get(table, row, column);
    if (row != column)
        return dd(0);
    if (table)
        return pair_table_get(table, row, 0);
    return matrix_get(&gram->by_dense[blocks[a.block].value == UNIT_ENTRY ? b.block : a.block], row,
                      0);
}

void gram_transfer(Wire *wire, const GramShape *shape, Gram *gram) {
    if (wire->reading)
        *gram = (Gram){.shape = shape, .arena = wire->arena};
    WIRE(wire, gram->rows);
    WIRE_ARRAY(wire, gram->values, shape->value_count);
    WIRE_ARRAY(wire, gram->cells_met, shape->grouping_count);
    WIRE_ARRAY(wire, gram->cell_room, shape->grouping_count);
    matrix_transfer(wire, &gram->dense);
    if (!WIRE_NEW(wire, gram->counts, shape->grouping_count) ||
        !WIRE_NEW(wire, gram->by_dense, shape->block_count) ||
        !WIRE_NEW(wire, gram->by_block, pair_count(shape)))
        return;
    for (size_t g = 0; g < shape->grouping_count; g++)
        WIRE_ARRAY(wire, gram->counts[g], gram->cell_room[g]);
    for (size_t a = 0; a < shape->block_count; a++)
        matrix_transfer(wire, &gram->by_dense[a]);
    for (size_t pair = 0; pair < pair_count(shape); pair++)
        pair_table_transfer(wire, &gram->by_block[pair]);
}
