/* Keeping, merging and reading a Gram state. gram_add.c fills one. */
#include "solve/gram.h"

#include "kernels/kernels.h"

static size_t pair_count(const GramShape *shape) {
    return shape->block_count * (shape->block_count + 1) / 2;
}

taut_status gram_init(Gram *gram, const GramShape *shape, Arena *arena, taut_error *error) {
    *gram = (Gram){
        .shape = shape,
        .arena = arena,
        .values = NEW(arena, GramValue, shape->value_count),
        .by_dense = NEW(arena, CellTable, shape->block_count),
        .by_block = NEW(arena, CellTable, pair_count(shape)),
        .counts = NEW(arena, int64_t *, shape->grouping_count),
        .cell_counts = NEW(arena, size_t, shape->grouping_count),
    };
    TRY(arena_check(arena, error));
    size_t size = shape->dense_count + 1;
    return matrix_new(arena, size, size, true, &gram->dense, error);
}

CellTable *gram_pair(const Gram *gram, size_t a, size_t b) {
    const GramBlock *blocks = gram->shape->blocks;
    if (blocks[a].grouping == blocks[b].grouping &&
        (blocks[a].value == UNIT_ENTRY || blocks[b].value == UNIT_ENTRY))
        return NULL;
    return &gram->by_block[a * (a + 1) / 2 + b];
}

static taut_status enlarge(Gram *gram, CellTable *table, size_t rows, size_t columns, bool precise,
                           taut_error *error) {
    CellTable old = *table;
    if (old.rows == rows && old.columns == columns)
        return TAUT_OK;
    TRY(matrix_new(gram->arena, rows, columns, precise, table, error));
    for (size_t i = 0; i < old.rows; i++)
        for (size_t j = 0; j < old.columns; j++)
            matrix_set(table, i, j, matrix_get(&old, i, j));
    return TAUT_OK;
}

static taut_status enlarge_tables(Gram *gram, size_t a, taut_error *error) {
    const GramShape *shape = gram->shape;
    const GramBlock *blocks = shape->blocks;
    size_t rows = gram->cell_counts[blocks[a].grouping];
    TRY(enlarge(gram, &gram->by_dense[a], rows, gram->dense.columns, true, error));
    for (size_t b = 0; b <= a; b++) {
        CellTable *table = gram_pair(gram, a, b);
        size_t columns =
            blocks[a].grouping == blocks[b].grouping ? 1 : gram->cell_counts[blocks[b].grouping];
        /* Plain counts are exact in a double. */
        bool counts =
            blocks[a].value == UNIT_ENTRY && blocks[b].value == UNIT_ENTRY && !shape->weighted;
        if (table)
            TRY(enlarge(gram, table, rows, columns, !counts, error));
    }
    return TAUT_OK;
}

taut_status gram_reserve(Gram *gram, const size_t *cell_counts, taut_error *error) {
    bool grown = false;
    for (size_t g = 0; g < gram->shape->grouping_count; g++) {
        size_t old = gram->cell_counts[g];
        if (cell_counts[g] <= old)
            continue;
        size_t room = cell_counts[g] > old + old / 2 ? cell_counts[g] : old + old / 2;
        int64_t *counts = NEW(gram->arena, int64_t, room);
        if (!counts)
            return FAIL_MEMORY(error);
        if (old)
            memcpy(counts, gram->counts[g], old * sizeof *counts);
        gram->counts[g] = counts;
        gram->cell_counts[g] = room;
        grown = true;
    }
    for (size_t a = 0; grown && a < gram->shape->block_count; a++)
        TRY(enlarge_tables(gram, a, error));
    return TAUT_OK;
}

static void add_multiple(NumbersOut out, NumbersOut from, Dd factor, size_t length) {
    Summand summand = {numbers_of(from), 0, factor};
    kernels()->algebra->combine(&summand, 1, length, out);
}

/* Adds to `total` what `part`'s sums gain when its values are taken about `shifts`. If the values
 * grow by d, and s holds their sums before and s' after, entry (i, j) gains d[i] s[j] + s'[i] d[j].
 * The two states may be the same one. */
static taut_status add_shift_terms(Gram *total, const Gram *part, const double *shifts,
                                   Arena *scratch, taut_error *error) {
    enum { MOVES, SUMS };
    size_t size = part->dense.rows;
    Matrix work;
    TRY(matrix_new(scratch, 2, size, true, &work, error));
    for (size_t i = 0; i < size; i++) {
        if (i > 0)
            matrix_set(&work, MOVES, i, dd_sum(part->values[i - 1].shift, -shifts[i - 1]));
        matrix_set(&work, SUMS, i, matrix_get(&part->dense, i, 0));
    }
    for (size_t i = 1; i < size; i++) {
        Dd move = matrix_get(&work, MOVES, i);
        Dd after = dd_add_product(matrix_get(&work, SUMS, i), move, matrix_get(&work, SUMS, 0));
        Summand terms[] = {{numbers_of(matrix_row(&work, SUMS)), 0, move},
                           {numbers_of(matrix_row(&work, MOVES)), 0, after}};
        kernels()->algebra->combine(terms, COUNT_OF(terms), i + 1, matrix_row(&total->dense, i));
    }
    for (size_t a = 0; a < part->shape->block_count; a++)
        for (size_t cell = 0; cell < part->by_dense[a].rows; cell++)
            add_multiple(matrix_row(&total->by_dense[a], cell), matrix_row(&work, MOVES),
                         matrix_get(&part->by_dense[a], cell, 0), size);
    return TAUT_OK;
}

