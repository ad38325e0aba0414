/* Gram states against sums over the dummy columns themselves. The data are small integers, so the
 * oracle is exact. */
#include "base/hash.h"
#include "numeric/gram.h"
#include "testing.h"

enum { ROWS = 500, DENSE = 3, VALUES = DENSE + 1, GROUPINGS = 2, CELLS = 5 };

static const GramBlock blocks[] = {{0, UNIT_ENTRY}, {1, UNIT_ENTRY}, {0, DENSE}};

enum { COLUMNS = 1 + DENSE + CELLS * COUNT_OF(blocks) };

typedef struct {
    double values[VALUES][ROWS];
    double weights[ROWS];
    int32_t cells[GROUPINGS][ROWS];
} Table;

static void generate(Table *table) {
    uint64_t draw = 0;
    for (size_t row = 0; row < ROWS; row++) {
        size_t trend = row / 10;
        for (size_t v = 0; v < VALUES; v++)
            table->values[v][row] = (double)(hash_number(1, draw++) % 40 + trend + 1000 * v);
        for (size_t g = 0; g < GROUPINGS; g++)
            table->cells[g][row] = (int32_t)(hash_number(1, draw++) % CELLS);
        table->weights[row] = (double)(1 + hash_number(1, draw++) % 4);
    }
}

static GramColumn column_at(int32_t index) {
    int32_t in_blocks = index - 1 - DENSE;
    return in_blocks < 0 ? (GramColumn){-1, index}
                         : (GramColumn){in_blocks / CELLS, in_blocks % CELLS};
}

static double cell_of(const Table *table, GramColumn column, size_t row) {
    if (column.block < 0)
        return column.index ? table->values[column.index - 1][row] : 1;
    GramBlock block = blocks[column.block];
    if (table->cells[block.grouping][row] != column.index)
        return 0;
    return block.value == UNIT_ENTRY ? 1 : table->values[block.value][row];
}

/* Every `step`th row from `first`, by way of a wire. */
static Gram sum_rows(const Table *table, const GramShape *shape, size_t first, size_t step,
                     Arena *arena) {
    Numbers values[VALUES];
    for (size_t v = 0; v < VALUES; v++)
        values[v] = (Numbers){table->values[v], NULL};
    const int32_t *cells[] = {table->cells[0], table->cells[1]};
    GramInput input = {
        .values = values, .cells = cells, .weights.high = shape->weighted ? table->weights : NULL};
    uint16_t selected[ROWS];
    size_t count = 0;
    for (size_t row = first; row < ROWS; row += step)
        selected[count++] = (uint16_t)row;

    taut_error error;
    Gram gram;
    assert_int_equal(gram_init(&gram, shape, arena, &error), TAUT_OK);
    assert_int_equal(gram_reserve(&gram, (size_t[]){CELLS, CELLS}, &error), TAUT_OK);
    assert_int_equal(gram_add(&gram, &input, step > 1 ? selected : NULL, count, &error), TAUT_OK);
    gram_finish(&gram);

    Wire out = wire_writing(arena);
    gram_transfer(&out, shape, &gram);
    Wire in = wire_reading(arena, out.written.bytes, out.written.length);
    Gram received;
    gram_transfer(&in, shape, &received);
    assert_int_equal(wire_check(&in, &error), TAUT_OK);
    return received;
}

static void check_parts(const Table *table, const GramShape *shape, size_t parts) {
    Arena arena = {0};
    taut_error error;
    Gram total;
    assert_int_equal(gram_init(&total, shape, &arena, &error), TAUT_OK);
    for (size_t part = 0; part < parts; part++) {
        Gram gram = sum_rows(table, shape, part, parts, &arena);
        assert_int_equal(gram_merge(&total, &gram, &error), TAUT_OK);
    }
    assert_int_equal(gram_recentre(&total, (double[DENSE]){0}, &error), TAUT_OK);
    assert_int_equal(total.rows, ROWS);
    for (int32_t i = 0; i < COLUMNS; i++) {
        for (int32_t j = 0; j < COLUMNS; j++) {
            double sum = 0;
            for (size_t row = 0; row < ROWS; row++)
                sum += (shape->weighted ? table->weights[row] : 1) *
                       cell_of(table, column_at(i), row) * cell_of(table, column_at(j), row);
            assert_close(gram_entry(&total, column_at(i), column_at(j)).high, sum,
                         shape->precise ? 0 : 1e-14);
        }
    }
    arena_free(&arena);
}

static void merged_parts_hold_the_sums_of_the_dummy_columns(void **state) {
    (void)state;
    static Table table;
    generate(&table);
    for (int variant = 0; variant < 4; variant++) {
        GramShape shape = {
            .dense_count = DENSE,
            .value_count = VALUES,
            .grouping_count = GROUPINGS,
            .blocks = blocks,
            .block_count = COUNT_OF(blocks),
            .most_staged = ROWS,
            .weighted = variant & 1,
            .precise = variant & 2,
        };
        check_parts(&table, &shape, 1);
        check_parts(&table, &shape, 7);
    }
}

/* Small whole numbers are multiplied in doubles, and here they lie among others that cannot be. */
static void precise_sums_are_exact_for_whole_numbers_of_any_size(void **state) {
    (void)state;
    static const int bits[] = {30, 16, 1, 16, 16, 25, 16, 40};
    enum { WIDTH = COUNT_OF(bits) };
    static double columns[WIDTH][ROWS];
    Numbers values[WIDTH];
    for (size_t v = 0; v < WIDTH; v++) {
        for (size_t row = 0; row < ROWS; row++)
            columns[v][row] = (double)(hash_number(v, row) >> (64 - bits[v])) * (row < 16 ? -1 : 1);
        values[v] = (Numbers){columns[v], NULL};
    }
    Arena arena = {0};
    taut_error error;
    Gram gram;
    GramShape shape = {
        .dense_count = WIDTH, .value_count = WIDTH, .most_staged = ROWS, .precise = true};
    assert_false(gram_init(&gram, &shape, &arena, &error));
    assert_false(gram_add(&gram, &(GramInput){.values = values}, NULL, ROWS, &error));
    gram_finish(&gram);
    assert_false(gram_recentre(&gram, (double[WIDTH]){0}, &error));
    for (int32_t i = 0; i < WIDTH; i++) {
        for (int32_t j = 0; j <= i; j++) {
            __int128 exact = 0;
            for (size_t row = 0; row < ROWS; row++)
                exact += (__int128)columns[i][row] * (__int128)columns[j][row];
            Dd got = gram_entry(&gram, (GramColumn){-1, i + 1}, (GramColumn){-1, j + 1});
            assert_true((__int128)got.high + (__int128)got.low == exact);
        }
    }
    arena_free(&arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(merged_parts_hold_the_sums_of_the_dummy_columns),
        cmocka_unit_test(precise_sums_are_exact_for_whole_numbers_of_any_size),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
