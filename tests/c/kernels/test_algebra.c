/* The algebra kernels against plain loops in quadruple precision. Every buffer ends at an
 * unreadable page, and the sizes leave every remainder. */
#include "base/hash.h"
#include "kernels/kernels.h"
#include "numeric/matrix.h"

#include "testing.h"

#include <sys/mman.h>
#include <unistd.h>

#ifdef __SIZEOF_FLOAT128__
typedef __float128 Quadruple;
#else
typedef long double Quadruple;
#endif

static const size_t lengths[] = {0, 1, 2, 3, 4, 5, 7, 8, 9, 15, 17, 31, 64, 67, 131, 512};

/* Each length is tried both ways: with low words and without, say. */
enum { CASES = 2 * COUNT_OF(lengths) };

/* The memory and the random numbers of one test. */
typedef struct {
    Arena arena;
    uint64_t draws;
} Bench;

typedef struct {
    char *start;
    size_t bytes;
} Mapping;

static void unmap(void *mapping) {
    munmap(((Mapping *)mapping)->start, ((Mapping *)mapping)->bytes);
}

static void *fenced(Bench *bench, size_t bytes) {
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    Mapping *mapping = NEW(&bench->arena, Mapping, 1);
    mapping->bytes = (bytes / page + 2) * page;
    mapping->start =
        mmap(NULL, mapping->bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_true(mapping->start != MAP_FAILED && arena_defer(&bench->arena, unmap, mapping));
    char *fence = mapping->start + mapping->bytes - page;
    assert_int_equal(mprotect(fence, page, PROT_NONE), 0);
    return fence - bytes;
}

static double draw(Bench *bench) {
    return 2 * hash_to_unit(hash_number(1, bench->draws++)) - 1;
}

static NumbersOut random_numbers(Bench *bench, size_t count, bool precise) {
    NumbersOut numbers = {fenced(bench, count * sizeof(double)),
                          precise ? fenced(bench, count * sizeof(double)) : NULL};
    for (size_t i = 0; i < count; i++) {
        numbers.high[i] = draw(bench);
        if (precise)
            numbers.low[i] = numbers.high[i] * draw(bench) * 0x1p-54;
    }
    return numbers;
}

static Quadruple quad(Dd value) {
    return (Quadruple)value.high + value.low;
}

static Quadruple quad_at(NumbersOut numbers, size_t i) {
    return quad(numbers_at(numbers_of(numbers), i));
}

static Quadruple *quads_of(Bench *bench, NumbersOut numbers, size_t count) {
    Quadruple *quads = NEW(&bench->arena, Quadruple, count);
    for (size_t i = 0; i < count; i++)
        quads[i] = quad_at(numbers, i);
    return quads;
}

/* As near as a sum of `terms` numbers of about 1 should be. */
static void assert_near(Quadruple got, Quadruple expected, size_t terms, bool precise) {
    double error = fabs((double)(got - expected)) / fmax(1, fabs((double)expected));
    if (!(error <= (double)(terms + 1) * (precise ? 0x1p-100 : 0x1p-51)))
        fail_msg("%.17g is off by %g", (double)got, error);
}

static const AlgebraKernels *algebra(void) {
    return kernels()->algebra;
}

/* ---- Products of matrices ------------------------------------------------------------------- */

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

/* ---- Columns -------------------------------------------------------------------------------- */

static void columns_are_combined_about_their_centres(void **state) {
    for (size_t index = 0; index < CASES; index++) {
        size_t length = lengths[index / 2];
        bool precise = index % 2;
        NumbersOut out = random_numbers(*state, length, precise);
        Quadruple *expected = quads_of(*state, out, length);
        Summand summands[3];
        for (size_t j = 0; j < COUNT_OF(summands); j++) {
            NumbersOut column = random_numbers(*state, length, precise && j != 1);
            Dd factor = numbers_at(numbers_of(random_numbers(*state, 1, precise)), 0);
            summands[j] = (Summand){numbers_of(column), j ? draw(*state) : 0, factor};
            for (size_t i = 0; i < length; i++)
                expected[i] += (quad_at(column, i) - summands[j].centre) * quad(factor);
        }
        algebra()->combine(summands, COUNT_OF(summands), length, out);
        for (size_t i = 0; i < length; i++)
            assert_near(quad_at(out, i), expected[i], COUNT_OF(summands), precise);
    }
}

static void arithmetic_and_shifts_work_in_place(void **state) {
    for (size_t index = 0; index < CASES; index++) {
        size_t length = lengths[index / 2];
        bool precise = index % 2;
        NumbersOut a = random_numbers(*state, length, precise);
        NumbersOut b = random_numbers(*state, length, precise);
        for (Arithmetic operation = ADD; operation <= DIVIDE; operation++) {
            const Quadruple *left = quads_of(*state, a, length);
            algebra()->arithmetic(operation, numbers_of(a), numbers_of(b), length, a);
            for (size_t i = 0; i < length; i++) {
                Quadruple right = quad_at(b, i);
                const Quadruple answers[] = {left[i] + right, left[i] - right, left[i] * right,
                                             left[i] / right};
                assert_near(quad_at(a, i), answers[operation], 1, precise);
            }
        }
        const Quadruple *before = quads_of(*state, b, length);
        algebra()->shift(numbers_of(b), 0.1, length, b);
        for (size_t i = 0; i < length; i++)
            assert_near(quad_at(b, i), before[i] - 0.1, 1, precise);
    }
}

static void one_odd_cell_is_found_wherever_it_is(void **state) {
    for (size_t index = 0; index < CASES; index++) {
        size_t length = lengths[index / 2];
        bool precise = index % 2;
        NumbersOut column = {fenced(*state, length * sizeof(double)),
                             precise ? fenced(*state, length * sizeof(double)) : NULL};
        uint16_t *places = fenced(*state, length * sizeof *places);
        for (size_t odd = 0; odd < length; odd++) {
            const double cells[] = {NAN, -INFINITY, -2.5, -3, 0x1p70, 0};
            for (size_t i = 0; i < COUNT_OF(cells); i++) {
                column.high[odd] = cells[i];
                assert_int_equal(algebra()->all_finite(column.high, length), i >= 2);
                assert_int_equal(algebra()->list_not_finite(column.high, length, places), i < 2);
                assert_true(i >= 2 || places[0] == odd);
                Magnitude magnitude = {0};
                algebra()->widen_magnitude(numbers_of(column), length, &magnitude);
                assert_true(i < 2 || (magnitude.largest == fabs(cells[i]) &&
                                      magnitude.inexact == (i == 2 || i == 4)));
            }
        }
    }
}

static void integers_become_the_nearest_doubles(void **state) {
    for (size_t index = 0; index < CASES; index++) {
        size_t length = lengths[index / 2];
        char *cells = fenced(*state, length * sizeof(int64_t) + index % 2); /* odd: unaligned */
        double *out = fenced(*state, length * sizeof *out);
        for (size_t i = 0; i < length; i++) {
            int64_t integer = (i % 3 ? INT64_MAX : INT64_MIN) / ((int64_t)1 << i % 63);
            memcpy(cells + i * sizeof integer, &integer, sizeof integer);
        }
        algebra()->convert_integers(cells, length, out);
        for (size_t i = 0; i < length; i++) {
            double power = ldexp(1, 63 - (int)(i % 63));
            assert_true(out[i] == (i % 3 ? power - 1 : -power));
        }
    }
}

static void rows_are_selected_and_weighed_by_their_keys(void **state) {
    for (size_t index = 0; index < CASES; index++) {
        size_t length = lengths[index / 2];
        bool outside = index % 2;
        Interval interval = {0, 2, outside};
        double *keys = random_numbers(*state, length, false).high;
        for (size_t i = 0; i < length; i++)
            keys[i] = i % 11 == 5 ? NAN : round(3 * keys[i]);
        const double *weights = index % 4 < 2 ? random_numbers(*state, length, false).high : NULL;
        double *weighed = fenced(*state, length * sizeof *weighed);
        uint16_t *selected = fenced(*state, length * sizeof *selected);
        algebra()->weigh(keys, interval, weights, length, weighed);
        size_t count = algebra()->select(keys, interval, length, selected);

        size_t expected = 0;
        for (size_t i = 0; i < length; i++) {
            bool chosen = !isnan(keys[i]) && (keys[i] == 0 || keys[i] == 1) != outside;
            assert_true(weighed[i] == (chosen ? (weights ? weights[i] : 1) : 0));
            assert_true(!chosen || selected[expected++] == i);
        }
        assert_int_equal(count, expected);
    }
}

/* From all the rows to a few, and with gaps that are wider than two vectors. */
static void gathered_rows_keep_their_order(void **state) {
    for (size_t index = 0; index < 8 * COUNT_OF(lengths); index++) {
        size_t length = lengths[index / 8];
        const double *column = random_numbers(*state, length, false).high;
        uint16_t *rows = fenced(*state, length * sizeof *rows);
        size_t count = 0;
        for (size_t i = 0; i < length; i++)
            if (draw(*state) < 1 - 0.25 * (double)(index % 8) && (index % 3 || i % 100 < 85))
                rows[count++] = (uint16_t)i;
        rows = memmove(rows + length - count, rows, count * sizeof *rows);
        double *gathered = fenced(*state, count * sizeof *gathered);
        algebra()->gather(column, rows, count, 3, gathered);
        for (size_t i = 0; i < count; i++)
            assert_true(gathered[i] == column[rows[i]] - 3);
    }
}

static void rows_are_hashed_as_they_are_one_by_one(void **state) {
    for (const size_t *length = lengths; length < lengths + COUNT_OF(lengths); length++) {
        const int64_t first = (INT64_C(1) << 32) - 9;
        double *keys = fenced(*state, *length * sizeof *keys);
        algebra()->hash_rows(*length, first, *length, keys);
        for (size_t i = 0; i < *length; i++)
            assert_true(keys[i] == hash_to_unit(hash_number(*length, (uint64_t)first + i)));
    }
}

static void errors_without_weight_count_for_nothing(void **state) {
    for (const size_t *length = lengths; length < lengths + COUNT_OF(lengths); length++) {
        double *errors = random_numbers(*state, *length, false).high;
        double *weights = random_numbers(*state, *length, false).high;
        Quadruple expected[4] = {0};
        for (size_t i = 0; i < *length; i++) {
            weights[i] = fmax(weights[i], 0);
            Quadruple error = (Quadruple)errors[i] - 0.25;
            const Quadruple terms[] = {1, error, error * error, error < 0 ? -error : error};
            for (size_t j = 0; j < COUNT_OF(terms); j++)
                expected[j] += weights[i] * terms[j];
            errors[i] = weights[i] > 0 ? errors[i] : NAN;
        }
        ErrorSums sums = algebra()->error_sums(errors, 0.25, weights, *length);
        const double got[] = {sums.weight, sums.sum, sums.squares, sums.absolute};
        for (size_t j = 0; j < COUNT_OF(got); j++)
            assert_near(got[j], expected[j], *length, false);
    }
}

static void check_range(Bench *bench, size_t length, size_t odd_place, bool shifting) {
    double *column = random_numbers(bench, length, false).high;
    double *out = shifting ? random_numbers(bench, length, false).high : NULL;
    if (odd_place < length) {
        column[(odd_place + 1) % length] = NAN;
        column[odd_place] = odd_place % 2 ? 3 : -INFINITY;
    }
    ValueRange range = odd_place % 3 ? NO_RANGE : (ValueRange){-0.9, 2};
    ValueRange expected = range;
    algebra()->widen_range(column, length, &range, 0.25, out);
    for (size_t i = 0; i < length; i++) {
        expected =
            (ValueRange){fmin(expected.least, column[i]), fmax(expected.greatest, column[i])};
        assert_true(!out || out[i] == column[i] - 0.25 || (isnan(out[i]) && isnan(column[i])));
    }
    assert_true(range.least == expected.least && range.greatest == expected.greatest);
}

static void a_range_takes_in_every_number_and_no_nan(void **bench) {
    for (size_t c = 0; c < CASES; c++)
        for (size_t place = 0; place <= lengths[c / 2]; place += 1 + place / 40)
            check_range(*bench, lengths[c / 2], place, c % 2);
}

static int empty_bench(void **state) {
    arena_free(&((Bench *)*state)->arena);
    return 0;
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

static void picked_entries_are_shifted_and_widen_the_range(void **state) {
    enum { ENTRIES = 600 };
    const double *column = random_numbers(*state, ENTRIES, false).high;
    for (const size_t *count = lengths; count < lengths + COUNT_OF(lengths); count++) {
        uint16_t *picks = fenced(*state, *count * sizeof *picks);
        double *out = random_numbers(*state, *count, false).high;
        ValueRange range = {0.25, 0.5};
        ValueRange expected = range;
        for (size_t i = 0; i < *count; i++)
            picks[i] = (uint16_t)((i * 37 + *count) % ENTRIES);
        kernels()->algebra->pick_and_widen(column, picks, *count, &range, 3, out);
        for (size_t i = 0; i < *count; i++) {
            assert_close(out[i], column[picks[i]] - 3, 0);
            expected.least = fmin(expected.least, column[picks[i]]);
            expected.greatest = fmax(expected.greatest, column[picks[i]]);
        }
        assert_memory_equal(&range, &expected, sizeof range);
    }
}

#define ON_THE_BENCH(test) cmocka_unit_test_prestate_setup_teardown(test, NULL, empty_bench, &bench)

int main(void) {
    Bench bench = {0};
    const struct CMUnitTest tests[] = {
        ON_THE_BENCH(products_are_right_in_every_shape),
        ON_THE_BENCH(products_cross_strips_panels_and_runs),
        ON_THE_BENCH(neither_threads_nor_fetching_change_a_bit),
        ON_THE_BENCH(transposing_moves_every_entry_and_no_more),
        ON_THE_BENCH(scattered_rows_are_summed_by_cell),
        ON_THE_BENCH(columns_are_combined_about_their_centres),
        ON_THE_BENCH(arithmetic_and_shifts_work_in_place),
        ON_THE_BENCH(a_range_takes_in_every_number_and_no_nan),
        ON_THE_BENCH(picked_rows_are_multiplied_by_every_vector),
        ON_THE_BENCH(rough_products_keep_single_precision),
        ON_THE_BENCH(picked_entries_are_shifted_and_widen_the_range),
        ON_THE_BENCH(one_odd_cell_is_found_wherever_it_is),
        ON_THE_BENCH(integers_become_the_nearest_doubles),
        ON_THE_BENCH(rows_are_selected_and_weighed_by_their_keys),
        ON_THE_BENCH(gathered_rows_keep_their_order),
        ON_THE_BENCH(rows_are_hashed_as_they_are_one_by_one),
        ON_THE_BENCH(errors_without_weight_count_for_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
