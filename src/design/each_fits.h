/* A fit for each level of --each, and applying to every row the fit of its own level.
 *
 * The fits share one layout, whose centres are 0: each has centres of its own. A column that a
 * level cannot estimate is aliased for that level alone. */
#pragma once

#include "design/layout.h"

/* A level's sums grow with the square of the columns, and there may be a million levels. */
enum { MOST_EACH_COLUMNS = 500 };

typedef enum {
    LEVEL_ABSENT, /* from the fitted rows */
    LEVEL_FITTED,
    LEVEL_TOO_SMALL, /* it has fewer rows than coefficients, or too few to tune a penalty */
    LEVEL_UNSTABLE,  /* rounding error would decide its coefficients */
} LevelOutcome;

/* Sums are weighted, and in the target's scaled units. */
typedef struct {
    int64_t rows;
    int32_t rank; /* with a penalty, how many of the coefficients that bear it are not 0 */
    uint8_t outcome;
    bool precise;        /* as in LinearPredictor */
    bool has_dependency; /* as in Layout */
    bool own_reference;  /* its rows lack a factor's reference level, so the next one stands in */
    double mean, spread; /* of the target: its sum of squares about that mean */
    double lambda;       /* of a penalty */
    ErrorSums errors;    /* on its rows. Least squares knows only the weight and the squares. */
} LevelSummary;

/* The arrays go by the levels' codes. */
typedef struct {
    size_t count; /* later codes are absent */
    LevelSummary *summaries;
    double *centres;
    Dd *coefficients;
    bool *aliased;
    double *dependencies; /* NULL if no level has one */
    double *whiteners;    /* NULL unless they are fits of least squares */
    /* Under --impute, for a level without a fit: a coefficient for each uncentred column, and then
     * a constant. */
    Dd *average;

    /* The codes of the levels that are not absent: as their rows came, or in a model sorted. */
    int32_t *present;
    size_t present_count;
} EachFits;

/* One level's part of those arrays. */
typedef struct {
    LevelSummary *summary;
    double *centres;  /* as in Layout */
    Dd *coefficients; /* in the working basis about those centres; 0 for an aliased column */
    bool *aliased;
    double *dependency; /* as in Layout, but of the centred columns */
    double *whitener;   /* the triangle M for which M'M is the inverse of X'WX */
} LevelFit;

/* The entries in the first i rows of a lower triangle, which is packed row by row. */
static inline size_t triangle(size_t i) {
    return i * (i + 1) / 2;
}

static inline LevelFit level_fit(const EachFits *fits, const Layout *layout, int32_t code) {
    size_t at = (size_t)code;
    size_t columns = layout->count;
    return (LevelFit){
        .summary = &fits->summaries[at],
        .centres = &fits->centres[at * (layout->dense_count + 1)],
        .coefficients = &fits->coefficients[at * columns],
        .aliased = &fits->aliased[at * columns],
        .dependency = fits->dependencies ? &fits->dependencies[at * columns] : NULL,
        .whitener = fits->whiteners ? &fits->whiteners[at * triangle(columns)] : NULL,
    };
}

static inline LevelOutcome level_outcome(const EachFits *fits, int32_t code) {
    return (size_t)code < fits->count ? fits->summaries[code].outcome : LEVEL_ABSENT;
}

static inline bool each_can_take(const Layout *layout) {
    return size_max(layout->count, layout_most_entries(layout)) <= MOST_EACH_COLUMNS;
}

/* Room for `count` levels, all absent, without dependencies or whiteners. */
taut_status each_fits_new(Arena *arena, const Layout *layout, size_t count, EachFits **fits,
                          taut_error *error);

/* Sets `average` from the fitted levels, each by its count of rows. */
taut_status each_fits_average(Arena *arena, const Layout *layout, EachFits *fits,
                              taut_error *error);

/* As rows_weigh, without the rows of levels that have no fit. `fits` may be NULL. */
void each_weigh_fitted(const EachFits *fits, const Rows *rows, Subset subset,
                       double weights[BATCH_ROWS]);

typedef enum { EACH_RESIDUAL, EACH_PREDICTION, EACH_LEVERAGE } EachOutput;

/* Fills `out` for every row of the batch, in scaled units. It is NaN for a row whose level has no
 * fit, or whose level's rows leave its prediction open. Under --impute only the leverage of a row
 * without a fit is. */
void each_apply(const EachFits *fits, const Layout *layout, const Rows *rows, EachOutput output,
                double *out);

/* x' C x, with C the inverse of a level's X'WX. */
double level_leverage(const LevelFit *fit, size_t columns, const Entry *entries, size_t count);

/* They are large, so a copy shares them. A model's fits are made in its own arena. */
void each_fits_transfer(Wire *wire, const Layout *layout, EachFits **fits);
