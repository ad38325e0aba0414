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
} Predictor;

static inline double predictor_scale(const Predictor *predictor) {
    return layout_target_scale(&predictor->linear.layout);
}

static inline bool predictor_has_intervals(const Predictor *predictor) {
    return predictor->inverse.count > 0 && predictor->df_residual > 0;
}

/* A prediction interval's half-width is this times sqrt(1 / weight + leverage), in scaled units. */
double predictor_reach(const Predictor *predictor, double level);

void predictor_transfer(Wire *wire, Predictor *predictor);
