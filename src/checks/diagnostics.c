/* A weighted fit is judged as the unweighted one that it is equivalent to: each row, with its
 * residual, is multiplied by the root of its weight. */
#include "checks/diagnostics.h"

#include "checks/autocorrelation.h"
#include "checks/diagnostics_pass.h"
#include "estimators/squares/normal.h"
#include "model/explain.h"
#include "numeric/distributions.h"

static double *list_inflation(Arena *arena, const Fit *fit) {
    const Layout *layout = &fit->predictor.linear.layout;
    double *factors = NEW(arena, double, layout->count);
    for (size_t j = 0; factors && j < layout->count; j++)
        factors[j] =
            j < layout->intercept || fit->aliased[j] ? NAN : normal_inflation(fit->squares, j);
    return factors;
}

static void describe_shape(const ResidualSummary *summary, Diagnostics *out) {
    Moments moments = summary->shape.moments;
    double variance = moments.squares / moments.weight;
    /* Less than this is only the rounding of coefficients that fit the data exactly. */
    if (!(variance > 0x1p-112))
        return;
    out->durbin_watson =
        summary->steps / (moments.squares + moments.weight * moments.mean * moments.mean);
    out->skew = summary->shape.cubes / moments.squares / sqrt(variance);
    out->excess_kurtosis = summary->shape.fourths / moments.squares / variance - 3;
}

static void list_influential(const Job *job, const Fit *fit, const ResidualSummary *summary,
                             Diagnostics *out) {
    double factor = (double)fit->predictor.df_residual / (double)fit->row_count / (double)fit->rank;
    double scale = predictor_scale(&fit->predictor);
    const taut_source *source = job->executor.source;
    out->influential = NEW(job->arena, InfluentialRow, summary->influential_count);
    for (size_t i = 0; out->influential && i < summary->influential_count; i++) {
        Influence row = summary->influential[i];
        out->influential[out->influential_count++] =
            (InfluentialRow){arena_string(job->arena, file_among_many(source, row.line)),
                             source_place(source, row.line).line, row.distance * factor, row.hat,
                             row.residual / scale};
    }
}

static taut_status read_totals(ClusterSums *sums, const Fit *fit, Arena *arena, SparseRow *totals,
                               taut_error *error) {
    ClusterReader reader;
    TRY(cluster_reader_init(&reader, sums, &fit->predictor.linear.layout, arena, error));
    *totals = reader.count ? *cluster_read(&reader, 0) : (SparseRow){0};
    return TAUT_OK;
}

/* Koenker's form of Breusch and Pagan's test: the count of rows times the R² of the squared
 * residuals on the columns and a constant. A constant that the columns lack explains what its part
 * outside them does. */
static taut_status test_spread(const Fit *fit, DiagnosticsState *state, Arena *arena,
                               Diagnostics *out, taut_error *error) {
    const double negligible = 1e-9;
    enum { EXCESS, ONES };
    SparseRow totals[2];
    TRY(read_totals(&state->excess, fit, arena, &totals[EXCESS], error));
    TRY(read_totals(&state->ones, fit, arena, &totals[ONES], error));
    /* The products of the two series' projections on the columns */
    double projected[2][2];
    TRY(inverse_products(arena, &fit->predictor.inverse, totals, projected, error));
    double rows = (double)fit->row_count;
    double degrees = (double)fit->rank - 1;
    double explained = projected[EXCESS][EXCESS];
    double outside = totals[ONES].count ? rows - projected[ONES][ONES] : 0;
    if (outside > negligible * rows) {
        double overlap = projected[ONES][EXCESS];
        explained += overlap * overlap / outside;
        degrees++;
    }
    if (degrees > 0 && state->excess_squares > negligible * negligible * rows) {
        out->breusch_pagan = rows * fmax(explained, 0) / state->excess_squares;
        out->breusch_pagan_p_value = chi_squared_upper_tail(out->breusch_pagan, degrees);
    }
    return TAUT_OK;
}

