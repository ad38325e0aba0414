/* Fitting a formula to a subset of the rows.
 *
 * Every fit starts as least squares, which finds the levels, the aliased columns and a basis in
 * which the problem is well scaled. Other losses, solvers and standard errors build on that. */
#pragma once

#include "design/linear.h"
#include "estimators/squares/least_squares.h"
#include "model/job.h"
#include "numeric/gram.h"

typedef struct {
    /* What to fit */
    size_t formula;
    Subset rows;
    Loss loss;

    /* The rows that were fitted */
    const Gram *gram; /* about the centres of least squares; NULL in a loaded model */
    int64_t row_count;
    int64_t df_residual;

    /* The least-squares solution, whatever the loss */
    LeastSquares squares;

    /* The answer */
    LinearPredictor linear;
    Dd baseline; /* the target's mean or quantile, scaled but not centred */
    bool given;  /* the coefficients are the user's own */
    taut_certificate certificate;
    struct QuantileOptimum *optimum; /* where a quantile fit ended, for warm refits */
    double *descent_losses;          /* gradient descent's mean squared error at each step */
    size_t descent_steps;

    /* Inference. In the working basis's units, once multiplied by `variance`: */
    StdErrorKind std_errors;
    double *variances; /* of each coefficient as users see it; NULL if there are none */
    Matrix covariance; /* of the working coefficients; a model with a factor may lack it */
    double variance;
    double test_degrees; /* of the t distribution */
} Fit;

/* Fits of one design, made together because they share the pass that gathers their sums. */
typedef struct {
    Fit *fits;
    size_t count;
    Pass *riders; /* other passes to share that scan */
    size_t rider_count;
    bool without_baselines; /* a quantile's costs passes */

    /* The outcome */
    Tally tally;
    struct Pilot *pilot; /* a sample for quantile fits to start from, if they need one */
} FitGroup;

/* Fills in each fit's rows and answer, given what to fit. */
taut_status fit_together(Job *job, FitGroup *group);

static inline bool fit_has_intervals(const Fit *fit) {
    return fit->loss.kind == LOSS_SQUARED && !fit->given && fit->df_residual > 0;
}

/* A prediction interval's half-width is this times sqrt(1 / weight + leverage), in scaled units. */
double fit_interval_reach(const Fit *fit, double level);

/* Adds standard errors of the kind that the settings ask for, and the notes on aliased and
 * collinear columns. Only the fit that will be reported needs this. */
taut_status fit_infer(Job *job, Fit *fit);
