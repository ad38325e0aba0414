/* The algebra kernels that work on matrices. */
#include "numeric/matrix.h"

#include "fenced.h"

static Matrix random_matrix(Bench *bench, size_t rows, size_t columns, bool precise) {
    size_t stride = columns + 3;
    NumbersOut numbers = random_numbers(bench, (rows - 1) * stride + columns, precise);
    return (Matrix){rows, columns, stride, numbers.high, numbers.low};
}

static void check_product(Bench *bench, const Matrix *a, const Matrix *b, bool precise_out,
                          CrossPlan plan) {
    Matrix out = random_matrix(bench, a->rows, b->rows, precise_out);
    size_t size = (out.rows - 1) * out.stride + out.columns;
    const Quadruple *before = quads_of(bench, matrix_row(&out, 0), size);
    matrix_add_cross_as(&out, a, b, plan);
    for (size_t at = 0; at < size; at++) {
        size_t i = at / out.stride;
        size_t j = at % out.stride;
        Quadruple sum = 0;
        for (size_t k = 0; j < out.columns && k < a->columns; k++)
            sum += quad(matrix_get(a, i, k)) * quad(matrix_get(b, j, k));
        if (j <= i || j >= out.columns || !(plan.flags & CROSS_LOWER))
            assert_near(quad(matrix_get(&out, i, j)),
                        before[at] + (plan.flags & CROSS_SUBTRACT ? -sum : sum), a->columns,
                        a->low);
    }
}

static void products_are_right_in_every_shape(void **state) {
    for (size_t index = 0; index < CASES; index++) {
        size_t length = lengths[index / 2];
        bool precise = index % 2;
        for (unsigned flags = 0; flags <= (CROSS_SUBTRACT | CROSS_LOWER); flags++) {
            Matrix a = random_matrix(*state, 1 + (index + 5 * flags) % 14, length, precise);
            Matrix b = random_matrix(*state, 1 + (index * 7 + flags) % 19, length, precise);
            check_product(*state, &a, &b, precise || (index + flags) % 3,
                          (CrossPlan){.flags = flags});
        }
    }
}

static void products_cross_strips_panels_and_runs(void **state) {
    const size_t shapes[][3] = {{205, 101, 9}, {83, 83, 515}};
    for (size_t i = 0; i < COUNT_OF(shapes); i++) {
        Matrix a = random_matrix(*state, shapes[i][0], shapes[i][2], false);
        Matrix b = random_matrix(*state, shapes[i][1], shapes[i][2], false);
        check_product(*state, &a, &b, true, (CrossPlan){.flags = CROSS_LOWER});
    }
}

static void neither_threads_nor_fetching_change_a_bit(void **state) {
    enum { SIZE = 200, LENGTH = 600 };
    Bench *bench = *state;
    Matrix a = random_matrix(bench, SIZE, LENGTH, false);
    Stretch unreadable = {fenced(bench, 0), 1000};
    Upcoming upcoming = {&unreadable, &unreadable + 1, 80};
    Team team = {.options = &(taut_options){.threads = 4}};
    const CrossPlan plans[] = {{0}, {.team = &team}, {.upcoming = &upcoming}};
    Matrix outs[COUNT_OF(plans)];
    for (size_t i = 0; i < COUNT_OF(plans); i++) {
        taut_error error;
        assert_int_equal(matrix_new(&bench->arena, SIZE, SIZE, true, &outs[i], &error), TAUT_OK);
        matrix_add_cross_as(&outs[i], &a, &a, plans[i]);
        assert_memory_equal(outs[i].high, outs[0].high, SIZE * outs[i].stride * sizeof(double));
        assert_memory_equal(outs[i].low, outs[0].low, SIZE * outs[i].stride * sizeof(double));
    }
    assert_ptr_equal(upcoming.next, upcoming.end);
}

static void transposing_moves_every_entry_and_no_more(void **state) {
    for (size_t rows = 1; rows < 20; rows++) {
        for (size_t columns = 1; columns < 19; columns++) {
            Matrix from = random_matrix(*state, rows, columns, false);
            Matrix to = random_matrix(*state, columns, rows, false);
            size_t size = (columns - 1) * to.stride + rows;
            const Quadruple *before = quads_of(*state, matrix_row(&to, 0), size);
            algebra()->transpose(from.high, from.stride, rows, columns, to.high, to.stride);
            for (size_t at = 0; at < size; at++)
                assert_true(to.high[at] ==
                            (at % to.stride < rows
                                 ? from.high[at % to.stride * from.stride + at / to.stride]
                                 : (double)before[at]));
        }
    }
}

