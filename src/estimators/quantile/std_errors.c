/* Standard errors of a quantile fit, by two methods of Koenker's book (2005, "Quantile Regression",
 * sections 3.4.2 and 3.9).
 *
 * With q the quantile, w a row's weight, x its columns and f the target's density at its fitted
 * value, the coefficients' covariance in large samples is the sandwich
 *
 *     q (1 - q) inverse(H) J inverse(H),   H = the sum of w f x x',   J = the sum of w^2 x x'.
 *
 * The method nid, of Hendricks and Koenker, takes f = 2h / x . (b(q + h) - b(q - h)), where b(q) is
 * the fit at a quantile and h a bandwidth. The bootstrap needs no density: it fits again and again
 * with random weights, and takes the covariance of those fits. */
#include "estimators/quantile/std_errors.h"

#include "base/hash.h"
#include "estimators/quantile/density.h"
#include "estimators/quantile/framing.h"
#include "estimators/quantile/start.h"
#include "estimators/squares/dependence.h"
#include "numeric/distributions.h"

enum { BOOTSTRAP_FITS = 200 };

const StdErrorKind QUANTILE_STD_ERRORS[] = {
    [SE_NID] = {"nid", .reads_rows = true},
    [SE_BOOTSTRAP] = {"bootstrap", "The standard errors come from the bootstrap.",
                      .reads_rows = true},
    {0},
};

typedef struct {
    Job *job;
    const QuantileOptimum *optimum;
    const Search *search; /* the optimum's */
    size_t dimension;
    Arena *arena;
    Factored covariance; /* in the frame, and to be multiplied by `variance` */
    double variance;
    const char *failure; /* why there is none */
} Refitting;

/* A search of the same rows that starts from the plane of `search`. */
static taut_status new_refit(const Search *search, Arena *arena, Search *refit, taut_error *error) {
    const SurveyRequest *request = &search->request;
    size_t dimension = request->frame.shape.dimension;
    *refit = (Search){.request = {.frame = request->frame, .quantile = request->quantile},
                      .view = search->view,
                      .rows = search->rows};
    TRY(tilted_plane_new(arena, dimension, &refit->request.plane, error));
    tilted_plane_copy(&refit->request.plane, &request->plane, dimension);
    return TAUT_OK;
}

static void check_proved(Refitting *refitting, const Search *refits, size_t count) {
    for (size_t r = 0; r < count; r++)
        if (refits[r].state != SEARCH_PROVED)
            refitting->failure = "rounding error kept one of their refits from being proved exact";
}

/* Hall and Sheather's h for 95% intervals, halved until q - h and q + h lie between 0 and 1. */
static double bandwidth(const Search *search) {
    double quantile = search->request.quantile;
    double z = normal_quantile(quantile);
    double level = normal_quantile(0.975);
    double squared_density = exp(-z * z) / (2 * M_PI);
    double width =
        cbrt(level * level * 1.5 * squared_density / (2 * z * z + 1) / (double)search->rows);
    while (width > 0 && (quantile - width <= 0 || quantile + width >= 1))
        width /= 2;
    return width;
}

taut_status neighbours_begin(const Job *job, const Search *search, Preview *preview,
                             Search neighbours[NEIGHBOURS], Arena *scratch) {
    double width = bandwidth(search);
    const double moves[NEIGHBOURS] = {-width, 2 * width};
    for (size_t n = 0; n < NEIGHBOURS; n++) {
        SurveyRequest *request = &neighbours[n].request;
        TRY(new_refit(n ? &neighbours[n - 1] : search, job->scratch, &neighbours[n], job->error));
        request->quantile = search->request.quantile + (n ? width : -width);
        TRY(start_beside(request, moves[n], preview, scratch, job->error));
        search_begin(&neighbours[n], preview, search->first_variance);
    }
    return TAUT_OK;
}

static taut_status sum_densities(Refitting *refitting, const Dd *lower, const Dd *upper,
                                 Density **density) {
    Job *job = refitting->job;
    size_t dimension = refitting->dimension;
    DensityRequest request = {refitting->search->request.frame,
                              NEW(refitting->arena, double, dimension),
                              NEW(refitting->arena, double, dimension)};
    TRY(arena_check(refitting->arena, job->error));
    bool apart = false;
    for (size_t j = 0; j < dimension; j++) {
        request.gap[j] = dd_subtract(upper[j], lower[j]).high;
        request.noise[j] = 0x1p-42 * (fabs(upper[j].high) + fabs(lower[j].high));
        apart |= request.gap[j] != 0;
    }
    Pass pass = {&quantile_density_pass, &request, .view = refitting->search->view};
    if (apart)
        TRY(executor_run_pass(&job->executor, &pass, refitting->arena));
    *density = pass.state;
    return TAUT_OK;
}

