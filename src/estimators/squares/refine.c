#include "estimators/squares/refine.h"

#include "estimators/squares/eliminate.h"
#include "estimators/squares/whitened.h"
#include "scan/errors.h"

static void set_residual_sum(SquaresFit *fit, double sum, const Verdict *verdict) {
    fit->solution.residual_sum = dd(sum > verdict->residual_floor ? sum : 0);
}

static taut_status refine_columns(Job *job, SquaresFit *fit, const Verdict *verdict) {
    fit->linear.precise = true;
    LeastSquares *solution = &fit->solution;
    Team team = job_team(job);
    WhitenedRequest request = {fit->linear, solution->whitener, fit->rows};
    if (solution->inverse.places)
        TRY(eliminate_extend_whitener(job->scratch, solution, &team, &request.whitener,
                                      job->error));
    Pass pass = {.kind = &whitened_pass, .request = &request, .view = fit->view};
    TRY(executor_run_pass(&job->executor, &pass, job->scratch));
    team = job_team(job);
    NormalEquations whitened = {.products = ((WhitenedState *)pass.state)->products, .team = &team};
    TRY(least_squares_refine(job->scratch, whitened, &request.whitener, solution, job->error));
    if (solution->inverse.places) {
        TRY(eliminate_invert(job->scratch, solution, &request.whitener, &team, job->error));
    } else {
        solution->whitener = request.whitener;
        least_squares_invert(solution, &team);
        TRY(team_check(&team, job->error));
    }
    memcpy(fit->linear.coefficients, fit->solution.coefficients, fit->solution.count * sizeof(Dd));
    set_residual_sum(fit, fit->solution.residual_sum.high, verdict);
    return TAUT_OK;
}

/* Near a perfect fit, the residual sum is a small difference of large sums. Adding up the residuals
 * themselves is exact enough, and for a wide model far cheaper than the precise pass. */
static taut_status add_up_residuals(Job *job, SquaresFit *fits, const Verdict *verdicts,
                                    size_t count) {
    ErrorsRequest request = {NEW(job->scratch, Trial, count), 0, false};
    TRY(arena_check(job->scratch, job->error));
    for (size_t f = 0; f < count; f++)
        if (verdicts[f].need == NEEDS_RESIDUALS)
            request.trials[request.count++] =
                (Trial){.linear = fits[f].linear, .baseline = fits[f].mean, .rows = {fits[f].rows}};
    if (request.count == 0)
        return TAUT_OK;
    ErrorsState state;
    TRY(errors_scan(&job->executor, fits->view, &request, &state));

    for (size_t f = 0, t = 0; f < count; f++)
        if (verdicts[f].need == NEEDS_RESIDUALS)
            set_residual_sum(&fits[f], state.trials[t++][ROLE_TRAIN].model.squares, &verdicts[f]);
    return TAUT_OK;
}

taut_status refine_fits(Job *job, SquaresFit *fits, const Verdict *verdicts, size_t count,
                        bool reported) {
    for (size_t f = 0; f < count; f++)
        if (verdicts[f].need == NEEDS_WHITENING)
            TRY(refine_columns(job, &fits[f], &verdicts[f]));
    return reported ? add_up_residuals(job, fits, verdicts, count) : TAUT_OK;
}
