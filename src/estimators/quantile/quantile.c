/* A fit minimises the sum of w * check(y - x . b), where check(r) is q r for a positive r and
 * (q - 1) r otherwise (Koenker and Bassett, 1978, "Regression quantiles"). Its steps:
 *
 * 1. Least squares, in whose scan a pilot sample is drawn (pilot.h).
 * 2. Coordinates in which doubles are accurate enough (frame.h), and a first plane (start.h).
 * 3. The search (search.h), whose samples are solved in memory (solver.h).
 * 4. For the fit that is reported, standard errors (std_errors.h). */
#include "estimators/quantile/quantile.h"

#include "estimators/each/method.h"
#include "estimators/quantile/framing.h"
#include "estimators/quantile/search.h"
#include "estimators/quantile/start.h"
#include "estimators/quantile/std_errors.h"
#include "estimators/squares/fitting.h"
#include "scan/select.h"

/* R's type 1 is the least value with at least that share of the weight at or below it. The share is
 * shaved because 0.07 * 100 is a hair above 7 in binary. */
static double baseline_share(Loss loss) {
    return loss.quantile * (1 - 0x1p-50);
}

static taut_status find_baseline(Job *job, Loss loss, Fit *fit) {
    Arena scratch = {0};
    Selection selection = {.executor = &job->executor,
                           .view = fit->squares->view,
                           .arena = &scratch,
                           .selected = SELECT_TARGET,
                           .rows = fit->rows};
    taut_status status = selection_begin(&selection);
    double rank = baseline_share(loss) * selection.total;
    fit->predictor.baseline = dd(0);
    if (status == TAUT_OK)
        status = selection_find(&selection, &rank, 1, &fit->predictor.baseline.high);
    arena_free(&scratch);
    return status;
}

/* What a group's fits share while they are searched for. */
typedef struct {
    Job *job;
    const FitGroup *group;
    SquaresFitting squares;
    PilotRequest sampling;
    Pass pilot;       /* without a state if the table is too small to need one */
    Search *searches; /* one for each fit, then any neighbours of the last */
    size_t search_count;
    Bracket *baselines;
    Arena scratch;
} Fitting;

/* SamplingAim.variance, for a start whose slopes least squares has got right. The constants are
 * empirical: they make the first sample just large enough to end most searches. */
static double variance_of_squares(const Search *search) {
    return (double)search->rows * fmin((double)search->request.frame.shape.dimension, 12) / 240;
}

static taut_status start_search(Fitting *fitting, size_t index, bool thorough) {
    Job *job = fitting->job;
    const Fit *fit = &fitting->group->fits[index];
    Search *search = &fitting->searches[index];
    Arena *scratch = &fitting->scratch;
    *search = (Search){
        .request = {.quantile = fitting->group->loss.quantile},
        .view = fit->squares->view,
        .rows = fit->row_count,
        .asks_uniqueness = true,
        .baseline = &fitting->baselines[index],
    };
    SurveyRequest *request = &search->request;
    TRY(frame_build(job, fit->squares, thorough, &request->frame, &request->plane));

    Preview preview;
    arena_reset(scratch);
    TRY(pilot_preview(fitting->pilot.state, fitting->group->design, &request->frame,
                      request->plane.coefficients, &preview, scratch, job->error));
    Team team = job_team(job);
    bool kept = false;
    TRY(start_from_squares(request, &preview, &team, &kept, scratch, job->error));
    search_begin(search, &preview, kept ? variance_of_squares(search) : INFINITY);

    const double *weights = points_field(&preview.points, POINT_WEIGHT);
    Ranked *targets = NEW_RAW(scratch, Ranked, preview.points.count);
    TRY(arena_check(scratch, job->error));
    for (size_t i = 0; i < preview.points.count; i++)
        targets[i] = (Ranked){preview.targets[i], weights[i], i};
    *search->baseline = bracket_start(fit->rows, baseline_share(fitting->group->loss), targets,
                                      preview.points.count);
    bool has_neighbours = index + 1 == fitting->group->count && index + 1 < fitting->search_count;
    return has_neighbours ? neighbours_begin(job, search, &preview, search + 1, scratch) : TAUT_OK;
}