/* The sums leave out the factor 2h of each density, so the variance makes up for it. */
static taut_status sandwich(Refitting *refitting) {
    double quantile = refitting->search->request.quantile;
    double width = bandwidth(refitting->search);
    const Search *refits = refitting->optimum->neighbours;
    check_proved(refitting, refits, NEIGHBOURS);
    if (refitting->failure)
        return TAUT_OK;

    Density *density = NULL;
    TRY(sum_densities(refitting, refits[0].request.plane.exact, refits[1].request.plane.exact,
                      &density));
    Team team = job_team(refitting->job);
    Elimination bread = {.singular = true};
    taut_error *error = refitting->job->error;
    if (density)
        TRY(bordered_eliminate(refitting->arena, &density->bread, &team, &bread, error));
    if (!bread.singular)
        TRY(bordered_sandwich(refitting->arena, &bread, &density->meat, &refitting->covariance,
                              error));
    else
        refitting->failure =
            "they come from the gap between the fits at two neighbouring quantiles, and here that "
            "gap is 0, as happens with ties, few rows or a rare level. --se bootstrap does not "
            "need it";
    refitting->variance = quantile * (1 - quantile) / (4 * width * width);
    return TAUT_OK;
}

/* Exponential weights, unlike counts drawn with replacement, never lose a rare level. */
static taut_status run_replicates(Refitting *refitting, Search *refits) {
    Job *job = refitting->job;
    const Search *search = refitting->search;
    double *factors = NEW_RAW(refitting->arena, double, RESAMPLING_FACTORS);
    Preview preview;
    TRY(pilot_preview(refitting->optimum->pilot, search->view.design, &search->request.frame,
                      search->request.plane.coefficients, &preview, refitting->arena, job->error));
    for (size_t k = 0; k < RESAMPLING_FACTORS; k++)
        factors[k] = -log(((double)k + 0.5) / RESAMPLING_FACTORS);
    for (size_t r = 0; r < BOOTSTRAP_FITS; r++) {
        TRY(new_refit(search, refitting->arena, &refits[r], job->error));
        refits[r].request.resampling = (Resampling){factors, hash_number(job->options.seed, r)};
    }
    /* Random weights give the slope a variance of q (1 - q) for each row. Plans leave a wide margin
     * for a variance that is a guess. This one is exact, so a twentieth of it draws enough rows. */
    double quantile = search->request.quantile;
    search_begin(refits, &preview, quantile * (1 - quantile) * (double)search->rows / 20);
    for (size_t r = 1; r < BOOTSTRAP_FITS; r++)
        search_begin_like(&refits[r], refits);
    TRY(searches_run(job, refits, BOOTSTRAP_FITS));
    check_proved(refitting, refits, BOOTSTRAP_FITS);
    return TAUT_OK;
}

/* With D the replicates' deviations from their mean, a Factored of D and D is 2 D D'. */
static taut_status bootstrap(Refitting *refitting) {
    Search *refits = NEW_RAW(refitting->arena, Search, BOOTSTRAP_FITS);
    TRY(arena_check(refitting->arena, refitting->job->error));
    TRY(run_replicates(refitting, refits));
    Matrix deviations;
    TRY(matrix_new(refitting->arena, refitting->dimension, BOOTSTRAP_FITS, false, &deviations,
                   refitting->job->error));
    for (size_t j = 0; j < refitting->dimension; j++) {
        double *row = matrix_row(&deviations, j).high;
        double mean = 0;
        for (size_t r = 0; r < BOOTSTRAP_FITS; r++) {
            Dd fitted = refitting->search->request.plane.exact[j];
            row[r] = dd_subtract(refits[r].request.plane.exact[j], fitted).high;
            mean += row[r] / BOOTSTRAP_FITS;
        }
        for (size_t r = 0; r < BOOTSTRAP_FITS; r++)
            row[r] -= mean;
    }
    refitting->covariance = (Factored){deviations, deviations, NULL};
    refitting->variance = 0.5 / (BOOTSTRAP_FITS - 1);
    return TAUT_OK;
}

static taut_status add_std_errors(Job *job, const Fit *fit, taut_model *model, Arena *scratch) {
    const QuantileOptimum *optimum = fit->work;
    const Frame *frame = &optimum->search->request.frame;
    Refitting refitting = {job, optimum, optimum->search, frame->shape.dimension, .arena = scratch};
    bool resampled = model->inference.kind == &QUANTILE_STD_ERRORS[SE_BOOTSTRAP];
    if (model->certificate.on == fit->row_count)
        refitting.failure = "the fit passes through every row and says nothing about its own error";
    else
        TRY(resampled ? bootstrap(&refitting) : sandwich(&refitting));
    if (refitting.failure) {
        notes_add(job->notes, NOTE_NO_STD_ERRORS, "There are no standard errors: %s.",
                  refitting.failure);
        return TAUT_OK;
    }
    model->inference.variance = refitting.variance;
    return frame_to_variances(job, frame, &refitting.covariance, &model->inference, scratch);
}

static void note_ties(const Job *job, const QuantileOptimum *optimum) {
    if (optimum->certificate.unique && optimum->tied_folds == 0)
        return;
    const char *where = optimum->certificate.unique ? " in some of the folds" : "";
    notes_add(job->notes, NOTE_NOT_UNIQUE,
              "Other coefficients fit exactly as well%s, just as any number between the middle two "
              "of an even count is a median. Taut takes those that predict lowest.",
              where);
}

taut_status quantile_infer(Job *job, const Fit *fit, taut_model *model) {
    model->certificate = ((const QuantileOptimum *)fit->work)->certificate;
    explain_dependence(job, fit->squares);
    note_ties(job, fit->work);
    Arena scratch = {0};
    bool wanted = model->inference.kind != &NO_STD_ERRORS && fit->rank > 0;
    taut_status status = wanted ? add_std_errors(job, fit, model, &scratch) : TAUT_OK;
    arena_free(&scratch);
    return status;
}
