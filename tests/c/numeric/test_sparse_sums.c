/* Sparse products and tables of pairs, against dense loops. Small integers keep all sums exact. */
#include "base/hash.h"
#include "numeric/pair_list.h"
#include "numeric/pair_table.h"
#include "numeric/sparse.h"
#include "testing.h"

static taut_error error;

static size_t draw(uint64_t *seed, size_t bound) {
    return (size_t)(hash_mix(++*seed) % bound);
}

static Matrix zeros(Arena *arena, size_t rows, size_t columns, bool precise) {
    Matrix matrix;
    assert_int_equal(matrix_new(arena, rows, columns, precise, &matrix, &error), TAUT_OK);
    return matrix;
}

static Sparse random_sparse(Arena *arena, size_t rows, size_t columns, size_t one_in) {
    uint64_t seed = rows;
    Sparse matrix = {NEW(arena, SparseRow, rows), rows};
    for (size_t i = 0; i < rows; i++) {
        matrix.rows[i] = sparse_row_new(arena, columns);
        for (size_t j = 0; j < columns; j++)
            if (draw(&seed, one_in) == 0)
                sparse_row_append(&matrix.rows[i], j, dd((double)draw(&seed, 9) - 4));
    }
    return matrix;
}

static void check_product(size_t size, size_t one_in, CrossFlags flags, bool precise) {
    Arena arena = {0};
    uint64_t seed = 1;
    Sparse a = random_sparse(&arena, size + 3, size, one_in);
    Matrix b = zeros(&arena, size, size, false);
    Matrix out = zeros(&arena, a.count, size, precise);
    for (size_t i = 0; i < size; i++)
        for (size_t j = flags & CROSS_UPPER ? i : 0; j < size; j++)
            matrix_set(&b, i, j, dd((double)draw(&seed, 9)));
    Team team = {.options = &(taut_options){.threads = 3}};
    CrossPlan plan = {.flags = flags, .team = &team};
    assert_int_equal(sparse_add_product(&out, a, &b, plan, &error), TAUT_OK);
    for (size_t i = 0; i < a.count; i++) {
        for (size_t j = 0; j < (flags & CROSS_LOWER ? size_min(i + 1, size) : size); j++) {
            double sum = 0;
            for (size_t e = 0; e < a.rows[i].count; e++)
                sum +=
                    a.rows[i].values.high[e] * matrix_get(&b, (size_t)a.rows[i].columns[e], j).high;
            assert_close(matrix_get(&out, i, j).high, flags & CROSS_SUBTRACT ? -sum : sum, 0);
        }
    }
    arena_free(&arena);
}

static void products_are_right_at_every_width_and_density(void **state) {
    (void)state;
    const size_t sizes[] = {1, 3, 7, 31, 63, 171};
    const CrossFlags flags[] = {0, CROSS_SUBTRACT | CROSS_LOWER, CROSS_UPPER};
    for (size_t s = 0; s < COUNT_OF(sizes); s++)
        for (size_t f = 0; f < COUNT_OF(flags); f++)
            for (size_t one_in = 1; one_in < 100; one_in *= 8)
                for (int precise = 0; precise < 2; precise++)
                    check_product(sizes[s], one_in, flags[f], precise);
}

static bool refuse(void *calls, int pass, double share) {
    (void)pass;
    (void)share;
    ++*(int *)calls;
    return false;
}

static void a_long_product_can_be_cancelled(void **state) {
    (void)state;
    Arena arena = {0};
    int calls = 0;
    Matrix b = zeros(&arena, 300, 300, false);
    Matrix out = zeros(&arena, 300, 300, false);
    Team team = {.options =
                     &(taut_options){.threads = 1, .progress = refuse, .progress_context = &calls}};
    Sparse a = random_sparse(&arena, 300, 300, 4);
    assert_int_equal(sparse_add_product(&out, a, &b, (CrossPlan){.team = &team}, &error),
                     TAUT_CANCELLED);
    assert_int_equal(calls, 1);
    arena_free(&arena);
}

enum { SIDE = 400, BATCH = 50 };