static void scattered_rows_are_summed_by_cell(void **state) {
    enum { CELLS = 3, WIDTH = 2 * WIDEST_LANES, SIZE = CELLS * WIDTH };
    for (size_t index = 0; index < CASES; index++) {
        size_t count = lengths[index / 2];
        bool precise = index % 2;
        bool scaled = index % 4 < 2;
        NumbersOut table = random_numbers(*state, SIZE, true);
        NumbersOut rows = random_numbers(*state, count * WIDTH, precise);
        NumbersOut entries = random_numbers(*state, count, precise);
        int32_t *cells = fenced(*state, count * sizeof *cells);
        Quadruple *expected = quads_of(*state, table, SIZE);
        for (size_t i = 0; i < count; i++) {
            size_t cell = hash_number(2, i) % CELLS;
            cells[i] = (int32_t)cell;
            for (size_t j = 0; j < WIDTH; j++)
                expected[cell * WIDTH + j] +=
                    quad_at(rows, i * WIDTH + j) * (scaled ? quad_at(entries, i) : 1);
        }
        algebra()->scatter(&(Scatter){table, numbers_of(rows), WIDTH, WIDTH, count, cells,
                                      scaled ? numbers_of(entries) : (Numbers){0}});
        for (size_t at = 0; at < SIZE; at++)
            assert_near(quad_at(table, at), expected[at], count, precise || !scaled);
    }
}

static void picked_rows_are_multiplied_by_every_vector(void **state) {
    enum { ROWS = 11, VECTORS = 5 };
    static const uint32_t picks[] = {10, 3, 3, 0, 7, 1, 9};
    for (size_t c = 0; c < CASES; c++) {
        size_t length = lengths[c / 2];
        size_t count = 1 + c % COUNT_OF(picks);
        size_t vector_count = 1 + c % VECTORS;
        const double *rows = random_numbers(*state, ROWS * length, false).high;
        double *out = random_numbers(*state, vector_count * count, false).high;
        const double *vectors[VECTORS];
        for (size_t v = 0; v < vector_count; v++)
            vectors[v] = random_numbers(*state, length, false).high;
        kernels()->algebra->picked_dots(
            &(PickedDots){rows, length, picks, count, vectors, vector_count, length, out, count});
        for (size_t at = 0; at < vector_count * count; at++) {
            Quadruple sum = 0;
            for (size_t i = 0; i < length; i++)
                sum += (Quadruple)rows[picks[at % count] * length + i] * vectors[at / count][i];
            assert_true(fabs(out[at] - (double)sum) < 1e-13);
        }
    }
}

static void rough_products_keep_single_precision(void **state) {
    enum { ROWS = 4, LENGTH = 3 * ROUGH_RUN };
    static const uint32_t picks[] = {3, 0, 2};
    int16_t *rows = fenced(*state, sizeof(int16_t[ROWS][LENGTH]));
    float *vector = fenced(*state, sizeof(float[LENGTH]));
    double out[COUNT_OF(picks)];
    for (size_t i = 0; i < (size_t)ROWS * LENGTH; i++) {
        rows[i] = (int16_t)(draw(*state) * INT16_MAX);
        vector[i % LENGTH] = (float)draw(*state);
    }
    kernels()->algebra->rough_dots(&(RoughDots){rows, picks, COUNT_OF(picks), vector, LENGTH, out});
    for (size_t p = 0; p < COUNT_OF(picks); p++) {
        double sum = 0;
        for (size_t i = 0; i < LENGTH; i++)
            sum += rows[(size_t)picks[p] * LENGTH + i] * (double)vector[i];
        assert_true(fabs(out[p] - sum) < 0.5);
    }
}

int main(void) {
    Bench bench = {0};
    const struct CMUnitTest tests[] = {
        ON_THE_BENCH(products_are_right_in_every_shape),
        ON_THE_BENCH(products_cross_strips_panels_and_runs),
        ON_THE_BENCH(neither_threads_nor_fetching_change_a_bit),
        ON_THE_BENCH(transposing_moves_every_entry_and_no_more),
        ON_THE_BENCH(scattered_rows_are_summed_by_cell),
        ON_THE_BENCH(picked_rows_are_multiplied_by_every_vector),
        ON_THE_BENCH(rough_products_keep_single_precision),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
