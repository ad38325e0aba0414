/* --each: a fit for each level, by the method that the estimator names.
 *
 * A fit of all the rows together comes first. It finds what the levels share: the layout,
 * the scales and ranges, and the mean. Then each level is fitted from its own sums or rows. In the
 * usual case, one fit without factors, the same scan gathers both. */
#include "base/workspaces.h"
#include "estimators/each/gather.h"
#include "estimators/each/method.h"
#include "estimators/squares/fitting.h"
#include "model/each_model.h"

typedef struct {
    SquaresFitting pooled;
    FitGroup pooled_group; /* in its place, if the method names a loss for it */
    GatherRequest request;
    Pass gathering; /* without a kind if it does not go with the pooled sums */
} EachFitting;

static taut_status check_width(const Job *job, const Layout *layout) {
    if (each_can_take(layout))
        return TAUT_OK;
    return FAIL(job->error, TAUT_BAD_DATA,
                "with --each a formula may have up to %d coefficients, and this one has more\n"
                "use fewer terms, or factors with fewer levels",
                MOST_EACH_COLUMNS);
}

static taut_status plan(Job *job, FitGroup *group, Scan *scan) {
    const Estimator *estimator = group->loss.estimator;
    const LevelMethod *method = estimator->each;
    if (!method)
        return FAIL(job->error, TAUT_BAD_USAGE,
                    "--each cannot go with %s\nfit one level at a time with --where",
                    estimator->title);
    if (method->solve_rows)
        TRY(job_fetch_rows(job, &job->executor.source,
                           estimator->penalty ? "--each with a penalty"
                                              : "--each with the absolute or quantile loss"));
    EachFitting *fitting = group->work = NEW(job->scratch, EachFitting, 1);
    TRY(arena_check(job->scratch, job->error));
    if (method->pooled) {
        fitting->pooled_group = *group;
        fitting->pooled_group.loss = *method->pooled;
        return method->pooled->estimator->plan(job, &fitting->pooled_group, scan);
    }
    fitting->pooled.reported = true;
    if (group->count == 1 && group->design->block_count == 0 && method->solve_sums) {
        fitting->request.rows = group->fits->rows;
        TRY(layout_build(job->scratch, group_view(group), NULL, estimator->coding,
                         &fitting->request.layout, job->error));
        TRY(check_width(job, &fitting->request.layout));
        fitting->gathering = (Pass){.kind = &gather_pass, .request = &fitting->request};
        fitting->pooled.companion = &fitting->gathering;
    }
    return squares_plan(job, group, &fitting->pooled, scan);
}

/* ---- Solving on threads --------------------------------------------------------------------- */

/* The levels of one fit. */
typedef struct {
    Job *job;
    Loss loss;
    Fit *fit;
    LevelShape shape;
    EachFits *fits;
    Arena *home;    /* of the fits */
    Arena *scratch; /* ends with this fit */

    /* What there is to solve: sums, or else the rows of each level that is present */
    size_t count, levels_in_task;
    LevelSums *const *sums;
    const RowList *rows;
} Solving;

static taut_status solve_level(const Solving *solving, size_t index, Workspace *space) {
    const LevelMethod *method = solving->loss.estimator->each;
    int32_t code = solving->sums ? solving->sums[index]->code : solving->fits->present[index];
    LevelProblem problem = {
        .job = solving->job,
        .loss = solving->loss,
        .shape = &solving->shape,
        .sums = solving->sums ? solving->sums[index] : NULL,
        .fit = level_fit(solving->fits, &solving->shape.layout, code),
        .arena = &space->arena,
        .error = &space->error,
    };
    arena_reset(&space->arena);
    return solving->sums ? method->solve_sums(&problem)
                         : method->solve_rows(problem, solving->rows[code]);
}

static taut_status solve_task(const void *context, size_t task, Workspace *space) {
    const Solving *solving = context;
    size_t end = size_min((task + 1) * solving->levels_in_task, solving->count);
    for (size_t i = task * solving->levels_in_task; i < end; i++)
        TRY(solve_level(solving, i, space));
    return TAUT_OK;
}

/* `effort` is that of all the levels, in multiplications. */
static taut_status solve_levels(Solving *solving, double effort) {
    const double effort_of_task = 1 << 19;
    Job *job = solving->job;
    if (!solving->fits->dependencies &&
        (solving->shape.precise || solving->shape.layout.block_count))
        solving->fits->dependencies = arena_zeroed(solving->home, solving->fits->count,
                                                   solving->shape.layout.count * sizeof(double));
    Team team = job_team(job);
    TRY(arena_check(solving->home, job->error));
    solving->levels_in_task = 1 + (size_t)((double)solving->count / (1 + effort / effort_of_task));
    size_t tasks = (solving->count + solving->levels_in_task - 1) / solving->levels_in_task;
    return team_try(&team, (FallibleTasks){solve_task, solving, tasks, effort}, job->error);
}