taut_status gram_recentre(Gram *gram, const double *shifts, taut_error *error) {
    /* In a precise state, moving a shift rounds as much as adding the rows did. */
    for (size_t v = 0; gram->shape->precise && v < gram->shape->dense_count; v++)
        gram->values[v].as_added =
            fmax(gram->values[v].as_added, matrix_get(&gram->dense, v + 1, v + 1).high);
    TRY(add_shift_terms(gram, gram, shifts, gram->arena, error));
    for (size_t v = 0; v < gram->shape->dense_count; v++)
        gram->values[v].shift = shifts[v];
    return TAUT_OK;
}

static taut_status merge_shifts(Gram *total, const Gram *part, Arena *scratch, taut_error *error) {
    double *shifts = NEW(scratch, double, total->shape->dense_count);
    if (!shifts)
        return FAIL_MEMORY(error);
    for (size_t v = 0; v < total->shape->dense_count; v++) {
        if (total->rows == 0)
            total->values[v].shift = part->values[v].shift;
        shifts[v] = total->values[v].shift;
    }
    return total->rows ? add_shift_terms(total, part, shifts, scratch, error) : TAUT_OK;
}

taut_status gram_merge(Gram *total, const Gram *part, taut_error *error) {
    const GramShape *shape = total->shape;
    if (part->rows == 0)
        return TAUT_OK;
    TRY(gram_reserve(total, part->cell_counts, error));
    Arena scratch = {0};
    taut_status status = merge_shifts(total, part, &scratch, error);
    arena_free(&scratch);
    TRY(status);

    total->rows += part->rows;
    for (size_t i = 0; i < total->dense.rows; i++)
        add_multiple(matrix_row(&total->dense, i), matrix_row(&part->dense, i), dd(1), i + 1);
    for (size_t v = 0; v < shape->value_count; v++) {
        GramValue *value = &total->values[v];
        value->as_added += part->values[v].as_added;
        value->magnitude.largest =
            fmax(value->magnitude.largest, part->values[v].magnitude.largest);
        value->magnitude.inexact |= part->values[v].magnitude.inexact;
    }
    for (size_t g = 0; g < shape->grouping_count; g++)
        for (size_t cell = 0; cell < part->cell_counts[g]; cell++)
            total->counts[g][cell] += part->counts[g][cell];
    for (size_t a = 0; a < shape->block_count; a++)
        matrix_add(&total->by_dense[a], &part->by_dense[a]);
    for (size_t pair = 0; pair < pair_count(shape); pair++)
        matrix_add(&total->by_block[pair], &part->by_block[pair]);
    return TAUT_OK;
}

static Dd stored_entry(const Gram *gram, GramColumn a, GramColumn b) {
    size_t row = (size_t)a.index;
    size_t column = (size_t)b.index;
    if (a.block < 0)
        return matrix_get(&gram->dense, row, column);
    if (b.block < 0)
        return matrix_get(&gram->by_dense[a.block], row, column);
    const GramBlock *blocks = gram->shape->blocks;
    const CellTable *table = gram_pair(gram, (size_t)a.block, (size_t)b.block);
    if (blocks[a.block].grouping != blocks[b.block].grouping)
        return matrix_get(table, row, column);
    if (row != column)
        return dd(0);
    if (!table)
        table = &gram->by_dense[blocks[a.block].value == UNIT_ENTRY ? b.block : a.block];
    return matrix_get(table, row, 0);
}

Dd gram_entry(const Gram *gram, GramColumn a, GramColumn b) {
    if (a.index < 0 || b.index < 0)
        return dd(0);
    bool swap = a.block < b.block || (a.block == b.block && a.index < b.index);
    Dd entry = swap ? stored_entry(gram, b, a) : stored_entry(gram, a, b);
    return dd_sum(entry.high, entry.low);
}

void gram_transfer(Wire *wire, const GramShape *shape, Gram *gram) {
    if (wire->reading)
        *gram = (Gram){.shape = shape, .arena = wire->arena};
    WIRE(wire, gram->rows);
    WIRE_ARRAY(wire, gram->values, shape->value_count);
    WIRE_ARRAY(wire, gram->cell_counts, shape->grouping_count);
    matrix_transfer(wire, &gram->dense);
    if (!WIRE_NEW(wire, gram->counts, shape->grouping_count) ||
        !WIRE_NEW(wire, gram->by_dense, shape->block_count) ||
        !WIRE_NEW(wire, gram->by_block, pair_count(shape)))
        return;
    for (size_t g = 0; g < shape->grouping_count; g++)
        WIRE_ARRAY(wire, gram->counts[g], gram->cell_counts[g]);
    for (size_t a = 0; a < shape->block_count; a++)
        matrix_transfer(wire, &gram->by_dense[a]);
    for (size_t pair = 0; pair < pair_count(shape); pair++)
        matrix_transfer(wire, &gram->by_block[pair]);
}
