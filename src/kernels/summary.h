/* Kernels that describe a column of numbers, passing over NaN, or a column of errors. */
#pragma once

#include <math.h>
#include <stddef.h>

/* Sums are of the numbers less an origin. With none, `least` is +inf and `greatest` -inf. */
typedef struct {
    double count, sum, squares;
    double least, greatest;
} Spread;

/* Of the rows that have both numbers, each less its origin. */
typedef struct {
    double count, x, y, xx, xy, yy;
} PairSums;

/* squared * e * e + absolute * |e| + plain * e, for an error e. */
typedef struct {
    double squared, absolute, plain;
} RowLoss;

static inline double row_loss(RowLoss loss, double error) {
    return (loss.squared * error + loss.plain) * error + loss.absolute * fabs(error);
}

/* An error no larger than this may be only the rounding of an exact prediction, in a fit that has
 * the target about `centre`. */
static inline double prediction_rounding(double target, double centre) {
    return 0x1p-48 * (fabs(target) + fabs(centre));
}

/* How many targets lie on each side of their predictions, by more than that. */
typedef struct {
    size_t above, below;
} Sides;

typedef struct {
    /* Where there are `weights`, it leaves out the rows whose weight is 0. The rest count alike. */
    Spread (*spread)(const double *values, double origin, const double *weights, size_t length);

    PairSums (*pair_sums)(const double *x, double x_origin, const double *y, double y_origin,
                          size_t length);

    /* out[i] = weights[i] * the loss of scale * errors[i]. `out` may be `errors`. */
    void (*losses)(RowLoss loss, const double *errors, double scale, const double *weights,
                   size_t length, double *out);

    /* Of the rows whose weights are not 0. */
    Sides (*sides)(const double *errors, const double *targets, double centre,
                   const double *weights, size_t length);
} SummaryKernels;
