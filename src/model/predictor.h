/* What a fit leaves behind, whatever its method: all that scoring, predicting and saving need. */
#pragma once

#include "design/linear.h"
#include "numeric/inverse.h"

typedef struct {
    LinearPredictor linear;
    Dd baseline; /* the best constant under the same loss, scaled but not centred */

    /* For leverages and prediction intervals. Empty if the method has none. */
    Inverse inverse;
    double residual_sum;
    int64_t df_residual;
    /* From predictor_prepare_intervals: predictor_reach, or with --each that of every level. */
    double *reaches;
    bool for_mean; /* the intervals leave out a new row's own error; not transferred */
} Predictor;

static inline double predictor_scale(const Predictor *predictor) {
    return layout_target_scale(&predictor->linear.layout);
}

static inline bool predictor_has_intervals(const Predictor *predictor) {
    const EachFits *each = predictor->linear.each;
    /* A model of no columns has an empty inverse, and still a spread. */
    bool has_inverse = predictor->linear.layout.count > 0 ? predictor->inverse.count > 0
                                                          : predictor->residual_sum > 0;
    return (each ? each->whiteners != NULL : has_inverse) && predictor->df_residual > 0;
}

/* A prediction interval's half-width is this times sqrt(1 / weight + leverage), in scaled units. */
double predictor_reach(const Predictor *predictor, double level);

/* Remembers quantiles of the t distribution, which levels of one size share. Set the first field
 * and leave the rest zeroed. */
typedef struct {
    double probability;
    int64_t degrees[256];
    double values[256];
} TQuantiles;

double t_quantile_of(TQuantiles *known, int64_t degrees);

/* For a predictor that has intervals. */
taut_status predictor_prepare_intervals(Arena *arena, Predictor *predictor, double level,
                                        taut_error *error);

/* What --impute's guesses add to the leverage in a row's interval, if it has a prediction. */
double predictor_guess_share(const Predictor *predictor, const Rows *rows, size_t row);

/* Once they are prepared: the half-width of each row's interval, in scaled units; NaN if it has
 * none. */
void predictor_half_widths(const Predictor *predictor, const Design *design, const Rows *rows,
                           double *out);

void predictor_transfer(Wire *wire, Predictor *predictor);
