/* Least squares with absorbed effects: y = X b + D a, where D has a column for every level of some
 * factors, which may have millions. Only b is reported. docs/effects.md gives the method.
 *
 * squares/eliminate.h is another thing: a shortcut for one plain factor, whose coefficients are all
 * reported. */
#include "estimators/absorbed/links.h"
#include "estimators/absorbed/std_errors.h"
#include "estimators/squares/fitting.h"
#include "estimators/squares/likelihood.h"
#include "estimators/squares/squares.h"
#include "numeric/distributions.h"

enum {
    RESIDUAL_SD,
    ADJUSTED_R2,
    WITHIN_R2,
    F_STATISTIC,
    F_P_VALUE,
    F_DEGREES,
    AIC,
    BIC,
    STATISTIC_COUNT
};

enum { MOST_LISTED = 8 };

/* The last fit is the one that may be reported. Its cells are listed in the first scan. */
typedef struct {
    SquaresFitting fitting;
    Pass log_weights;
    CellsRequest request;
    Pass cells;
} GroupWork;

static void plan_cells(const Job *job, GroupWork *work, View view, Subset rows) {
    work->request = (CellsRequest){rows, (size_t)job->executor.source->row_estimate + 1};
    work->cells = (Pass){&absorbed_cells_pass, &work->request, .view = view};
}

static taut_status plan(Job *job, FitGroup *group, Scan *scan) {
    GroupWork *work = group->work = NEW(job->scratch, GroupWork, 1);
    TRY(arena_check(job->scratch, job->error));
    const Subset *last = &group->fits[group->count - 1].rows;
    work->fitting = (SquaresFitting){.reported = true, .sums_only = true};
    if (group->design->spec.weights) {
        work->log_weights = (Pass){.kind = &log_weights_pass, .request = last};
        work->fitting.companion = &work->log_weights;
    }
    TRY(squares_plan(job, group, &work->fitting, scan));
    plan_cells(job, work, work->fitting.sums.view, *last);
    if (!group->unreported)
        scan_add(scan, &work->cells);
    return TAUT_OK;
}

/* `kept` holds what standard errors need, and `scratch` the rest. */
static taut_status solve(Job *job, Cells *cells, Fit *fit, Arena *kept, Arena *scratch) {
    SquaresFit *squares = (SquaresFit *)fit->squares;
    Within *within = fit->work = NEW(kept, Within, 1);
    TRY(arena_check(kept, job->error));
    Team team = job_team(job);
    TRY(census_take(kept, &team, squares->view.design, cells, &within->census, job->error));
    Reduced reduced;
    TRY(reduced_build(scratch, &team, cells, &within->census, &reduced, job->error));
    cells_free(cells);
    TRY(find_slopes(job, kept, &reduced, squares, within));
    TRY(make_predictor(job, &reduced, within, squares));
    squares->df_residual = residual_degrees(squares, &within->census);
    fit->predictor.linear = squares->linear;
    fit->predictor.df_residual = squares->df_residual;
    fit->rank = squares->solution.rank;
    fit->aliased = squares->solution.aliased;
    fit->dependencies = squares->solution.dependencies;
    return TAUT_OK;
}

static taut_status fit_one(Job *job, GroupWork *work, Fit *fit, bool is_last, Arena *scratch) {
    if (!is_last) {
        plan_cells(job, work, fit->squares->view, fit->rows);
        TRY(executor_run_pass(&job->executor, &work->cells, scratch));
    }
    TRY(solve(job, work->cells.state, fit, is_last ? job->scratch : scratch, scratch));
    if (!is_last)
        fit->work = NULL;
    else if (work->log_weights.state)
        ((Within *)fit->work)->log_weights = *(const double *)work->log_weights.state;
    return TAUT_OK;
}

static taut_status fit_group(Job *job, FitGroup *group) {
    GroupWork *work = group->work;
    TRY(squares_fit(job, group, &work->fitting));
    for (size_t f = group->count; f-- > 0;) {
        Arena scratch = {0};
        bool is_last = f + 1 == group->count && !group->unreported;
        taut_status status = fit_one(job, work, &group->fits[f], is_last, &scratch);
        arena_free(&scratch);
        TRY(status);
    }
    return TAUT_OK;
}

/* ---- What is reported ----------------------------------------------------------------------- */

static void note_aliased(const Job *job, const SquaresFit *fit, const Within *within, size_t j) {
    const Layout *layout = &fit->linear.layout;
    const SparseRow *terms = &fit->solution.dependencies[j];
    Listing others = {.text.arena = job->scratch, .separator = ", ", .most = MOST_LISTED};
    for (size_t e = 0; e < terms->count; e++)
        if (dependency_term_matters(fit, within, j, e))
            listing_add(&others, "%s", layout->names[terms->columns[e]]);
    if (layout->origins[j].block != DENSE_BLOCK && layout->origins[j].index == NO_CELL)
        notes_add(job->notes, NOTE_ALIASED,
                  "%s has no estimate: no fitted row has that combination of levels.",
                  layout->names[j]);
    else
        notes_add(job->notes, NOTE_ALIASED,
                  "%s has no estimate: in the fitted rows, the absorbed effects%s%s determine it.",
                  layout->names[j], others.count ? " and " : "", listing_end(&others, "more"));
}

