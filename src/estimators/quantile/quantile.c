#include "estimators/quantile/quantile.h"

#include "estimators/quantile/framing.h"
#include "estimators/quantile/search.h"
#include "estimators/quantile/start.h"
#include "scan/select.h"

/* R's type 1 is the least value with at least that share of the weight at or below it. The share is
 * shaved because 0.07 * 100 is a hair above 7 in binary. */
static double baseline_share(const Fit *fit) {
    return fit->loss.quantile * (1 - 0x1p-50);
}

taut_status quantile_find_baseline(Job *job, Fit *fit) {
    Arena scratch = {0};
    Selection selection = {.executor = &job->executor,
                           .design = job->design,
                           .arena = &scratch,
                           .selected = SELECT_TARGET,
                           .rows = fit->rows};
    taut_status status = selection_begin(&selection);
    double rank = baseline_share(fit) * selection.total;
    fit->baseline = dd(0);
    if (status == TAUT_OK)
        status = selection_find(&selection, &rank, 1, &fit->baseline.high);
    arena_free(&scratch);
    return status;
}

/* What a group's fits share while they are searched for. */
typedef struct {
    Job *job;
    Pilot *pilot;
    Fit **fits;
    Search *searches;
    Bracket *baselines;
    size_t count;
    Arena scratch;
} Fitting;

static taut_status start_search(Fitting *fitting, size_t index, bool whiten) {
    Job *job = fitting->job;
    const Fit *fit = fitting->fits[index];
    Search *search = &fitting->searches[index];
    Arena *scratch = &fitting->scratch;
    *search = (Search){
        .request = {.quantile = fit->loss.quantile},
        .rows = fit->row_count,
        .asks_uniqueness = true,
        .baseline = &fitting->baselines[index],
    };
    SurveyRequest *request = &search->request;
    TRY(frame_build(job, fit, whiten, &request->frame, &request->plane));

    Preview preview;
    arena_reset(scratch);
    TRY(pilot_preview(fitting->pilot, job->design, &request->frame, request->plane.coefficients,
                      &preview, scratch, job->error));
    TRY(start_from_squares(request, &preview, scratch, job->error));
    search_begin(search, &preview, INFINITY);

    const double *weights = points_field(&preview.points, POINT_WEIGHT);
    Ranked *targets = NEW_RAW(scratch, Ranked, preview.points.count);
    TRY(arena_check(scratch, job->error));
    for (size_t i = 0; i < preview.points.count; i++)
        targets[i] = (Ranked){preview.targets[i], weights[i], i};
    *search->baseline =
        bracket_start(fit->rows, baseline_share(fit), targets, preview.points.count);
    return TAUT_OK;
}

static taut_status finish_fit(Fitting *fitting, size_t index) {
    Job *job = fitting->job;
    Fit *fit = fitting->fits[index];
    Search *search = &fitting->searches[index];
    /* Whitening is slow, but it brings out the few rows that tell two columns apart. */
    if (search->state != SEARCH_PROVED && !search->request.frame.whitener.high) {
        TRY(start_search(fitting, index, true));
        TRY(searches_run(job, search, 1));
    }
    if (search->state != SEARCH_PROVED)
        return FAIL(job->error, TAUT_BAD_DATA,
                    "rounding error kept the quantile fit from being proved exact\n"
                    "look for values or weights that are vastly larger than the rest, with "
                    "taut inspect");

    QuantileOptimum optimum = {search->request.frame, search->request.plane, fitting->pilot};
    fit->optimum = NEW_COPY(job->arena, QuantileOptimum, &optimum, 1);
    fit->certificate = search->certificate;
    fit->certificate.objective /= design_target(job->design)->scale;
    TRY(frame_to_linear(job, &optimum.frame, optimum.plane.exact, &fit->linear));
    fit->baseline = dd(search->baseline->value);
    return isnan(fit->baseline.high) ? quantile_find_baseline(job, fit) : TAUT_OK;
}

static taut_status fit_all(Fitting *fitting) {
    for (size_t f = 0; f < fitting->count; f++)
        TRY(start_search(fitting, f, false));
    arena_free(&fitting->scratch);
    TRY(searches_run(fitting->job, fitting->searches, fitting->count));
    for (size_t f = 0; f < fitting->count; f++)
        TRY(finish_fit(fitting, f));
    return TAUT_OK;
}

taut_status quantile_fit(Job *job, const FitGroup *group) {
    Fitting fitting = {
        .job = job,
        .pilot = group->pilot ? group->pilot : NEW(job->arena, Pilot, 1),
        .fits = NEW_RAW(job->arena, Fit *, group->count),
        .searches = NEW_RAW(job->arena, Search, group->count),
        .baselines = NEW_RAW(job->arena, Bracket, group->count),
    };
    TRY(arena_check(job->arena, job->error));
    for (Fit *fit = group->fits; fit < group->fits + group->count; fit++)
        if (fit->loss.kind != LOSS_SQUARED)
            fitting.fits[fitting.count++] = fit;
    taut_status status = fit_all(&fitting);
    arena_free(&fitting.scratch);
    return status;
}
