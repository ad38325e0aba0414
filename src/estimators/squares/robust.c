/* The sandwich C M C. The bread C is the inverse of X'WX. The meat M is the sum of s s', where s is
 * the score of each row (White 1980), or comes from the sums of clustered.h.
 * The corrections for small samples are those of R's sandwich package. */
#include "estimators/squares/robust.h"

#include "estimators/squares/clustered.h"
#include "estimators/squares/pinned.h"
#include "estimators/squares/robust_passes.h"
#include "estimators/squares/variances.h"
#include "estimators/squares/wald.h"
#include "model/covariance.h"
#include "model/explain.h"

typedef struct {
    Job *job;
    const SquaresFit *fit;
    SquaresStdErrors kind;
    Inference *inference;
    const double *classical; /* variances, for comparison */
    bool *pinned;            /* for each column; see pinned.h */
    Sandwich sandwich;
    double wald;
    double correction; /* for the sample's size; 0 if the meat is undefined */
} Attempt;

static taut_status gather_scores(const Attempt *attempt, const PassKind *kind, Scan *scan,
                                 void **state) {
    Job *job = attempt->job;
    const SquaresFit *fit = attempt->fit;
    const Sandwich *sandwich = &attempt->sandwich;
    bool leave_out = attempt->kind == SE_HC3;
    double residual_sum = fit->solution.residual_sum.high;
    ScoresRequest request = {
        .linear = fit->linear,
        .rows = fit->rows,
        .scale = residual_sum > 0 ? 1 / sqrt(residual_sum) : 0,
        .inverse = leave_out ? sandwich->bread : (Inverse){0},
        .expected_rows = (size_t)fit->row_count,
    };
    request.linear.precise = sandwich->precise;
    Pass pass = {.kind = kind, .request = &request, .view = fit->view};
    scan_add(scan, &pass);
    TRY(executor_run(&job->executor, scan, sandwich->arena));
    *state = pass.state;
    return TAUT_OK;
}

static void explain_pinned(const Job *job, const ScoreProducts *products) {
    int64_t others = products->pinned - 1;
    const char *more =
        others ? arena_print(job->scratch, " (and %s more)", grouped(others).text) : "";
    notes_add(job->notes, NOTE_NO_STD_ERRORS,
              "There are no hc3 standard errors: the fit passes through %s%s whatever the "
              "target is there, as it does through the only row of a level. Use --se hc1, or merge "
              "rare levels.",
              explain_line(job->scratch, job->executor.source, products->pinned_line),
              more ? more : "");
}

/* Under hac, the times are its clusters. */
static bool has_clusters(const Attempt *attempt) {
    return attempt->fit->view.design->cluster_count > 0;
}

static taut_status meat_of_rows(Attempt *attempt) {
    const Job *job = attempt->job;
    const SquaresFit *fit = attempt->fit;
    const Layout *layout = &fit->linear.layout;
    void *state = NULL;
    TRY(gather_scores(attempt, &score_products_pass, &(Scan){0}, &state));
    ScoreProducts *products = state;
    if (products->pinned) {
        explain_pinned(job, products);
        return TAUT_OK;
    }
    TRY(find_pinned(fit, NULL, attempt->sandwich.arena, attempt->pinned, job->error));
    TRY(gram_recentre(&products->gram, layout->centres, job->error));
    GramColumn *columns = NEW(attempt->sandwich.arena, GramColumn, layout->count);
    TRY(arena_check(attempt->sandwich.arena, job->error));
    for (size_t j = 0; j < layout->count; j++)
        columns[j] = normal_column(layout, j);
    attempt->correction =
        attempt->kind == SE_HC1 ? (double)fit->row_count / (double)fit->df_residual : 1;
    return sandwich_add_products(&attempt->sandwich, &products->gram, columns);
}

static taut_status meat_of_clusters(Attempt *attempt) {
    Job *job = attempt->job;
    const SquaresFit *fit = attempt->fit;
    void *sums = NULL;
    Scan scan = {0};
    Pass nesting = {&nesting_pass, &fit->rows, .view = fit->view};
    scan_add(&scan, &nesting);
    TRY(gather_scores(attempt, &cluster_scores_pass, &scan, &sums));
    TRY(find_pinned(fit, nesting.state, attempt->sandwich.arena, attempt->pinned, job->error));
    size_t columns =
        attempt->kind == SE_HAC ? fit->solution.rank : columns_outside_clusters(fit, nesting.state);
    ClusteredScores scores = {fit->view.design, sums, &fit->linear.layout, fit->row_count,
                              (int64_t)columns};
    return clustered_meat(job, &scores, &attempt->sandwich, attempt->inference,
                          &attempt->correction);
}

static taut_status take_variances(const Attempt *attempt) {
    const Job *job = attempt->job;
    const Sandwich *sandwich = &attempt->sandwich;
    const SquaresFit *fit = attempt->fit;
    const Layout *layout = &fit->linear.layout;
    attempt->inference->variance = fit->solution.residual_sum.high * attempt->correction;
    attempt->inference->variances =
        NEW_COPY(job->scratch, double, sandwich->variances, layout->count);
    TRY(arena_check(job->scratch, job->error));
    const Matrix factors[] = {sandwich->half, sandwich->bread.kept};
    if (layout->intercept && sandwich->reduced.high)
        TRY(variance_of_intercept_around(job, layout, &sandwich->bread, &sandwich->reduced,
                                         attempt->inference->variances));
    else if (layout->intercept)
        TRY(variance_of_intercept(job, layout, &sandwich->bread, factors,
                                  attempt->inference->variances));
    if (!sandwich->bread.places)
        return sandwich_covariance(sandwich, job->scratch, &attempt->inference->covariance);
    attempt->inference->meat = sandwich->meat;
    Wire wire = wire_copying(job->scratch);
    matrix_transfer(&wire, &attempt->inference->meat);
    return arena_check(job->scratch, job->error);
}

