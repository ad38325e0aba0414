/* The passes of a fit. Usually there is one. The sums are gathered again, precisely, when their own
 * error estimate asks for it, and once more if values turn out to need scaling. */
#include "model/fit.h"

#include "estimators/quantile/pilot.h"
#include "estimators/quantile/quantile.h"
#include "estimators/squares/descent.h"
#include "estimators/squares/normal.h"
#include "estimators/squares/refine.h"
#include "estimators/squares/robust.h"
#include "estimators/squares/variances.h"
#include "model/explain.h"
#include "numeric/distributions.h"
#include "scan/sums.h"

#include <stdlib.h>

typedef struct {
    Job *job;
    FitGroup *group;
    Arena *arena; /* emptied if the attempt has to be repeated */
    bool precise;
    Gram *grams;       /* for each fit */
    Verdict *verdicts; /* for each fit */
} Attempt;

/* Below this many products, the precise pass costs less than starting a process does. Where least
 * squares is only a start for other losses, its last digits are not worth even that. */
static bool starts_precise(const Job *job, const FitGroup *group) {
    const double small = 4e6;
    bool reported = false;
    for (size_t f = 0; f < group->count; f++)
        reported |= group->fits[f].loss.kind == LOSS_SQUARED;
    double width = (double)(job->design->value_count + job->design->block_count + 4);
    return reported && (double)job->executor.source->row_estimate * width * width <= small;
}

static bool seeks_quantiles(const Job *job, const FitGroup *group) {
    for (size_t f = 0; f < group->count; f++)
        if (group->fits[f].loss.kind != LOSS_SQUARED)
            return !job->settings.given;
    return false;
}

static taut_status gather_sums(Attempt *attempt) {
    Job *job = attempt->job;
    FitGroup *group = attempt->group;
    Arena *arena = attempt->arena;
    Subset *subsets = NEW(arena, Subset, group->count);
    Pass *passes = NEW(arena, Pass, 2 + group->rider_count);
    attempt->grams = NEW(arena, Gram, group->count);
    attempt->verdicts = NEW(arena, Verdict, group->count);
    TRY(arena_check(arena, job->error));
    for (size_t f = 0; f < group->count; f++)
        subsets[f] = group->fits[f].rows;
    SumsRequest request;
    TRY(sums_request(arena, subsets, group->count, &request, job->error));
    request.expected_rows = (size_t)job->executor.source->row_estimate;

    passes[0] = (Pass){&sums_pass, &request, NULL};
    for (size_t r = 0; r < group->rider_count; r++)
        passes[1 + r] = group->riders[r];
    PilotRequest sampling;
    Pass *pilot = &passes[1 + group->rider_count];
    bool piloted = seeks_quantiles(job, group) &&
                   pilot_request(job->design, job->executor.source->row_estimate, &sampling);
    *pilot = (Pass){&quantile_pilot_pass, &sampling, NULL};
    Scan scan = {
        .design = job->design,
        .precise = attempt->precise,
        .state_bytes = sums_state_bytes(&request, job->design),
        .passes = passes,
        .pass_count = 1 + group->rider_count + piloted,
    };
    TRY(executor_run(&job->executor, &scan, arena));
    group->tally = scan.tally;
    group->pilot = pilot->state;
    for (size_t r = 0; r < group->rider_count; r++)
        group->riders[r] = passes[1 + r];
    for (size_t f = 0; f < group->count; f++) {
        TRY(sums_of_subset(arena, &passes[0], subsets[f], &attempt->grams[f], job->error));
        if (attempt->grams[f].rows == 0)
            return explain_no_rows(job, &scan.tally);
    }
    return TAUT_OK;
}

/* Magnitudes within 2 to this power of 1 leave room for squares, inverses and low words. */
enum { COMFORTABLE_EXPONENT = 100 };

static bool rescale_values(const Attempt *attempt) {
    Design *design = attempt->job->design;
    bool changed = false;
    for (size_t v = 0; v < design->value_count; v++) {
        double largest = 0;
        for (size_t f = 0; f < attempt->group->count; f++)
            largest = fmax(largest, attempt->grams[f].values[v].magnitude.largest);
        if (largest == 0 || abs(ilogb(largest)) <= COMFORTABLE_EXPONENT)
            continue;
        double scale = ldexp(design->values[v].scale, -ilogb(largest));
        design->values[v].scale = fmin(fmax(scale, 0x1p-1020), 0x1p1020);
        changed = true;
    }
    return changed;
}

