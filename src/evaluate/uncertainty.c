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

static double product(const Draws *draws, size_t a, size_t b) {
    return matrix_get(&draws->products, size_max(a, b), size_min(a, b)).high;
}

/* Losses have long tails, so their variance is known less well than that of normal numbers, and is
 * least when the mean is too low. Sums over many rows slowly lose that fault. The allowance made
 * here was chosen by simulation. */
static double degrees_of(double draws, double rows) {
    return draws < 2 ? 0 : fmax((draws - 1) / (1 + 3 * sqrt(draws / rows)), 1);
}

Draws draws_of_rows(Matrix row_products) {
    double rows = matrix_get(&row_products, SERIES_ONES, SERIES_ONES).high;
    return (Draws){row_products, rows, degrees_of(rows, rows)};
}

/* Blocks must be long to be independent, and many to give a variance: the square root serves both
 * (the method of batch means). Beyond 20, more blocks gain less than longer ones. */
static double blocks_wanted(double rows) {
    return fmin(ceil(sqrt(rows)), 20);
}

taut_status draws_of_slices(Arena *arena, const Matrix *slices, bool ordered, Draws *draws,
                            taut_error *error) {
    Matrix sums; /* a row for each series, and a column for each draw */
    TRY(matrix_new(arena, slices->columns, slices->rows, false, &sums, error));
    TRY(matrix_new(arena, slices->columns, slices->columns, false, &draws->products, error));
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
    matrix_add_cross(&draws->products, &sums, &sums, CROSS_LOWER);
    draws->count = (double)count;
    draws->degrees = degrees_of(draws->count, rows);
    return TAUT_OK;
}

double draws_total(const Draws *draws, size_t series) {
    return product(draws, series, SERIES_ONES);
}

double draws_mean(const Draws *draws, size_t series) {
    return draws_total(draws, series) / draws_total(draws, SERIES_WEIGHT);
}

Estimate draws_estimate(const Draws *draws, Share first, Share second) {
    double value = first.factor * draws_mean(draws, first.series) +
                   second.factor * draws_mean(draws, second.series);
    const Share terms[] = {first, second, {SERIES_WEIGHT, -value}};
    double squares = 0;
    for (size_t i = 0; i < COUNT_OF(terms); i++)
        for (size_t j = 0; j < COUNT_OF(terms); j++)
            squares += terms[i].factor * product(draws, terms[i].series, terms[j].series) *
                       terms[j].factor;
    double variance = (squares < 0 ? 0 : squares) * draws->count / (draws->count - 1);
    return (Estimate){value, sqrt(variance) / draws_total(draws, SERIES_WEIGHT), draws->degrees};
}

/* A series' part in the logarithm of its mean. */
static Share relative(const Draws *draws, size_t series, double sign) {
    double mean = draws_mean(draws, series);
    return (Share){series, mean > 0 ? sign / mean : 0};
}

Estimate draws_log_ratio(const Draws *draws, size_t over, size_t under) {
    Estimate estimate = draws_estimate(draws, relative(draws, over, 1), relative(draws, under, -1));
    estimate.value = log(draws_mean(draws, over)) - log(draws_mean(draws, under));
    return estimate;
}

Estimate draws_log_mean(const Draws *draws, size_t series) {
    return draws_log_ratio(draws, series, SERIES_WEIGHT);
}

/* A sample of errors with heavy tails usually lacks the rarest, so its mean square and its standard
 * error are too low together. Its kurtosis still tells, being above a bell curve's 3. The constants
 * were chosen by simulation. */
double draws_tail_allowance(const Draws *rows, size_t series) {
    double kurtosis = 1 + rows->count * pow(draws_log_mean(rows, series).std_error, 2);
    return 1 + 0.4 * fmin(fmax(kurtosis - 2.75, 0), 1);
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
