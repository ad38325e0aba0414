/* Subsets on two keys, against a plain loop over the rows. */
#include "csv/reading.h"
#include "model/job.h"
#include "scan/sums.h"

enum { ROWS = 5000, KEYS = 12, SUBSETS = 9, ROUNDS = 30 };

/* Small integers, so that their sums are exact. A NaN target makes a row unusable. */
typedef struct {
    double first[ROWS], second[ROWS], x[ROWS], y[ROWS];
} Table;

static const Table *generate(void) {
    static Table table;
    uint64_t seed = 0;
    for (size_t row = 0; row < ROWS; row++) {
        table.first[row] = (double)draw(&seed, KEYS);
        table.second[row] = (double)draw(&seed, KEYS);
        table.x[row] = (double)draw(&seed, 100);
        table.y[row] = row % 50 == 7 && row < ROWS / 2 ? NAN : (double)draw(&seed, 100);
    }
    return &table;
}

/* Sometimes empty, whole or open at one end. */
static Interval draw_interval(uint64_t *seed) {
    static const double ends[] = {-INFINITY, 0, 2, 2.5, 5, 9, KEYS - 1, INFINITY};
    double a = DRAW_FROM(seed, ends);
    double b = DRAW_FROM(seed, ends);
    return (Interval){fmin(a, b), fmax(a, b), draw(seed, 2)};
}

static bool is_within(Interval interval, double key) {
    return (interval.from <= key && key < interval.to) != interval.outside;
}

static bool belongs(const Table *table, size_t row, Subset subset) {
    return !isnan(table->y[row]) && is_within(subset.keys, table->first[row]) &&
           !is_within(subset.except, table->second[row]);
}

static void rows_are_selected_and_weighed_by_both_keys(void **state) {
    (void)state;
    const Table *table = generate();
    double keys[BATCH_ROWS];
    for (size_t row = 0; row < BATCH_ROWS; row++)
        keys[row] = isnan(table->y[row]) ? NAN : table->first[row];
    for (uint64_t seed = 0; seed < 5000;) {
        Rows rows = {
            .count = 1 + draw(&seed, BATCH_ROWS), .keys = keys, .second_keys = table->second};
        Subset subset = {.keys = draw_interval(&seed)};
        subset.except = draw_interval(&seed);
        RowIndex selected[BATCH_ROWS];
        double weights[BATCH_ROWS];
        size_t count = rows_select(&rows, subset, selected);
        rows_weigh(&rows, subset, weights);
        size_t expected = 0;
        for (size_t row = 0; row < rows.count; row++) {
            bool in = belongs(table, row, subset);
            assert_true(weights[row] == in && subset_has_row(subset, &rows, row) == in);
            assert_true(!in || (expected < count && selected[expected++] == row));
        }
        assert_int_equal(count, expected);
    }
}

static void check_sums(const Table *table, Subset subset, Gram *gram) {
    int64_t rows = 0;
    double products = 0;
    ValueRange range = NO_RANGE;
    for (size_t row = 0; row < ROWS; row++) {
        if (!belongs(table, row, subset))
            continue;
        rows++;
        products += table->x[row] * table->y[row];
        range = (ValueRange){fmin(range.least, table->x[row]), fmax(range.greatest, table->x[row])};
    }
    assert_int_equal(gram->rows, rows);
    if (rows == 0)
        return;
    assert_int_equal(gram_recentre(gram, (double[]){0, 0}, &(taut_error){0}), TAUT_OK);
    assert_close(gram_entry(gram, (GramColumn){-1, 1}, (GramColumn){-1, 2}).high, products, 1e-13);
    assert_memory_equal(&gram->values[0].range, &range, sizeof range);
}

static void check_one_pass(Job *job, const Design *design, const Table *table, uint64_t *seed) {
    Subset subsets[SUBSETS] = {0};
    size_t count = 1 + draw(seed, SUBSETS);
    for (size_t s = 0; s < count; s++) {
        subsets[s].keys = draw_interval(seed);
        if (draw(seed, 4))
            subsets[s].except = draw_interval(seed);
    }
    SumsRequest request;
    assert_ok(sums_request(job->scratch, subsets, count, &request, job->error), *job->error);
    request.expected_rows = ROWS;
    request.precise = draw(seed, 2);
    Pass pass = {&sums_pass, &request, .view.design = design};
    assert_ok(executor_run_pass(&job->executor, &pass, job->scratch), *job->error);
    for (size_t s = 0; s < count; s++) {
        Gram gram;
        assert_ok(sums_of_subset(job->scratch, &pass, subsets[s], &gram, job->error), *job->error);
        check_sums(table, subsets[s], &gram);
    }
}

static void one_pass_gives_the_sums_of_overlapping_subsets(void **state) {
    (void)state;
    const Table *table = generate();
    const taut_array columns[] = {{.name = "first", .data = table->first},
                                  {.name = "second", .data = table->second},
                                  {.name = "x", .data = table->x},
                                  {.name = "y", .data = table->y}};
    Arena arena = {0};
    taut_error error;
    taut_source *source = NULL;
    Job job = {.arena = &arena, .scratch = &arena, .error = &error};
    DesignSpec spec = {.formula = "y ~ x",
                       .key = {KEY_TIME, .column = "first"},
                       .second_key = {KEY_TIME, .column = "second"}};
    const Design *design = NULL;
    assert_ok(taut_source_from_arrays(columns, COUNT_OF(columns), ROWS, &source, &error), error);
    assert_ok(job_init(&job, source, NULL), error);
    assert_ok(job_build_design(&job, spec, NULL, &design), error);
    uint64_t seed = 0;
    for (int round = 0; round < ROUNDS; round++)
        check_one_pass(&job, design, table, &seed);
    arena_free(&arena);
    taut_source_free(source);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rows_are_selected_and_weighed_by_both_keys),
        cmocka_unit_test(one_pass_gives_the_sums_of_overlapping_subsets),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