static taut_status gather(const Solving *solving, GatherRequest request, const Gathered **state) {
    request.layout = solving->shape.layout;
    request.rows = solving->fit->rows;
    Pass pass = {&gather_pass, &request,
                 .view = layout_view(&request.layout, solving->shape.design)};
    TRY(executor_run_pass(&solving->job->executor, &pass, solving->scratch));
    *state = pass.state;
    return TAUT_OK;
}

/* ---- From sums ------------------------------------------------------------------------------ */

static taut_status solve_sums(Solving *solving, const Gathered *state) {
    double width = (double)shape_width(&solving->shape) + 8;
    solving->shape.precise = state->precise;
    solving->sums = state->levels;
    solving->count = state->count;
    return solve_levels(solving,
                        (double)state->count * width * width * width * (state->precise ? 20 : 2));
}

/* Gathers precise sums for the levels that doubles could not settle. */
static taut_status solve_again(Solving *solving) {
    const EachFits *fits = solving->fits;
    GatherRequest request = {.precise = true, .wanted_count = fits->count};
    request.wanted = NEW(solving->scratch, bool, fits->count);
    TRY(arena_check(solving->scratch, solving->job->error));
    bool any = false;
    for (size_t code = 0; code < fits->count; code++)
        any |= request.wanted[code] = fits->summaries[code].outcome == LEVEL_UNSTABLE;
    if (!any)
        return TAUT_OK;
    const Gathered *state = NULL;
    TRY(gather(solving, request, &state));
    return solve_sums(solving, state);
}

/* `state` is NULL unless the pooled fit's scan gathered it. */
static taut_status fit_from_sums(Solving *solving, const Gathered *state) {
    EachFits *fits = solving->fits;
    if (!state)
        TRY(gather(solving, (GatherRequest){.precise = solving->fit->squares->gram->shape->precise},
                   &state));
    fits->whiteners = arena_zeroed(solving->home, fits->count,
                                   triangle(solving->shape.layout.count) * sizeof(double));
    for (size_t i = 0; i < state->count; i++)
        fits->present[fits->present_count++] = state->levels[i]->code;
    TRY(solve_sums(solving, state));
    return state->precise ? TAUT_OK : solve_again(solving);
}

/* ---- From rows ------------------------------------------------------------------------------ */

/* A counting sort. `by_code` is zeroed, and `places` has room for all the rows. */
static void sort_rows(const KeptBatches *state, EachFits *fits, RowList *by_code,
                      RowPlace *places) {
    for (const KeptBatch *kept = state->first; kept; kept = kept->next)
        for (size_t row = 0; row < kept->rows.count; row++)
            if (by_code[kept->rows.each[row]].count++ == 0)
                fits->present[fits->present_count++] = kept->rows.each[row];
    for (size_t i = 0, start = 0; i < fits->present_count; i++) {
        RowList *level = &by_code[fits->present[i]];
        size_t count = level->count;
        *level = (RowList){places + start, 0};
        start += count;
    }
    for (const KeptBatch *kept = state->first; kept; kept = kept->next) {
        for (size_t row = 0; row < kept->rows.count; row++) {
            RowList *level = &by_code[kept->rows.each[row]];
            places[(size_t)(level->rows - places) + level->count++] = (RowPlace){&kept->rows, row};
        }
    }
}

static taut_status fit_from_rows(Solving *solving) {
    const double effort_of_row = 3000;
    const LevelMethod *method = solving->loss.estimator->each;
    Job *job = solving->job;
    LevelShape *shape = &solving->shape;
    shape->precise = true;
    Pass pass = {&keep_pass, &(KeepRequest){.rows = solving->fit->rows, .precise = true},
                 .view = layout_view(&shape->layout, shape->design)};
    TRY(executor_run_pass(&job->executor, &pass, solving->scratch));
    const KeptBatches *kept = pass.state;
    RowList *by_code = NEW(solving->scratch, RowList, solving->fits->count);
    RowList all = {NEW_RAW(solving->scratch, RowPlace, kept->count), kept->count};
    TRY(arena_check(solving->scratch, job->error));
    sort_rows(kept, solving->fits, by_code, all.rows);
    solving->rows = by_code;
    solving->count = solving->fits->present_count;
    TRY(solve_levels(solving, effort_of_row * (double)all.count));
    LevelProblem pooled = {job, solving->loss, shape, .arena = solving->scratch,
                           .error = job->error};
    return method->baseline ? method->baseline(&pooled, all, &solving->fit->predictor.baseline)
                            : TAUT_OK;
}