/* Levels keep arriving, so the table starts full, turns hashed, and ends full again. */
static PairTable fill_table(Arena *arena, size_t batches, size_t small, const Matrix *expected) {
    PairTable table = {0};
    uint64_t seed = batches;
    for (size_t batch = 0; batch < batches; batch++) {
        size_t side = size_min(10 + 30 * batch, SIDE);
        int32_t rows[BATCH];
        int32_t columns[BATCH];
        double terms[BATCH];
        for (size_t i = 0; i < BATCH; i++) {
            size_t row = draw(&seed, side);
            size_t column = draw(&seed, side);
            rows[i] = (int32_t)row;
            columns[i] = (int32_t)column;
            terms[i] = ldexp(1 / (double)(1 + draw(&seed, 99)), -(int)draw(&seed, 80));
            matrix_set(expected, row, column,
                       dd_add(matrix_get(expected, row, column), dd(terms[i])));
        }
        PairTableShape shape = {side, side, true, small};
        assert_int_equal(pair_table_reserve(arena, &table, shape, BATCH, &error), TAUT_OK);
        pair_table_add(&table, &(PairTerms){BATCH, rows, columns, {terms, NULL}});
    }
    return table;
}

static void hashing_a_table_changes_no_bit(void **state) {
    (void)state;
    Arena arena = {0};
    Matrix expected = zeros(&arena, SIDE, SIDE, true);
    PairTable totals[2] = {0};
    for (size_t batches = 2; batches < 1000; batches *= 4) {
        for (size_t t = 0; t < 2; t++) {
            Matrix unused = zeros(&arena, SIDE, SIDE, true);
            PairTableShape shape = {SIDE, SIDE, true, t ? SIZE_MAX : 0};
            PairTable part = fill_table(&arena, batches, shape.small, t ? &unused : &expected);
            assert_int_equal(part.keys != NULL, t == 0 && batches > 2 && batches < 512);
            assert_int_equal(pair_table_reserve(&arena, &totals[t], shape, part.used, &error),
                             TAUT_OK);
            pair_table_merge(&totals[t], &part);
        }
        const uint64_t *bits = pair_table_occupancy(&arena, &totals[0]);
        for (size_t i = 0; i < SIDE; i++) {
            for (size_t j = 0; j < SIDE; j++) {
                Dd sums[] = {pair_table_get(&totals[0], i, j), pair_table_get(&totals[1], i, j)};
                assert_true(sums[0].high == sums[1].high && sums[0].low == sums[1].low);
                assert_close(sums[0].high, matrix_get(&expected, i, j).high, 0x1p-52);
                assert_int_equal(pair_is_occupied(bits, SIDE, i, j), sums[0].high != 0);
            }
        }
    }
    arena_free(&arena);
}

static void a_list_ends_with_each_pair_once_and_the_rows_in_order(void **state) {
    (void)state;
    Arena arena = {0};
    uint64_t seed = 0;
    Matrix expected = zeros(&arena, SIDE, SIDE, false);
    PairList list = {.arena = &arena, .columns = SIDE};
    for (size_t i = 0; i < 200000; i++) {
        PairTerm term = {(uint32_t)draw(&seed, SIDE), (uint32_t)draw(&seed, SIDE),
                         dd((double)i + 1)};
        assert_int_equal(pair_list_reserve(&list, 1, SIDE, &error), TAUT_OK);
        list.terms[list.count++] = term;
        matrix_row(&expected, term.row).high[term.column] += term.value.high;
    }
    assert_int_equal(pair_list_settle(&list, SIDE, &error), TAUT_OK);
    for (const PairTerm *term = list.terms; term < list.terms + list.count; term++) {
        assert_true(term == list.terms || term->row >= term[-1].row);
        assert_close(term->value.high, matrix_get(&expected, term->row, term->column).high, 0);
        matrix_set(&expected, term->row, term->column, dd(0));
    }
    for (size_t i = 0; i < SIDE; i++)
        for (size_t j = 0; j < SIDE; j++)
            assert_close(matrix_get(&expected, i, j).high, 0, 0);
    arena_free(&arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(products_are_right_at_every_width_and_density),
        cmocka_unit_test(a_long_product_can_be_cancelled),
        cmocka_unit_test(hashing_a_table_changes_no_bit),
        cmocka_unit_test(a_list_ends_with_each_pair_once_and_the_rows_in_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
