/* An estimator fits a group from one view of the rows. If the fits have knots or fills of their
 * own, it gets them one at a time instead, though they still share their first scan. */
#include "model/job.h"
#include "model/learning.h"
#include "model/units.h"

static bool is_fitted_apart(const FitGroup *group) {
    return group->features_differ && group->count > 1;
}

/* `parts` has room for a group for each fit. */
static taut_status plan_apart(Job *job, const FitGroup *group, FitGroup *parts, Scan *scan) {
    for (size_t f = 0; f < group->count; f++) {
        parts[f] = *group;
        parts[f].fits += f;
        parts[f].learnt += f;
        parts[f].count = 1;
        parts[f].unreported = f + 1 < group->count;
        TRY(group_fitter(group)->plan(job, &parts[f], scan));
    }
    return TAUT_OK;
}

static const double *scales_of(const FitGroup *part) {
    return part->fits->predictor.linear.layout.scales;
}

/* Folds' errors are pooled in scaled units, so a fit that chose other scales is made again. */
static taut_status agree_on_scales(Job *job, FitGroup *part, const FitGroup *last) {
    const Design *design = part->design;
    if (view_equal((View){design, scales_of(part), NULL}, (View){design, scales_of(last), NULL}))
        return TAUT_OK;
    double *scales = NEW_RAW(job->scratch, double, design->value_count);
    TRY(arena_check(job->scratch, job->error));
    for (size_t v = 0; v < design->value_count; v++)
        scales[v] = value_scale(scales_of(last), v);
    part->scales = scales;
    Scan scan = {0};
    TRY(group_fitter(part)->plan(job, part, &scan));
    TRY(executor_run(&job->executor, &scan, job->scratch));
    return group_fitter(part)->fit(job, part);
}

static taut_status fit_apart(Job *job, FitGroup *group, FitGroup *parts) {
    FitGroup *last = &parts[group->count - 1];
    for (FitGroup *part = parts; part <= last; part++)
        TRY(group_fitter(part)->fit(job, part));
    for (FitGroup *part = parts; part < last; part++)
        TRY(agree_on_scales(job, part, last));
    group->tally = last->tally;
    group->work = last->work;
    return TAUT_OK;
}

/* The fits saw the same features, but each fills in new rows from what it has learnt itself. */
static taut_status fit_together(Job *job, FitGroup *group) {
    TRY(group_fitter(group)->fit(job, group));
    for (size_t f = 0; group->learnt && f < group->count; f++)
        group->fits[f].predictor.linear.layout.learnt = &group->learnt[f];
    return TAUT_OK;
}

taut_status fit_groups(Job *job, FitGroup *groups, size_t count, Scan *scan) {
    TRY(groups_learn(job, groups, count));
    FitGroup **parts = NEW(job->scratch, FitGroup *, count);
    for (size_t g = 0; parts && g < count; g++)
        if (is_fitted_apart(&groups[g]))
            parts[g] = NEW_RAW(job->scratch, FitGroup, groups[g].count);
    TRY(arena_check(job->scratch, job->error));
    for (size_t g = 0; g < count; g++)
        TRY(parts[g] ? plan_apart(job, &groups[g], parts[g], scan)
                     : group_fitter(&groups[g])->plan(job, &groups[g], scan));
    TRY(executor_run(&job->executor, scan, job->scratch));
    for (size_t g = 0; g < count; g++)
        TRY(parts[g] ? fit_apart(job, &groups[g], parts[g]) : fit_together(job, &groups[g]));
    return units_learn(job, groups, count);
}
