#include "estimators/absorbed/std_errors.h"

#include "base/long_array.h"
#include "estimators/absorbed/scores.h"
#include "estimators/squares/clustered.h"
#include "estimators/squares/pinned.h"
#include "estimators/squares/wald.h"

int64_t residual_degrees(const SquaresFit *fit, const Census *census) {
    int64_t degrees = fit->row_count - census->singletons - (int64_t)fit->solution.rank - 1;
    for (size_t f = 0; f < census->numbering.factor_count; f++)
        degrees -= (int64_t)census->factors[f].informative - 1;
    return degrees > 0 && census->singletons < fit->row_count ? degrees : 0;
}

/* The coefficients of factors, absorbed or not, whose every level lies within one cluster. */
static int64_t count_nested(const SquaresFit *fit, const Census *census,
                            const NestingState *nesting) {
    const Design *design = fit->view.design;
    const Layout *layout = &fit->linear.layout;
    int64_t count = 0;
    for (size_t f = 0; f < design->absorbed_count; f++)
        if (grouping_is_nested(nesting, design, design->grouping_count + f))
            count += (int64_t)census->factors[f].informative - 1;
    for (size_t j = 0; j < layout->count; j++) {
        int32_t block = layout->origins[j].block;
        count += block != DENSE_BLOCK && !fit->solution.aliased[j] &&
                 design->blocks[block].value == NO_INDEX &&
                 grouping_is_nested(nesting, design, design->blocks[block].grouping);
    }
    return count;
}

static taut_status take_diagonal(const Job *job, Inference *inference) {
    inference->variances = NEW_RAW(job->scratch, double, inference->covariance.rows);
    TRY(arena_check(job->scratch, job->error));
    for (size_t j = 0; j < inference->covariance.rows; j++)
        inference->variances[j] = matrix_get(&inference->covariance, j, j).high;
    return TAUT_OK;
}

static taut_status sandwich_of_rows(const Job *job, const Matrix *bread, const Matrix *meat,
                                    Inference *inference) {
    Team team = job_team(job);
    Matrix half;
    TRY(matrix_new(job->scratch, bread->rows, bread->rows, true, &half, job->error));
    TRY(matrix_new(job->scratch, bread->rows, bread->rows, true, &inference->covariance,
                   job->error));
    matrix_mirror(meat);
    matrix_add_cross_as(&half, bread, meat, (CrossPlan){.team = &team});
    matrix_add_cross_as(&inference->covariance, &half, bread,
                        (CrossPlan){.flags = CROSS_LOWER, .team = &team});
    matrix_mirror(&inference->covariance);
    TRY(team_check(&team, job->error));
    return take_diagonal(job, inference);
}

/* Sums by level are in doubles. */
static int factor_of_clusters(const Design *design, const Within *within, size_t way) {
    for (size_t f = 0; way < design->cluster_count && f < design->absorbed_count; f++)
        if (!within->demeaning.precise &&
            design_absorbed(design, f)->cells ==
                design->program.requests[design->clusters[way]].levels)
            return (int)f;
    return NO_INDEX;
}

/* Makes `table` hold the sums of a factor's levels, to be read and not looked up. */
static taut_status list_levels(const Census *census, const FactorCensus *factor,
                               const LevelTotals *totals, KeyedSums *table, taut_error *error) {
    double *sums = NEW_LONG(table->arena, double, factor->informative * table->width);
    table->rows = NEW_LONG(table->arena, struct KeyedRow, factor->informative);
    TRY(arena_check(table->arena, error));
    for (const uint32_t *level = factor->order; level < factor->order + factor->count; level++) {
        if (census->set_aside && census->set_aside[*level])
            continue;
        table->rows[table->count++] = (struct KeyedRow){*level, sums};
        for (size_t j = 0; j < table->width; j++)
            *sums++ = totals->sums[j / QUAD_LANES * totals->level_count + *level][j % QUAD_LANES];
    }
    return TAUT_OK;
}