/* ---- The outcome ---------------------------------------------------------------------------- */

/* Nothing of the pooled coefficients must be left for anyone to take as the answer. */
static taut_status publish(const Solving *solving) {
    Job *job = solving->job;
    Fit *fit = solving->fit;
    Layout layout = solving->shape.layout;
    EachTotals totals = each_totals(solving->fits);
    if (totals.levels == 0)
        return each_explain_none(job, solving->loss, solving->shape.design, &layout, solving->fits);
    double *spreads = NEW(job->scratch, double, layout.count + 1);
    layout.centres = NEW(job->scratch, double, layout.dense_count + 1);
    layout.dependency = NULL;
    fit->predictor = (Predictor){.linear = {.layout = layout,
                                            .coefficients = NEW(job->scratch, Dd, layout.count),
                                            .precise = totals.precise,
                                            .each = solving->fits},
                                 .baseline = fit->predictor.baseline,
                                 .df_residual = totals.rows - totals.rank};
    TRY(arena_check(job->scratch, job->error));
    fit->predictor.residual_sum = totals.errors.squares;
    spreads[layout.count] = totals.target.squares;
    fit->spreads = spreads;
    fit->row_count = totals.rows;
    fit->weight = totals.errors.weight;
    fit->rank = (size_t)totals.rank;
    return solving->shape.design->spec.impute
               ? each_fits_average(solving->home, &layout, solving->fits, job->error)
               : TAUT_OK;
}

static taut_status fit_levels(Solving *solving, const Gathered *state) {
    const LevelShape *shape = &solving->shape;
    TRY(check_width(solving->job, &shape->layout));
    EachFits *fits = NULL;
    TRY(each_fits_new(solving->home, &shape->layout, levels_count(shape->design->each.levels),
                      &fits, solving->job->error));
    solving->fits = fits;
    TRY(solving->loss.estimator->each->solve_rows ? fit_from_rows(solving)
                                                  : fit_from_sums(solving, state));
    return publish(solving);
}

static taut_status fit_group(Job *job, FitGroup *group) {
    EachFitting *fitting = group->work;
    FitGroup *pooled = &fitting->pooled_group;
    if (pooled->count > 0) {
        TRY(pooled->loss.estimator->fit(job, pooled));
        group->tally = pooled->tally;
    } else {
        TRY(squares_fit(job, group, &fitting->pooled));
    }
    taut_status status = TAUT_OK;
    for (size_t f = 0; status == TAUT_OK && f < group->count; f++) {
        Fit *fit = &group->fits[f];
        bool becomes_model = f + 1 == group->count && group_may_be_reported(group);
        Arena scratch = {0};
        Solving solving = {.job = job,
                           .loss = group->loss,
                           .fit = fit,
                           .shape = {group->design, fit->predictor.linear.layout, false},
                           .home = becomes_model ? job->arena : job->scratch,
                           .scratch = &scratch};
        status = fit_levels(&solving, fitting->gathering.state);
        arena_free(&scratch);
    }
    return status;
}

static taut_status infer(Job *job, const Fit *fit, taut_model *model) {
    EachFits *fits = fit->predictor.linear.each;
    if (!fits->whiteners)
        model->inference.kind = &NO_STD_ERRORS;
    Penalty penalty = model->loss.penalty;
    if (model->loss.estimator->penalty)
        model->penalty =
            (taut_penalty){.kind = model->loss.estimator->penalty,
                           .alpha = penalty.alpha,
                           .lambda = penalty.rule == LAMBDA_GIVEN ? penalty.lambda : NAN,
                           .nonzero = fit->rank};
    TRY(each_sort(model->design, fits->present, fits->present_count, job->error));
    each_explain(job, model);
    return TAUT_OK;
}

static bool training_errors(const Fit *fit, Loss loss, taut_metrics *metrics) {
    EachTotals totals = each_totals(fit->predictor.linear.each);
    *metrics = each_training_errors(totals, loss, predictor_scale(&fit->predictor));
    return true;
}

const Estimator EACH_LEVEL = {
    .plan = plan,
    .fit = fit_group,
    .infer = infer,
    .training_errors = training_errors,
};
