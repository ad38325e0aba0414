/* Histograms and selection, against sorting. */
#include "model/job.h"
#include "scan/select.h"
#include "testing.h"

#include <stdlib.h>

enum { ROWS = 200000, PROBES = 12, SHAPES = 6 };

static double draw(int shape, size_t row) {
    double unit = hash_to_unit(hash_number((uint64_t)shape, row));
    const double shapes[SHAPES] = {
        unit,
        floor(unit * 7) - 3,                                  /* few values */
        (double)row,                                          /* rising */
        ldexp(unit - 0.5, (int)(hash_mix(row) % 1200) - 600), /* every size, both signs */
        row % 1000 ? 1e9 + unit * 1e-3 : -1e200,              /* a tight cluster, and outliers */
        unit < 0.6 ? copysign(0, unit - 0.3) : unit,          /* mostly zeros of both signs */
    };
    return shapes[shape];
}

static int compare_bins(const void *a, const void *b) {
    double first = ((const Bin *)a)->least;
    double second = ((const Bin *)b)->least;
    return (first > second) - (first < second);
}

typedef struct {
    Arena arena;
    size_t count;
    double *values, *weights;
    Bin *sorted; /* each `weight` is the running total */
} Sample;

static Sample sample_of(int shape, size_t count, bool weighted) {
    Sample sample = {.count = count};
    sample.values = NEW(&sample.arena, double, count);
    sample.weights = NEW(&sample.arena, double, count);
    sample.sorted = NEW(&sample.arena, Bin, count);
    for (size_t row = 0; row < count; row++) {
        double value = sample.values[row] = draw(shape, row);
        sample.weights[row] = weighted ? (double)(1 + hash_mix(row) % 8) / 4 : 1;
        sample.sorted[row] = (Bin){value, value, sample.weights[row]};
    }
    qsort(sample.sorted, count, sizeof(Bin), compare_bins);
    for (size_t row = 1; row < count; row++)
        sample.sorted[row].weight += sample.sorted[row - 1].weight;
    return sample;
}

static size_t probe(const Sample *sample, size_t index) {
    return (sample->count - 1) * index / (PROBES - 1);
}

static size_t count_below(const Sample *sample, double value) {
    size_t count = 0;
    while (count < sample->count && sample->sorted[count].least < value)
        count++;
    return count;
}

static double weight_below(const Sample *sample, double value) {
    size_t count = count_below(sample, value);
    return count ? sample->sorted[count - 1].weight : 0;
}

static void merged_histograms_locate_every_rank(void **state) {
    (void)state;
    for (int trial = 0; trial < 2 * SHAPES; trial++) {
        Sample sample = sample_of(trial % SHAPES, trial < SHAPES ? 90 : 20000, true);
        Histogram total = {.arena = &sample.arena, .most_kept = 100, .offset = trial % 2};
        for (size_t from = 0, length = 1; from < sample.count; from += length, length *= 3) {
            Histogram part = {.arena = &sample.arena, .most_kept = 100, .offset = total.offset};
            size_t left = sample.count - from;
            histogram_add(&part, sample.values + from, sample.weights + from,
                          length < left ? length : left);
            histogram_merge(&total, &part);
        }
        assert_int_equal(total.bins != NULL, sample.count > 100);
        for (size_t i = 0; i < PROBES; i++) {
            Bin wanted = sample.sorted[probe(&sample, i)];
            double rank = wanted.weight;
            Bin found = histogram_locate(&total, &rank);
            assert_true(found.least <= wanted.least && wanted.least <= found.greatest);
            assert_close(rank, wanted.weight - weight_below(&sample, found.least), 0);
        }
        arena_free(&sample.arena);
    }
}

static void check_neighbours(const Selection *selection, const Sample *sample, double value) {
    Neighbours near;
    size_t below = count_below(sample, value);
    assert_int_equal(selection_neighbours(selection, value, &near), TAUT_OK);
    assert_close(near.below, below ? sample->sorted[below - 1].least : -INFINITY, 0);
    assert_close(near.from, below < sample->count ? sample->sorted[below].least : INFINITY, 0);
}

static void check_selection(Sample *sample, Selected selected) {
    const taut_array columns[] = {{.name = "y", .data = sample->values},
                                  {.name = "w", .data = sample->weights}};
    const char *formula = "y ~ 1";
    taut_error error;
    taut_source *source = NULL;
    Notes notes = {.arena = &sample->arena};
    Job job = {&sample->arena, &sample->arena, .notes = &notes, .error = &error};
    const Design *design = NULL;
    assert_false(taut_source_from_arrays(columns, 2, sample->count, &source, &error));
    assert_false(job_init(&job, source, &(taut_options){.weights = "w"}));
    assert_false(job_build_design(
        &job, (DesignSpec){.formula = formula, .key = {KEY_TIME, .column = "y"}}, NULL, &design));
    Selection selection = {.executor = &job.executor,
                           .view.design = design,
                           .arena = job.arena,
                           .selected = selected,
                           .rows = EVERY_ROW};
    assert_false(selection_begin(&selection));
    assert_close(selection.total, sample->sorted[sample->count - 1].weight, 0);

    double ranks[PROBES];
    double values[PROBES];
    double below[PROBES];
    for (size_t i = 0; i < PROBES; i++)
        ranks[i] = sample->sorted[probe(sample, i)].weight;
    assert_false(selection_find_counted(&selection, ranks, PROBES, values, below));
    for (size_t i = 0; i < PROBES; i++) {
        assert_close(values[i], sample->sorted[probe(sample, i)].least, 0);
        assert_close(below[i], weight_below(sample, values[i]), 0);
        check_neighbours(&selection, sample, i % 2 ? nextafter(values[i], INFINITY) : values[i]);
    }
    taut_source_free(source);
}

static void selection_agrees_with_sorting(void **state) {
    (void)state;
    for (int trial = 0; trial < 4 * SHAPES; trial++) {
        bool weighted = trial / SHAPES % 2;
        Sample sample = sample_of(trial % SHAPES, trial < 2 * SHAPES ? 50 : ROWS, weighted);
        check_selection(&sample, weighted ? SELECT_TARGET : SELECT_KEYS);
        arena_free(&sample.arena);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(merged_histograms_locate_every_rank),
        cmocka_unit_test(selection_agrees_with_sorting),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