/* The covariance is for residuals whose squares add up to 1. */
static taut_status find_sandwich(Job *job, const SquaresFit *fit, const Within *within,
                                 Arena *scratch, Inference *inference, bool *pinned) {
    const Design *design = fit->view.design;
    WithinScoresRequest request = {within->demeaning, fit->solution.coefficients,
                                   within->census.set_aside,
                                   .scale = 1 / sqrt(fit->solution.residual_sum.high)};
    for (size_t way = 0; way < MOST_CLUSTERINGS; way++)
        request.factors[way] = factor_of_clusters(design, within, way);
    Pass pass = {&within_scores_pass, &request, .view = fit->view};
    TRY(executor_run_pass(&job->executor, &pass, scratch));
    WithinScores *scores = pass.state;
    TRY(find_pinned(fit, design->cluster_count ? &scores->nesting : NULL, scratch, pinned,
                    job->error));
    Matrix bread = fit->solution.inverse.kept;
    int64_t rows = fit->row_count - within->census.singletons;
    if (design->cluster_count == 0) {
        inference->variance = (double)rows / (double)fit->df_residual;
        return sandwich_of_rows(job, &bread, &scores->products, inference);
    }
    for (size_t way = 0; way < design->cluster_count; way++)
        if (request.factors[way] != NO_INDEX)
            TRY(list_levels(&within->census, &within->census.factors[request.factors[way]],
                            &scores->by_level[way], &scores->sums[way].dense, job->error));
    int64_t columns = rows - fit->df_residual;
    if (!design->spec.clusters_are_times)
        columns -= count_nested(fit, &within->census, &scores->nesting);
    bread.low = within->demeaning.precise ? bread.low : NULL;
    return clustered_covariance(job, &(ClusteredScores){design, scores->sums, NULL, rows, columns},
                                &fit->linear.layout, bread, inference);
}

/* Where a slope's scores cancel within every cluster, or its rows have no residuals, its variance
 * is rounding error, which would pass for certainty. So would one that rests on a pinned level. */
static void withdraw_unfounded(const Job *job, const SquaresFit *fit, const bool *pinned,
                               Inference *inference) {
    const double negligible = 1e-14;
    const Layout *layout = &fit->linear.layout;
    int64_t count = 0;
    const char *example = NULL;
    for (size_t j = 0; j < layout->count; j++) {
        double usual = inverse_entry(&fit->solution.inverse, j, j).high / (double)fit->df_residual;
        if (pinned[j] || fabs(inference->variances[j]) < negligible * usual) {
            inference->variances[j] = NAN;
            example = layout->names[j];
            count++;
        }
    }
    if (count > 0)
        notes_add(job->notes, NOTE_NO_STD_ERRORS,
                  "%s of the coefficients, such as %s, cannot have this kind of standard error: "
                  "beside the absorbed effects it rests on %s. Use --se classical.",
                  grouped(count).text, example,
                  fit->view.design->cluster_count > 0 ? "a single cluster or time"
                                                      : "rows that are fitted exactly");
}

static taut_status find_robust(Job *job, const Fit *fit, Inference *inference, double *wald) {
    bool *pinned = NEW(job->scratch, bool, fit->squares->linear.layout.count);
    TRY(arena_check(job->scratch, job->error));
    Arena scratch = {0};
    taut_status status = find_sandwich(job, fit->squares, fit->work, &scratch, inference, pinned);
    arena_free(&scratch);
    if (status || !inference->variances)
        return status;
    inference->variance *= fit->squares->solution.residual_sum.high;
    withdraw_unfounded(job, fit->squares, pinned, inference);
    return wald_of_slopes(job, fit, inference, wald);
}

taut_status absorbed_std_errors(Job *job, const Fit *fit, Inference *inference, double *wald) {
    const LeastSquares *solution = &fit->squares->solution;
    const Within *within = fit->work;
    double residual_sum = solution->residual_sum.high;
    int64_t degrees = fit->squares->df_residual;
    if (solution->rank > 0 && degrees == 0 && inference->kind != &NO_STD_ERRORS)
        notes_add(
            job->notes, NOTE_NO_STD_ERRORS,
            "There are no standard errors: the absorbed effects and the slopes are as many as "
            "the rows, so the fit says nothing about its own error.");
    if (solution->rank == 0 || degrees == 0)
        return TAUT_OK;
    if (inference->kind->reads_rows && residual_sum > 0)
        return find_robust(job, fit, inference, wald);
    double variance = residual_sum / (double)degrees;
    if (variance > 0)
        *wald = fmax(within->spreads[solution->count] - residual_sum, 0) / (double)solution->rank /
                variance;
    if (inference->kind == &NO_STD_ERRORS)
        return TAUT_OK;
    inference->covariance = solution->inverse.kept;
    inference->variance = variance;
    return take_diagonal(job, inference);
}
