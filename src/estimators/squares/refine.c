#include "estimators/squares/refine.h"

#include "estimators/squares/whitened.h"
#include "scan/errors.h"

static void set_residual_sum(Fit *fit, double sum, const Verdict *verdict) {
    fit->squares.residual_sum = dd(sum > verdict->residual_floor ? sum : 0);
}

static taut_status refine_columns(Job *job, Fit *fit, const Verdict *verdict) {
    fit->linear.precise = true;
    WhitenedRequest request = {fit->linear, fit->squares.whitener, fit->rows};
    Pass pass = {&whitened_pass, &request, NULL};
    Scan scan = {.design = job->design, .precise = true, .passes = &pass, .pass_count = 1};
    TRY(executor_run(&job->executor, &scan, job->arena));
    Team team = job_team(job);
    NormalEquations whitened = {.products = ((WhitenedState *)pass.state)->products, .team = &team};
    TRY(least_squares_refine(job->arena, whitened, &fit->squares, job->error));
    memcpy(fit->linear.coefficients, fit->squares.coefficients, fit->squares.count * sizeof(Dd));
    set_residual_sum(fit, fit->squares.residual_sum.high, verdict);
    return TAUT_OK;
}

static bool needs_residuals(const Fit *fit, const Verdict *verdict) {
    return verdict->need == NEEDS_RESIDUALS && fit->loss.kind == LOSS_SQUARED;
}

/* Near a perfect fit, the residual sum is a small difference of large sums. Adding up the residuals
 * themselves is exact enough, and for a wide model far cheaper than the precise pass. */
static taut_status add_up_residuals(Job *job, const FitGroup *group, const Verdict *verdicts) {
    Fit *fits = group->fits;
    ErrorsRequest request = {NEW(job->arena, Trial, group->count), 0};
    TRY(arena_check(job->arena, job->error));
    for (size_t f = 0; f < group->count; f++)
        if (needs_residuals(&fits[f], &verdicts[f]))
            request.trials[request.count++] = (Trial){
                .linear = fits[f].linear, .baseline = fits[f].baseline, .rows = {fits[f].rows}};
    if (request.count == 0)
        return TAUT_OK;
    ErrorsState state;
    TRY(errors_scan(&job->executor, job->design, &request, &state));

    for (size_t f = 0, t = 0; f < group->count; f++)
        if (needs_residuals(&fits[f], &verdicts[f]))
            set_residual_sum(&fits[f], state.trials[t++][ROLE_TRAIN].model.squares, &verdicts[f]);
    return TAUT_OK;
}

taut_status refine_fits(Job *job, const FitGroup *group, const Verdict *verdicts) {
    for (size_t f = 0; f < group->count; f++)
        if (verdicts[f].need == NEEDS_WHITENING)
            TRY(refine_columns(job, &group->fits[f], &verdicts[f]));
    return add_up_residuals(job, group, verdicts);
}