/* An ordinary pass does not look at magnitudes, but its sums of squares tell. */
static bool is_in_range(const Fit *fit) {
    const Layout *layout = &fit->linear.layout;
    for (size_t j = 0; j <= layout->count; j++) {
        double squares = normal_product(fit, j, j).high;
        bool vanished = squares == 0 && (j < layout->count || fit->gram->shape->precise);
        if (!vanished && !(squares > 0x1p-480 && squares < 0x1p480))
            return false;
    }
    return true;
}

static taut_status take_given(const Job *job, Arena *arena, Fit *fit) {
    const Settings *settings = &job->settings;
    const Layout *layout = &fit->linear.layout;
    if (settings->given_count != layout->count)
        return explain_wrong_count(job, layout);
    fit->linear.coefficients = NEW(arena, Dd, layout->count);
    TRY(arena_check(arena, job->error));
    linear_from_user(&fit->linear, job->design, settings->given);
    fit->linear.precise = true;
    fit->given = true;
    return TAUT_OK;
}

static taut_status solve_all(const Attempt *attempt, bool *settled) {
    const Job *job = attempt->job;
    for (size_t f = 0; f < attempt->group->count; f++) {
        Fit *fit = &attempt->group->fits[f];
        Verdict *verdict = &attempt->verdicts[f];
        TRY(normal_set_up(job, attempt->arena, &attempt->grams[f], fit));
        if (!is_in_range(fit)) {
            if (attempt->precise)
                return explain_out_of_range(job);
            verdict->need = NEEDS_PRECISION;
        } else if (job->settings.given) {
            TRY(take_given(job, attempt->arena, fit));
        } else {
            TRY(normal_solve(job, attempt->arena, fit, verdict));
        }
        if (verdict->need == NEEDS_PRECISION)
            return TAUT_OK;
    }
    *settled = true;
    return TAUT_OK;
}

/* Where a cell that is not finite can only be an error, the sums show it for free: they go out of
 * range, and the precise attempt that follows finds the cell. */
static bool sums_vouch_for_cells(const Design *design) {
    return design->spec.refuse_missing && design->where == NO_INDEX && design->weights == NO_INDEX;
}

static taut_status fit_squares(Job *job, FitGroup *group) {
    Attempt attempt = {job, group, arena_child(job->arena), starts_precise(job, group), NULL, NULL};
    if (!attempt.arena)
        return FAIL_MEMORY(job->error);
    bool rescaled = false;
    for (;;) {
        bool vouched = sums_vouch_for_cells(job->design);
        job->design->numbers_trusted = vouched && !attempt.precise && group->rider_count == 0;
        TRY(gather_sums(&attempt));
        job->design->numbers_trusted = vouched;
        bool settled = false;
        if (attempt.precise && !rescaled && rescale_values(&attempt))
            rescaled = true;
        else
            TRY(solve_all(&attempt, &settled));
        if (settled)
            return refine_fits(job, group, attempt.verdicts);
        attempt.precise = true;
        arena_free(attempt.arena);
    }
}

taut_status fit_together(Job *job, FitGroup *group) {
    TRY(fit_squares(job, group));
    for (size_t f = 0; f < group->count; f++) {
        Fit *fit = &group->fits[f];
        if (job->settings.gradient_descent)
            TRY(descend(job, fit));
        if (fit->loss.kind != LOSS_SQUARED && fit->given && !group->without_baselines)
            TRY(quantile_find_baseline(job, fit));
    }
    return seeks_quantiles(job, group) ? quantile_fit(job, group) : TAUT_OK;
}

double fit_interval_reach(const Fit *fit, double level) {
    double degrees = (double)fit->df_residual;
    return t_quantile((1 + level) / 2, degrees) * sqrt(fit->squares.residual_sum.high / degrees);
}

taut_status fit_infer(Job *job, Fit *fit) {
    explain_levels(job, fit);
    if (fit->given)
        return TAUT_OK;
    explain_dependence(job, fit);
    fit->std_errors = settings_std_errors(&job->settings, fit->loss);
    fit->test_degrees = (double)fit->df_residual;
    if (fit->loss.kind != LOSS_SQUARED)
        return quantile_infer(job, fit);
    if (fit->std_errors == SE_NONE)
        return TAUT_OK;
    if (fit->df_residual == 0) {
        notes_add(job->notes, NOTE_NO_STD_ERRORS,
                  "There are no standard errors: with as many coefficients as rows, the fit passes "
                  "through every row and says nothing about its own error.");
        return TAUT_OK;
    }
    if (fit->std_errors != SE_CLASSICAL)
        return robust_covariance(job, fit);
    if (!fit->squares.inverse.places)
        fit->covariance = fit->squares.inverse.kept;
    fit->variance = fit->squares.residual_sum.high / (double)fit->df_residual;
    return variances_classical(job, fit, &fit->variances);
}