static taut_status finish_fit(Fitting *fitting, size_t index) {
    Job *job = fitting->job;
    Fit *fit = &fitting->group->fits[index];
    Search *search = &fitting->searches[index];
    /* More stand-ins are slow, but they bring out the few rows that tell two columns apart. */
    if (search->state != SEARCH_PROVED) {
        TRY(start_search(fitting, index, true));
        TRY(searches_run(job, fitting->searches, fitting->search_count));
    }
    if (search->state != SEARCH_PROVED)
        return FAIL(job->error, TAUT_BAD_DATA,
                    "rounding error kept the quantile fit from being proved exact\n"
                    "look for values or weights that are vastly larger than the rest, with "
                    "taut inspect");

    QuantileOptimum optimum = {search, .certificate = search->certificate,
                               .pilot = fitting->pilot.state};
    optimum.certificate.objective /= predictor_scale(&fit->predictor);
    fit->work = NEW_COPY(job->scratch, QuantileOptimum, &optimum, 1);
    /* It has centres of its own: a mean that an outlier has dragged away would cost it digits. */
    TRY(frame_to_linear(job, &search->request.frame, search->request.plane.exact,
                        &fit->predictor.linear));
    fit->predictor.baseline = dd(search->baseline->value);
    return isnan(search->baseline->value) ? find_baseline(job, fitting->group->loss, fit) : TAUT_OK;
}

static taut_status search_all(Fitting *fitting) {
    Job *job = fitting->job;
    size_t count = fitting->group->count;
    /* Only a group with baselines is reported, and then by its last fit. */
    bool nid =
        group_may_be_reported(fitting->group) &&
        settings_std_errors(&job->settings, fitting->group->loss) == &QUANTILE_STD_ERRORS[SE_NID];
    fitting->search_count = count + (nid ? NEIGHBOURS : 0);
    fitting->searches = NEW_RAW(job->scratch, Search, fitting->search_count);
    fitting->baselines = NEW_RAW(job->scratch, Bracket, count);
    if (!fitting->pilot.state)
        fitting->pilot.state = NEW(job->scratch, Pilot, 1);
    TRY(arena_check(job->scratch, job->error));
    for (size_t f = 0; f < count; f++)
        TRY(start_search(fitting, f, false));
    arena_free(&fitting->scratch);
    TRY(searches_run(job, fitting->searches, fitting->search_count));
    for (size_t f = 0; f < count; f++)
        TRY(finish_fit(fitting, f));
    QuantileOptimum *last = fitting->group->fits[count - 1].work;
    last->neighbours = nid ? fitting->searches + count : NULL;
    for (size_t f = 0; f + 1 < count; f++)
        last->tied_folds += !fitting->searches[f].certificate.unique;
    return TAUT_OK;
}

static taut_status plan(Job *job, FitGroup *group, Scan *scan) {
    Fitting *fitting = group->work = NEW(job->scratch, Fitting, 1);
    TRY(arena_check(job->scratch, job->error));
    *fitting = (Fitting){.job = job,
                         .group = group,
                         .pilot = {.kind = &quantile_pilot_pass, .request = &fitting->sampling}};
    if (!job->settings.given &&
        pilot_request(group->design, job->executor.source->row_estimate, &fitting->sampling))
        fitting->squares.companion = &fitting->pilot;
    return squares_plan(job, group, &fitting->squares, scan);
}

static taut_status fit_group(Job *job, FitGroup *group) {
    Fitting *fitting = group->work;
    TRY(squares_fit(job, group, &fitting->squares));
    if (job->settings.given) {
        for (size_t f = 0; f < group->count && !group->without_baselines; f++)
            TRY(find_baseline(job, group->loss, &group->fits[f]));
        return TAUT_OK;
    }
    taut_status status = search_all(fitting);
    arena_free(&fitting->scratch);
    return status;
}

/* The two differ only in their names and in how they are judged. */
#define METHOD                                                                                     \
    .std_errors = QUANTILE_STD_ERRORS, .reads_rows_again = true, .each = &LEVEL_QUANTILE,          \
    .plan = plan, .fit = fit_group, .infer = quantile_infer,                                       \
    .training_errors = quantile_training_errors

const Estimator LEAST_ABSOLUTE = {
    .name = "absolute",
    .title = "least absolute error",
    .centre = "median",
    .measure = &MEASURE_MAE,
    .quantile = 0.5,
    METHOD,
};

const Estimator QUANTILE = {
    .name = "quantile",
    .title = "quantile",
    .centre = "quantile",
    .measure = &MEASURE_CHECK,
    METHOD,
};
