/* A method of fitting is a table of facts and functions. Everything else sees a method only through
 * this table, and through the predictors and models that it makes. */
#pragma once

#include "model/measure.h"
#include "model/predictor.h"
#include "scan/pass.h"

typedef struct Estimator Estimator;
typedef struct Job Job;

typedef enum { LAMBDA_GIVEN, LAMBDA_MIN, LAMBDA_ONE_SE } LambdaRule;

typedef struct {
    double alpha;
    double lambda; /* if it is given */
    LambdaRule rule;
} Penalty;

/* A method, and its settings. */
typedef struct {
    const Estimator *estimator;
    double quantile; /* that the fit estimates; NaN if it is none */
    Penalty penalty; /* zeroed if it has none */
} Loss;

enum { MOST_SUSPECTS = 5 };

/* The columns that matter most to a fit, the weightiest first, for the check on leaks. */
typedef struct {
    size_t count;
    size_t columns[MOST_SUSPECTS];
    /* Their sums of products about their means, and then the target's: the lower triangle. */
    Dd products[MOST_SUSPECTS + 1][MOST_SUSPECTS + 1];
} Suspects;

/* For the check on drift. */
typedef struct {
    const double *means;       /* of each dense value, scaled but not centred */
    int64_t *const *cell_rows; /* for each grouping: the rows in each of its first cells */
    const size_t *cell_counts; /* how many of those there are */
} FeatureSummary;

/* One fit of a design. It lives in the job's scratch memory. */
typedef struct {
    Subset rows; /* to fit; the rest is the outcome */

    Predictor predictor;
    int64_t row_count;
    double weight;       /* of those rows */
    size_t rank;         /* how many coefficients were estimated */
    const bool *aliased; /* for each column; NULL if the coefficients were given */
    /* For each aliased column, the combination of the others that it equals. Optional. */
    const SparseRow *dependencies;
    /* The sum of squares about its mean of each column, and then of the target. */
    const double *spreads;

    /* Least squares on the same rows, for the checks that read its sums. Optional. */
    const struct SquaresFit *squares;
    const Suspects *suspects; /* optional: what the check on leaks reads without those */
    FeatureSummary features;  /* optional */
    void *work;               /* the estimator's own */
} Fit;

/* Fits of one design under one loss, made together so that they share their scans. */
typedef struct {
    const Design *design;
    Loss loss;
    Fit *fits;
    size_t count;
    /* Either of these promises that no fit of the group will be passed to `infer`. */
    bool without_baselines; /* which may cost scans */
    bool unreported;
    const struct Selection *keys; /* of the job's split, if it has begun to select them */

    /* From groups_learn. fit_groups hands an estimator only fits that can share group_view. */
    const Learnt *learnt; /* for each fit; NULL unless the design learns */
    bool features_differ; /* from fit to fit, in the rows that they share */
    const double *scales; /* as in View, if they are not the estimator's to choose */

    Tally tally; /* the outcome */
    void *work;  /* the estimator's own */
} FitGroup;

typedef struct {
    const char *name;   /* for --se */
    const char *remark; /* for under the table of coefficients; optional */
    bool takes_column;  /* as in cluster:COLUMN */
    bool goes_by_time;  /* and may be given a count of lags, as in hac:7 */
    bool reads_rows;    /* again, after the fit */
    bool assumes_equal_spread;
} StdErrorKind;

extern const StdErrorKind NO_STD_ERRORS;

struct Estimator {
    const char *name;       /* for --loss */
    const char *penalty;    /* for --penalty; NULL if it has none */
    const char *title;      /* "least squares" */
    const char *centre;     /* what its baseline is: "mean" */
    const Measure *measure; /* that it is judged by */

    /* The options that it takes */
    double quantile;                /* NaN for none, or 0 if --quantile gives it */
    double alpha;                   /* of a penalty; NaN if --alpha gives it */
    const StdErrorKind *std_errors; /* the default first; it ends with a NULL name */
    bool takes_solver;
    bool has_leverages; /* and so prediction intervals, and --folds loo */
    /* If its predictions cannot have an interval even for the mean: why, and what to do instead. */
    const char *why_no_intervals, *instead_of_intervals;
    const struct LevelMethod *each; /* see estimators/each/method.h; NULL refuses --each */

    Coding coding;

    /* Figures that its models report and save, by their names in JSON. They end with NULL. */
    const char *const *statistics;
    bool reads_rows_again; /* so that the column store pays */

    /* Adds the group's first passes to a scan that others may share. */
    taut_status (*plan)(Job *job, FitGroup *group, Scan *scan);

    /* Once that scan has run, makes any more that it needs, and fills in the outcomes. */
    taut_status (*fit)(Job *job, FitGroup *group);

    /* For the fit that is to be reported: fills in the model's inference and statistics, and adds
     * notes. */
    taut_status (*infer)(Job *job, const Fit *fit, taut_model *model);

    /* The fit's errors on its own rows. False if they need a pass. */
    bool (*training_errors)(const Fit *fit, Loss loss, taut_metrics *metrics);
};

/* Every method, the default first, ending with NULL. src/estimators/estimators.c lists them. */
extern const Estimator *const ESTIMATORS[];

/* Likewise, those that add a penalty to the default's loss. */
extern const Estimator *const PENALIZED[];

/* Least squares for a formula with |. See loss_suit_design. */
extern const Estimator ABSORBED;

/* --each: it fits any of those level by level, and has only the functions. */
extern const Estimator EACH_LEVEL;

/* Whose functions make a group's fits. */
static inline const Estimator *group_fitter(const FitGroup *group) {
    return group->design->each.count > 0 ? &EACH_LEVEL : group->loss.estimator;
}

/* How an estimator's first passes must see the rows. */
static inline View group_view(const FitGroup *group) {
    return (View){group->design, group->scales, group->learnt};
}

static inline bool group_may_be_reported(const FitGroup *group) {
    return !group->without_baselines && !group->unreported;
}

/* Each is NULL if there is none of that name. */
const Estimator *estimator_named(Text name);
const StdErrorKind *std_errors_named(const Estimator *estimator, Text name);

/* What tells it from the other methods in a comparison. */
static inline const char *method_name(const Estimator *estimator) {
    return estimator->penalty ? estimator->penalty : estimator->name;
}

static inline RowLoss loss_of_rows(Loss loss) {
    return measure_row_loss(loss.estimator->measure, loss.quantile);
}

static inline bool loss_has_chosen_quantile(Loss loss) {
    return loss.estimator->quantile == 0;
}

/* Fits every group. Their first scan is `scan`, to which the caller may have added passes. A
 * group's design may be replaced: see groups_learn. */
taut_status fit_groups(Job *job, FitGroup *groups, size_t count, Scan *scan);
