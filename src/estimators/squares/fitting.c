/* Usually there is one pass. The sums are gathered again, precisely, when their own error estimate
 * asks for it, and once more if values turn out to need scaling. */
#include "estimators/squares/fitting.h"

#include "estimators/squares/dependence.h"
#include "estimators/squares/refine.h"
#include "model/explain.h"

/* A small table is owed more digits than the eleven that are assured. Below SMALL products, the
 * precise pass costs less than starting a process does. But a table in memory starts none, so above
 * TINY it has the ordinary pass first, and keeps that answer if it is good to NEARLY_EXACT. */
static const double SMALL = 4e6, TINY = 5e4, NEARLY_EXACT = 1e-13;

static double count_products(const Job *job, const Design *design) {
    double width = (double)(design->value_count + design->block_count + 4);
    return (double)job->executor.source->row_estimate * width * width;
}

static void add_passes(SquaresFitting *fitting, View view, Scan *scan) {
    fitting->sums = (Pass){.kind = &sums_pass, .request = &fitting->request, .view = view};
    scan_add(scan, &fitting->sums);
    if (fitting->companion) {
        fitting->companion->view = view;
        scan_add(scan, fitting->companion);
    }
}

taut_status squares_plan(Job *job, const FitGroup *group, SquaresFitting *fitting, Scan *scan) {
    Subset *subsets = NEW_RAW(job->scratch, Subset, group->count);
    TRY(arena_check(job->scratch, job->error));
    for (size_t f = 0; f < group->count; f++)
        subsets[f] = group->fits[f].rows;
    TRY(sums_request(job->scratch, subsets, group->count, &fitting->request, job->error));
    fitting->request.expected_rows = (size_t)job->executor.source->row_estimate;
    double products = fitting->reported ? count_products(job, group->design) : INFINITY;
    fitting->request.precise = products <= (job->executor.source->unit_rows ? TINY : SMALL);
    fitting->most_error = products <= SMALL ? NEARLY_EXACT : INFINITY;
    add_passes(fitting, group_view(group), scan);
    return TAUT_OK;
}

/* One try at solving from the sums in hand. */
typedef struct {
    Job *job;
    const FitGroup *group;
    const Pass *sums;
    Arena *arena; /* emptied if the attempt has to be repeated */
    /* For each fit */
    Gram *grams;
    SquaresFit *fits;
    Verdict *verdicts;
} Attempt;

static taut_status merge_parts(Attempt *attempt) {
    const Job *job = attempt->job;
    const FitGroup *group = attempt->group;
    attempt->grams = NEW(attempt->arena, Gram, group->count);
    attempt->fits = NEW(attempt->arena, SquaresFit, group->count);
    attempt->verdicts = NEW(attempt->arena, Verdict, group->count);
    TRY(arena_check(attempt->arena, job->error));
    for (size_t f = 0; f < group->count; f++) {
        Subset rows = group->fits[f].rows;
        attempt->fits[f] = (SquaresFit){.view = attempt->sums->view, .rows = rows};
        TRY(sums_of_subset(attempt->arena, attempt->sums, rows, &attempt->grams[f], job->error));
        if (attempt->grams[f].rows == 0)
            return explain_no_rows(&job->executor, group->design, &attempt->sums->tally);
    }
    return TAUT_OK;
}

/* From precise sums of unscaled values. NULL if none needs a scale. */
static const double *choose_scales(const Attempt *attempt) {
    size_t count = attempt->group->design->value_count;
    double *scales = NEW_RAW(attempt->job->scratch, double, count);
    bool needed = false;
    for (size_t v = 0; scales && v < count; v++) {
        double largest = 0;
        for (size_t f = 0; f < attempt->group->count; f++)
            largest = fmax(largest, attempt->grams[f].values[v].magnitude.largest);
        scales[v] = comfortable_scale(largest);
        needed |= scales[v] != 1;
    }
    return needed ? scales : NULL;
}

/* An ordinary pass does not look at magnitudes, but its sums of squares tell. */
static bool is_in_range(const SquaresFit *fit) {
    const Layout *layout = &fit->linear.layout;
    for (size_t j = 0; j <= layout->count; j++) {
        double squares = normal_product(fit, j, j).high;
        bool vanished = squares == 0 && (j < layout->count || fit->gram->shape->precise);
        if (!vanished && !(squares > 0x1p-480 && squares < 0x1p480))
            return false;
    }
    return true;
}

