/* Each training set is the end of the whole one, in key order: with time, the latest rows. */
#include "evaluate/curve.h"

#include "evaluate/metrics.h"

static const double SHARES[] = {0.025, 0.05, 0.1, 0.2, 0.4, 0.6, 0.8};

enum { MOST_POINTS = COUNT_OF(SHARES) };

typedef struct {
    Fit fits[MOST_POINTS];
    size_t first, end; /* those in use, smallest first */
} Points;

static taut_status choose_rows(const Study *study, Points *points) {
    const Selection *keys = &study->split.keys;
    const Fit *whole = study->fits;
    double available = histogram_divide(keys->survey, whole->rows.to).below.weight;
    double ranks[MOST_POINTS];
    double starts[MOST_POINTS];
    size_t count = 0;
    for (size_t i = 0; i < MOST_POINTS; i++) {
        double rows = ceil(SHARES[i] * available);
        if (rows > (double)whole->squares.rank + 1)
            ranks[count++] = available - rows + 1;
    }
    if (count > 0)
        TRY(selection_find(keys, ranks, count, starts));
    for (size_t i = 0; i < count; i++)
        if (starts[i] > keys->least && (i == 0 || starts[i] < starts[i - 1]))
            points->fits[points->end++] =
                (Fit){.loss = whole->loss, .rows = {starts[i], whole->rows.to, false}};
    return TAUT_OK;
}

/* The whole training set has been fitted, so a failure means that a part of it is too small. */
static taut_status fit_points(Job *job, Points *points) {
    for (; points->first < points->end; points->first++) {
        FitGroup group = {.fits = points->fits + points->first,
                          .count = points->end - points->first,
                          .without_baselines = true};
        taut_status status = fit_together(job, &group);
        if (status != TAUT_BAD_DATA)
            return status;
    }
    return TAUT_OK;
}

/* Adds to `errors` what one role's source has of each point's rows. */
static taut_status measure_points(const Study *study, const Points *points, Role role,
                                  Errors (*errors)[ROLE_COUNT]) {
    Job *job = role == ROLE_TRAIN ? study->job : study->tester;
    Fold rows = study_fold(study, 0, role);
    Trial trials[MOST_POINTS];
    ErrorsRequest request = {trials, 0};
    for (const Fit *fit = points->fits + points->first; fit < points->fits + points->end; fit++)
        trials[request.count++] =
            (Trial){fit->plane,
                    fit->baseline,
                    {subset_is_empty(rows.train) ? NO_ROWS : fit->rows, rows.test}};
    ErrorsState state;
    TRY(errors_scan(&job->executor, job->design, &request, &state));
    for (size_t t = 0; t < request.count; t++)
        for (Role part = 0; part < ROLE_COUNT; part++)
            errors_merge(&errors[t][part], &state.trials[t][part]);
    return TAUT_OK;
}

taut_status curve_trace(const Study *study, taut_result *result) {
    Job *job = study->job;
    Points points = {0};
    TRY(choose_rows(study, &points));
    TRY(fit_points(job, &points));
    size_t count = points.end - points.first;
    Errors errors[MOST_POINTS][ROLE_COUNT] = {0};
    if (count > 0)
        TRY(measure_points(study, &points, ROLE_TRAIN, errors));
    if (count > 0 && study->tester != job)
        TRY(measure_points(study, &points, ROLE_TEST, errors));

    result->curve = NEW(job->arena, CurvePoint, count + 1);
    TRY(arena_check(job->arena, job->error));
    for (size_t i = 0; i < count; i++) {
        Scores scores = scores_of(job->design, study->fits, errors[i]);
        result->curve[i] = (CurvePoint){scores.train, scores.test};
    }
    result->curve[count] = (CurvePoint){result->scores.train, result->scores.test};
    result->curve_count = count + 1;
    return TAUT_OK;
}