/* When a coefficient's scores cancel within every cluster, as a level's do within its own rows, or
 * its rows have no residuals, its variance is rounding error: far below the classical one, which
 * here is C / degrees. */
static bool has_vanished(const Attempt *attempt, size_t column) {
    const SquaresFit *fit = attempt->fit;
    return attempt->inference->variance != 0 &&
           fabs(attempt->inference->variances[column]) <
               1e-20 * attempt->classical[column] / (double)fit->df_residual;
}

/* A variance far smaller than the terms that it was summed from has lost digits. That happens when
 * the spread differs by orders of magnitude between rows, however well conditioned the fit is. */
static bool kept_its_digits(const Attempt *attempt) {
    const double tolerated_cancellation = attempt->sandwich.precise ? 1e20 : 1e5;
    for (size_t j = 0; j < attempt->fit->linear.layout.count; j++)
        if (attempt->sandwich.terms[j] >
                tolerated_cancellation * fabs(attempt->inference->variances[j]) &&
            !has_vanished(attempt, j) && !attempt->pinned[j])
            return false;
    return true;
}

static taut_status make_attempt(Attempt *attempt, bool *settled) {
    TRY(sandwich_start(&attempt->sandwich));
    TRY(has_clusters(attempt) ? meat_of_clusters(attempt) : meat_of_rows(attempt));
    *settled = attempt->correction == 0;
    if (*settled)
        return TAUT_OK;
    TRY(sandwich_finish(&attempt->sandwich));
    TRY(take_variances(attempt));
    *settled = kept_its_digits(attempt);
    if (attempt->fit->linear.layout.count > MOST_TESTED_COLUMNS ||
        attempt->inference->variance == 0)
        return TAUT_OK;
    return wald_of_meat(attempt->job, attempt->fit, &attempt->sandwich.meat,
                        attempt->sandwich.arena, &attempt->wald);
}

/* A standard error of 1e-17 would pass for certainty, and so would one that leaves out the noise of
 * a pinned level. */
static void withdraw_unfounded(const Attempt *attempt) {
    const Job *job = attempt->job;
    const SquaresFit *fit = attempt->fit;
    const Layout *layout = &fit->linear.layout;
    const Design *design = fit->view.design;
    bool timed = attempt->kind == SE_HAC;
    bool two = design->cluster_count == 2;
    int64_t count = 0;
    const char *example = NULL;
    for (size_t j = 0; j < layout->count; j++) {
        if (!has_vanished(attempt, j) && !attempt->pinned[j])
            continue;
        attempt->inference->variances[j] = NAN;
        example = layout->names[j];
        count++;
    }
    if (count && !has_clusters(attempt))
        notes_add(job->notes, NOTE_NO_STD_ERRORS,
                  "%s of the coefficients, such as %s, cannot have a robust standard error: the "
                  "fit passes through rows that it rests on, such as the only row of a level or of "
                  "the reference level. Merge rare levels, choose a commoner reference with "
                  "factor(COLUMN, ref = \"LEVEL\"), or use --se classical.",
                  grouped(count).text, example);
    else if (count)
        notes_add(job->notes, NOTE_NO_STD_ERRORS,
                  "%s of the coefficients, such as %s, cannot have a %s standard error: it "
                  "rests on a level whose rows are all of one %s%s%s, or are fitted exactly, which "
                  "leaves no differences between %s to judge it by.",
                  grouped(count).text, example, timed ? "hac" : "clustered",
                  cluster_column(design, 0), two ? " or one " : "",
                  two ? cluster_column(design, 1) : "", timed ? "times" : "clusters");
    withdraw_negative_variances(job, design, layout, attempt->inference);
}

typedef enum { IN_DOUBLES, PRECISELY, REDUCING } Care;

static taut_status try_with(Attempt *attempt, Care care, bool *settled) {
    Inverse bread = attempt->fit->solution.inverse;
    Arena scratch = {0};
    Team team = job_team(attempt->job);
    attempt->sandwich = (Sandwich){.arena = &scratch,
                                   .bread = bread,
                                   .precise = care != IN_DOUBLES,
                                   .reduces = care == REDUCING,
                                   .keeps_meat = covariance_is_kept(attempt->job, bread.count),
                                   .team = &team,
                                   .error = attempt->job->error};
    attempt->correction = 0;
    attempt->wald = NAN;
    taut_status status = make_attempt(attempt, settled);
    attempt->sandwich = (Sandwich){0};
    arena_free(&scratch);
    return status;
}

taut_status robust_covariance(Job *job, const SquaresFit *fit, SquaresStdErrors kind,
                              Inference *inference, double *wald) {
    double *classical = NULL;
    TRY(variances_classical(job, fit, &classical));
    bool *pinned = NEW(job->scratch, bool, fit->linear.layout.count);
    TRY(arena_check(job->scratch, job->error));
    Attempt attempt = {job, fit, kind, inference, classical, .pinned = pinned};
    bool settled = false;
    bool precise = fit->gram->shape->precise || fit->linear.precise;
    Care most = fit->solution.inverse.places ? REDUCING : PRECISELY;
    for (Care care = precise ? PRECISELY : IN_DOUBLES; care <= most && !settled; care++)
        TRY(try_with(&attempt, care, &settled));
    *wald = NAN;
    if (!inference->variances)
        return TAUT_OK;
    withdraw_unfounded(&attempt);
    double slopes = (double)fit->solution.rank - fit->linear.layout.intercept;
    *wald = attempt.wald / inference->variance / slopes;
    vet_f_test(job, &fit->linear.layout, inference, slopes, wald);
    return TAUT_OK;
}
