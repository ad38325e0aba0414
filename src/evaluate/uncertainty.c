#include "evaluate/uncertainty.h"

#include "numeric/distributions.h"

void slices_add(const Matrix *slices, KeyRange range, const double *keys, const Matrix *series) {
    /* Halves cannot overflow. */
    double density = SLICE_COUNT / (range.last / 2 - range.first / 2);
    for (size_t i = 0; i < series->columns; i++) {
        double place = (keys[i] / 2 - range.first / 2) * density;
        size_t slice = place < SLICE_COUNT ? (size_t)place : SLICE_COUNT - 1;
        double *sums = matrix_row(slices, slice).high;
        for (size_t s = 0; s < series->rows; s++)
            sums[s] += series->high[s * series->stride + i];
    }
}

static double product(const Units *units, size_t a, size_t b) {
    return matrix_get(&units->products, size_max(a, b), size_min(a, b)).high;
}

/* Losses have long tails, so their variance is known less well than that of normal numbers, and is
 * least when the mean is too low. Sums over many rows slowly lose that fault. The allowance made
 * here was chosen by simulation. */
static double degrees_of(double units, double rows) {
    return units < 2 ? 0 : fmax((units - 1) / (1 + 3 * sqrt(units / rows)), 1);
}

Units units_of_rows(Matrix row_products) {
    double rows = matrix_get(&row_products, SERIES_ONES, SERIES_ONES).high;
    return (Units){row_products, rows, degrees_of(rows, rows)};
}

/* Blocks must be long to be independent, and many to give a variance: the square root serves both
 * (the method of batch means). Beyond 20, more blocks gain less than longer ones. */
static double blocks_wanted(double rows) {
    return fmin(ceil(sqrt(rows)), 20);
}

taut_status units_of_slices(Arena *arena, const Matrix *slices, bool ordered, Units *units,
                            taut_error *error) {
    Matrix sums; /* a row for each series, and a column for each unit */
    TRY(matrix_new(arena, slices->columns, slices->rows, false, &sums, error));
    TRY(matrix_new(arena, slices->columns, slices->columns, false, &units->products, error));
    double rows = 0;
    for (size_t slice = 0; slice < slices->rows; slice++)
        rows += matrix_get(slices, slice, SERIES_ONES).high;

    size_t count = 0;
    double rows_before = 0;
    double block = -1;
    for (size_t slice = 0; slice < slices->rows; slice++) {
        const double *part = matrix_row(slices, slice).high;
        if (part[SERIES_ONES] == 0)
            continue;
        double middle = floor((rows_before + part[SERIES_ONES] / 2) * blocks_wanted(rows) / rows);
        count += !ordered || middle > block;
        block = middle;
        rows_before += part[SERIES_ONES];
        matrix_set(&sums, SERIES_ONES, count - 1, dd(1));
        for (size_t s = SERIES_WEIGHT; s < sums.rows; s++)
            matrix_row(&sums, s).high[count - 1] += part[s];
    }
    matrix_add_cross(&units->products, &sums, &sums, CROSS_LOWER);
    units->count = (double)count;
    units->degrees = degrees_of(units->count, rows);
    return TAUT_OK;
}

double units_mean(const Units *units, size_t series) {
    return product(units, series, SERIES_ONES) / product(units, SERIES_WEIGHT, SERIES_ONES);
}

Estimate units_estimate(const Units *units, Share first, Share second) {
    double value = first.factor * units_mean(units, first.series) +
                   second.factor * units_mean(units, second.series);
    const Share terms[] = {first, second, {SERIES_WEIGHT, -value}};
    double squares = 0;
    for (size_t i = 0; i < COUNT_OF(terms); i++)
        for (size_t j = 0; j < COUNT_OF(terms); j++)
            squares += terms[i].factor * product(units, terms[i].series, terms[j].series) *
                       terms[j].factor;
    double variance = (squares < 0 ? 0 : squares) * units->count / (units->count - 1);
    return (Estimate){value, sqrt(variance) / product(units, SERIES_WEIGHT, SERIES_ONES),
                      units->degrees};
}

/* A series' part in the logarithm of its mean. */
static Share relative(const Units *units, size_t series, double sign) {
    double mean = units_mean(units, series);
    return (Share){series, mean > 0 ? sign / mean : 0};
}

Estimate units_log_ratio(const Units *units, size_t over, size_t under) {
    Estimate estimate = units_estimate(units, relative(units, over, 1), relative(units, under, -1));
    estimate.value = log(units_mean(units, over)) - log(units_mean(units, under));
    return estimate;
}

Estimate units_log_mean(const Units *units, size_t series) {
    return units_log_ratio(units, series, SERIES_WEIGHT);
}

static double margin(Estimate estimate, double probability) {
    return estimate.degrees > 0 ? t_quantile(probability, estimate.degrees) * estimate.std_error
                                : NAN;
}

double estimate_floor(Estimate estimate, double probability) {
    return estimate.value - margin(estimate, probability);
}

double estimate_ceiling(Estimate estimate, double probability) {
    return estimate.value + margin(estimate, probability);
}