static void explain_columns(const Job *job, const SquaresFit *fit, const Within *within) {
    /* The other features explain 99.9% of what the effects leave of a column. */
    const double collinear = 1000;
    const Layout *layout = &fit->linear.layout;
    Listing inflated = {.text.arena = job->scratch, .separator = ", ", .most = MOST_LISTED};
    size_t aliased = 0;
    for (size_t j = 0; j < layout->count; j++) {
        if (fit->solution.aliased[j] && ++aliased <= MOST_LISTED)
            note_aliased(job, fit, within, j);
        if (inverse_entry(&fit->solution.inverse, j, j).high * within->spreads[j] > collinear &&
            layout_value(layout, fit->view.design, j) >= 0)
            listing_add(&inflated, "%s", layout->names[j]);
    }
    if (aliased > MOST_LISTED)
        notes_add(job->notes, NOTE_ALIASED,
                  "%zu more columns have no estimate, because the absorbed effects and earlier "
                  "columns determine them.",
                  aliased - MOST_LISTED);
    if (inflated.count > 0)
        notes_add(job->notes, NOTE_COLLINEAR,
                  "The absorbed effects and the other columns nearly determine %s. Predictions are "
                  "unharmed, but the coefficients are sensitive to small changes in the data.",
                  listing_end(&inflated, "more"));
}

static void note_singletons(const Job *job, const SquaresFit *fit, int64_t count) {
    if (count > 0)
        notes_add(
            job->notes, NOTE_SINGLETONS,
            "%s of %s fitted rows %s an absorbed effect of %s own, which fits %s exactly. Such "
            "rows say nothing about the slopes, and the standard errors do not count them.",
            grouped(count).text, grouped(fit->row_count).text, plural(count, "has", "have"),
            plural(count, "its", "their"), plural(count, "it", "them"));
}

static void summarise(const SquaresFit *fit, const Within *within, double *statistics) {
    const Layout *layout = &fit->linear.layout;
    double residual_sum = fit->solution.residual_sum.high;
    double scale = layout_target_scale(layout);
    double rows = (double)fit->row_count;
    double spread = normal_spread(fit, layout->count).high;
    if (within->spreads[layout->count] > 0)
        statistics[WITHIN_R2] = fmax(1 - residual_sum / within->spreads[layout->count], 0);
    if (fit->df_residual == 0)
        return;
    double variance = residual_sum / (double)fit->df_residual;
    statistics[RESIDUAL_SD] = sqrt(variance) / scale;
    statistics[F_DEGREES] = (double)fit->solution.rank;
    if (spread > 0)
        statistics[ADJUSTED_R2] = 1 - variance * (rows - 1) / spread;
    InformationCriteria criteria =
        information_criteria(fit->row_count, fit->row_count - fit->df_residual,
                             sqrt(residual_sum / rows) / scale, within->log_weights);
    statistics[AIC] = criteria.aic;
    statistics[BIC] = criteria.bic;
}

static taut_status infer(Job *job, const Fit *fit, taut_model *model) {
    const Within *within = fit->work;
    double *statistics = model->statistics;
    explain_columns(job, fit->squares, within);
    note_singletons(job, fit->squares, within->census.singletons);
    summarise(fit->squares, within, statistics);
    TRY(absorbed_std_errors(job, fit, &model->inference, &statistics[F_STATISTIC]));
    if (!isnan(statistics[F_STATISTIC]))
        statistics[F_P_VALUE] =
            f_upper_tail(statistics[F_STATISTIC], statistics[F_DEGREES], model->inference.degrees);
    return TAUT_OK;
}

static bool training_errors(const Fit *fit, Loss loss, taut_metrics *metrics) {
    return LEAST_SQUARES.training_errors(fit, loss, metrics);
}

static const char *const statistic_names[] = {
    [RESIDUAL_SD] = "residual_sd",
    [ADJUSTED_R2] = "adjusted_r2",
    [WITHIN_R2] = "within_r2",
    [F_STATISTIC] = "f_statistic",
    [F_P_VALUE] = "f_p_value",
    [F_DEGREES] = "f_degrees",
    [AIC] = "aic",
    [BIC] = "bic",
    [STATISTIC_COUNT] = NULL,
};

const Estimator ABSORBED = {
    .name = "squared",
    .title = "least squares",
    .centre = "mean",
    .measure = &MEASURE_RMSE,
    .quantile = NAN,
    .std_errors = SQUARES_STD_ERRORS,
    .why_no_intervals = "the uncertainty of its absorbed effects is not worked out",
    .instead_of_intervals = "evaluate measures how far its predictions miss; a factor of up to "
                            "8,000 levels can be a term instead: y ~ x + factor(id)",
    .statistics = statistic_names,
    .reads_rows_again = true,
    .plan = plan,
    .fit = fit_group,
    .infer = infer,
    .training_errors = training_errors,
};
