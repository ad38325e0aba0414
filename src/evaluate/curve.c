/* Each training set is the end of the whole one, in key order: with time, the latest rows. */
#include "evaluate/curve.h"

static const double SHARES[MOST_POINTS] = {0.025, 0.05, 0.1, 0.2, 0.4, 0.6, 0.8};

static taut_status choose_rows(const Study *study, Curve *curve) {
    const Selection *keys = &study->split.keys;
    const Fit *whole = study->groups->fits;
    double available = histogram_divide(keys->overview, whole->rows.keys.to).below.weight;
    double ranks[MOST_POINTS];
    double starts[MOST_POINTS];
    size_t count = 0;
    for (size_t i = 0; i < MOST_POINTS; i++) {
        double rows = ceil(SHARES[i] * available);
        if (rows > (double)whole->rank + 1)
            ranks[count++] = available - rows + 1;
    }
    if (count > 0)
        TRY(selection_find(keys, ranks, count, starts));
    for (size_t i = 0; i < count; i++)
        if (starts[i] > keys->least && (i == 0 || starts[i] < starts[i - 1]))
            curve->fits[curve->end++] =
                (Fit){.rows = subset_between(starts[i], whole->rows.keys.to)};
    return TAUT_OK;
}

/* The whole training set has been fitted, so a failure means that a part of it is too small. */
static taut_status fit_points(const Study *study, Curve *curve) {
    for (; curve->first < curve->end; curve->first++) {
        FitGroup group = {.design = study->groups->design,
                          .loss = study->groups->loss,
                          .fits = curve->fits + curve->first,
                          .count = curve->end - curve->first,
                          .without_baselines = true,
                          .keys = study->groups->keys};
        taut_status status = fit_groups(study->job, &group, 1, &(Scan){0});
        if (status != TAUT_BAD_DATA)
            return status;
    }
    return TAUT_OK;
}

static void measure_in_scan_of(Role role, Curve *curve, Study *study) {
    Fold rows = study_fold(study, 0, role);
    ErrorsRequest *request = &curve->requests[role];
    request->trials = curve->trials[role];
    request->view_for_each = true;
    View *views = curve->views[role];
    for (const Fit *fit = curve->fits + curve->first; fit < curve->fits + curve->end; fit++) {
        views[request->count] = study_view(study, 0, fit, role);
        request->trials[request->count++] =
            (Trial){fit->predictor.linear,
                    fit->predictor.baseline,
                    {subset_is_empty(rows.train) ? NO_ROWS : fit->rows, rows.test}};
    }
    curve->passes[role] = (Pass){&errors_pass, request, views[0], .more_views = views + 1,
                                 .more_view_count = request->count - 1};
    scan_add(study_scan(study, role), &curve->passes[role]);
}

taut_status curve_plan(Curve *curve, Study *study) {
    *curve = (Curve){0};
    TRY(choose_rows(study, curve));
    TRY(fit_points(study, curve));
    if (curve->first == curve->end)
        return TAUT_OK;
    if (study_scores_apart(study))
        measure_in_scan_of(ROLE_TRAIN, curve, study);
    measure_in_scan_of(ROLE_TEST, curve, study);
    return TAUT_OK;
}

taut_status curve_report(const Curve *curve, const Study *study, taut_result *result) {
    const Job *job = study->job;
    size_t count = curve->end - curve->first;
    const Pass *tested = &curve->passes[ROLE_TEST];
    const Pass *trained = study_scores_apart(study) ? &curve->passes[ROLE_TRAIN] : tested;
    result->curve = NEW(job->arena, CurvePoint, count + 1);
    TRY(arena_check(job->arena, job->error));
    for (size_t i = 0; i < count; i++) {
        const Errors errors[] = {((const ErrorsState *)trained->state)->trials[i][ROLE_TRAIN],
                                 ((const ErrorsState *)tested->state)->trials[i][ROLE_TEST]};
        Scores scores =
            scores_of(study->groups->loss, &curve->fits[curve->first + i].predictor, errors);
        result->curve[i] = (CurvePoint){scores.train, scores.test};
    }
    result->curve[count] = (CurvePoint){result->scores.train, result->scores.test};
    result->curve_count = count + 1;
    return TAUT_OK;
}