static taut_status take_given(const Job *job, Arena *arena, SquaresFit *fit) {
    const Settings *settings = &job->settings;
    const Layout *layout = &fit->linear.layout;
    if (settings->given_count != layout->count)
        return explain_wrong_count(job, layout);
    fit->linear.coefficients = NEW(arena, Dd, layout->count);
    TRY(arena_check(arena, job->error));
    linear_from_user(&fit->linear, fit->view.design, settings->given);
    fit->linear.precise = true;
    return TAUT_OK;
}

static taut_status solve_all(const Attempt *attempt, const SquaresFitting *fitting, bool *settled) {
    const Job *job = attempt->job;
    for (size_t f = 0; f < attempt->group->count; f++) {
        SquaresFit *fit = &attempt->fits[f];
        Verdict *verdict = &attempt->verdicts[f];
        TRY(normal_set_up(job, attempt->arena, &attempt->grams[f], fit));
        if (!is_in_range(fit)) {
            if (fit->gram->shape->precise)
                return explain_out_of_range(&job->executor, fit->view.design);
            verdict->need = NEEDS_PRECISION;
        } else if (job->settings.given) {
            TRY(take_given(job, attempt->arena, fit));
        } else if (!fitting->sums_only) {
            TRY(normal_solve(job, attempt->arena, fit, verdict));
        }
        if (verdict->need == NEEDS_PRECISION ||
            (!fit->gram->shape->precise && verdict->error > fitting->most_error))
            return TAUT_OK;
    }
    *settled = true;
    return TAUT_OK;
}

static taut_status solve_until_settled(Attempt *attempt, SquaresFitting *fitting) {
    Job *job = attempt->job;
    View view = fitting->sums.view;
    for (;;) {
        TRY(merge_parts(attempt));
        const double *scales =
            fitting->request.precise && !view.scales ? choose_scales(attempt) : NULL;
        TRY(arena_check(job->scratch, job->error));
        bool settled = false;
        if (scales)
            view.scales = scales;
        else
            TRY(solve_all(attempt, fitting, &settled));
        if (settled)
            return TAUT_OK;
        arena_free(attempt->arena);
        fitting->request.precise = true;
        Scan scan = {0};
        add_passes(fitting, view, &scan);
        TRY(executor_run(&job->executor, &scan, attempt->arena));
    }
}

static taut_status publish(const Job *job, SquaresFit *squares, Fit *fit) {
    if (squares->solution.aliased)
        TRY(find_dependency(job, squares));
    size_t count = squares->linear.layout.count;
    double *spreads = NEW_RAW(job->scratch, double, count + 1);
    const Gram *gram = squares->gram;
    double *means = NEW_RAW(job->scratch, double, gram->shape->dense_count);
    TRY(arena_check(job->scratch, job->error));
    for (size_t v = 0; v < gram->shape->dense_count; v++)
        means[v] = normal_mean(gram, v).high;
    for (size_t j = 0; j <= count; j++)
        spreads[j] = normal_spread(squares, j).high;
    *fit = (Fit){
        .rows = squares->rows,
        .predictor = {squares->linear, squares->mean, .df_residual = squares->df_residual},
        .row_count = squares->row_count,
        .weight = gram_weight(squares->gram).high,
        .rank = squares->solution.rank,
        .aliased = squares->solution.aliased,
        .dependencies = squares->solution.dependencies,
        .spreads = spreads,
        .squares = squares,
        .features = {means, gram->counts, gram->cell_room},
    };
    return TAUT_OK;
}

taut_status squares_fit(Job *job, FitGroup *group, SquaresFitting *fitting) {
    Attempt attempt = {job, group, &fitting->sums, .arena = arena_child(job->scratch)};
    if (!attempt.arena)
        return FAIL_MEMORY(job->error);
    TRY(solve_until_settled(&attempt, fitting));
    group->tally = fitting->sums.tally;
    TRY(refine_fits(job, attempt.fits, attempt.verdicts, group->count, fitting->reported));
    for (size_t f = 0; f < group->count; f++)
        TRY(publish(job, &attempt.fits[f], &group->fits[f]));
    return TAUT_OK;
}