/* Residuals of any loss are about as large as those of least squares. Given coefficients have no
 * such fit, and the target's own size stands in. */
static double residual_scale(const Fit *fit) {
    size_t target = fit->predictor.linear.layout.count;
    double squares = fit->aliased ? fit->squares->solution.residual_sum.high
                                  : normal_product(fit->squares, target, target).high;
    return squares > 0 ? sqrt((double)fit->row_count / squares) : 1;
}

/* Dates that the fit did not need may be unreadable. The rows are then taken in the file's order.
 */
static taut_status scan_residuals(Job *job, DiagnosticsRequest *request, Pass *pass,
                                  Arena *scratch) {
    taut_status status = executor_run_pass(&job->executor, pass, scratch);
    if (status != TAUT_BAD_DATA || !request->time.name)
        return status;
    request->time.name = NULL;
    return executor_run_pass(&job->executor, pass, scratch);
}

/* Rows that each have a time of their own, in order, need no second look and no table of times. */
static taut_status go_by_time(Job *job, const Pass *examined, Arena *scratch, Diagnostics *out) {
    const DiagnosticsRequest *asked = examined->request;
    const ResidualSummary *summary = &((const DiagnosticsState *)examined->state)->summary;
    int64_t steps = (int64_t)summary->shape.moments.weight - 1;
    out->time = asked->time.name;
    if (summary->rises == steps || summary->falls == steps)
        return TAUT_OK;
    TimeResidualsRequest request = {asked->linear, asked->scale, asked->time};
    Pass pass = {&time_residuals_pass, &request, .view = examined->view};
    TRY(executor_run_pass(&job->executor, &pass, scratch));
    return durbin_watson_by_time(scratch, pass.state, &out->durbin_watson, job->error);
}

static taut_status examine_residuals(Job *job, const Fit *fit, Arena *scratch, Diagnostics *out) {
    DiagnosticsRequest request = {.linear = fit->predictor.linear, .scale = residual_scale(fit)};
    if (fit->predictor.inverse.count > 0) {
        Team team = job_team(job);
        request.inverse = fit->predictor.inverse;
        TRY(inverse_expand(scratch, &request.inverse, &team, job->error));
    }
    request.linear.precise |= fit->squares->gram->shape->precise;
    Pass pass = {&diagnostics_pass, &request, .view = fit->squares->view};
    request.time = time_request(pass.view.design);
    TRY(scan_residuals(job, &request, &pass, scratch));
    DiagnosticsState *state = pass.state;
    describe_shape(&state->summary, out);
    if (request.time.name && !isnan(out->durbin_watson))
        TRY(go_by_time(job, &pass, scratch, out));
    if (request.inverse.count == 0)
        return TAUT_OK;
    list_influential(job, fit, &state->summary, out);
    return test_spread(fit, state, scratch, out, job->error);
}

taut_status diagnose(Job *job, const Fit *fit, Diagnostics **diagnostics) {
    if (!fit->squares)
        return FAIL(job->error, TAUT_BAD_USAGE, "--diagnostics does not apply to this method");
    Diagnostics found = {
        .inflation = fit->aliased ? list_inflation(job->arena, fit) : NULL,
        .in_file = job->executor.source->name != NULL,
        .breusch_pagan = NAN,
        .breusch_pagan_p_value = NAN,
        .durbin_watson = NAN,
        .skew = NAN,
        .excess_kurtosis = NAN,
    };
    /* What a perfect fit leaves over is rounding, which has no shape worth reporting. */
    if (!fit->aliased || fit->squares->solution.residual_sum.high > 0) {
        Arena scratch = {0};
        taut_status status = examine_residuals(job, fit, &scratch, &found);
        arena_free(&scratch);
        TRY(status);
    }
    *diagnostics = NEW_COPY(job->arena, Diagnostics, &found, 1);
    return arena_check(job->arena, job->error);
}
