#include "estimators/penalized/each_level.h"

#include "estimators/penalized/penalized.h"
#include "estimators/penalized/tuning.h"

static void summarise(const Segments *segments, const Tuned *tuned, LevelFit fit) {
    const TrainingSet *training = &tuned->training;
    const Layout *layout = &segments->layout;
    *fit.summary = (LevelSummary){
        .rows = segments->rows,
        .rank = (int32_t)tuned->nonzero,
        .outcome = LEVEL_FITTED,
        .precise = true,
        .mean = layout->centres[layout->dense_count] + training->means[layout->count],
        .spread = training->spreads[layout->count],
        .lambda = tuned->lambda,
        .errors = {.weight = training->weight, .squares = tuned->residual_sum},
    };
    for (size_t j = 0; j < layout->count; j++)
        fit.coefficients[j] = dd(tuned->coefficients[j]);
}

static taut_status solve_rows(LevelProblem problem, RowList rows) {
    const LevelShape *shape = problem.shape;
    Segments segments = {.view = layout_view(&shape->layout, shape->design),
                         .layout = shape->layout};
    Tuned tuned;
    segments.layout.centres = problem.fit.centres;
    segments.layout.ranges = NULL;
    if (problem.loss.penalty.rule != LAMBDA_GIVEN)
        TRY(folds_of_rows(problem.arena, problem.job, shape->design, rows, &segments.folds,
                          problem.error));
    TRY(segments_in_layout(problem.arena, rows, &segments, problem.error));
    TRY(tune(problem.arena, &segments, problem.loss.penalty, &tuned, problem.error));
    *problem.fit.summary = (LevelSummary){
        .rows = segments.rows,
        .outcome = tuned.outcome == TUNED_TOO_FEW ? LEVEL_TOO_SMALL : LEVEL_UNSTABLE};
    if (tuned.outcome == TUNED_FIT)
        summarise(&segments, &tuned, problem.fit);
    return TAUT_OK;
}

/* A lasso so strong that there is nothing to solve. */
static const Loss ONLY_THE_MEAN = {&LASSO, NAN, {1, 1e300, LAMBDA_GIVEN}};

const LevelMethod LEVEL_PENALIZED = {.solve_rows = solve_rows, .pooled = &ONLY_THE_MEAN};
