/* Standard errors of a quantile fit. Both kinds refit, starting from the fit's own plane. */
#include "estimators/quantile/quantile.h"

#include "base/hash.h"
#include "estimators/quantile/density.h"
#include "estimators/quantile/framing.h"
#include "estimators/quantile/search.h"
#include "estimators/quantile/start.h"
#include "estimators/squares/dependence.h"
#include "numeric/distributions.h"

enum { BOOTSTRAP_FITS = 200 };

typedef struct {
    Job *job;
    const Fit *fit;
    const QuantileOptimum *optimum;
    double quantile;
    const Frame *frame;
    size_t dimension;
    Arena *arena;
    Factored covariance; /* in the frame, and to be multiplied by `variance` */
    double variance;
    const char *failure; /* why there is none */
} Refitting;

static taut_status new_refits(const Refitting *refitting, size_t count, Search **refits) {
    const Fit *fit = refitting->fit;
    *refits = NEW(refitting->arena, Search, count);
    TRY(arena_check(refitting->arena, refitting->job->error));
    for (Search *refit = *refits; refit < *refits + count; refit++) {
        refit->request =
            (SurveyRequest){.frame = *refitting->frame, .quantile = refitting->quantile};
        refit->view = fit->squares->view;
        refit->rows = fit->row_count;
        TRY(tilted_plane_new(refitting->arena, refitting->dimension, &refit->request.plane,
                             refitting->job->error));
        tilted_plane_copy(&refit->request.plane, &refitting->optimum->plane, refitting->dimension);
    }
    return TAUT_OK;
}

static taut_status preview_fit(const Refitting *refitting, Preview *preview) {
    const QuantileOptimum *optimum = refitting->optimum;
    return pilot_preview(optimum->pilot, refitting->fit->squares->view.design, refitting->frame,
                         optimum->plane.coefficients, preview, refitting->arena,
                         refitting->job->error);
}

static taut_status run_refits(Refitting *refitting, Search *refits, size_t count) {
    TRY(searches_run(refitting->job, refits, count));
    for (size_t r = 0; r < count; r++)
        if (refits[r].state != SEARCH_PROVED)
            refitting->failure = "rounding error kept one of their refits from being proved exact";
    return TAUT_OK;
}

/* Hall and Sheather's, for 95% intervals, halved until both neighbours are quantiles. */
static double bandwidth(double quantile, int64_t rows) {
    double z = normal_quantile(quantile);
    double level = normal_quantile(0.975);
    double squared_density = exp(-z * z) / (2 * M_PI);
    double width = cbrt(level * level * 1.5 * squared_density / (2 * z * z + 1) / (double)rows);
    while (width > 0 && (quantile - width <= 0 || quantile + width >= 1))
        width /= 2;
    return width;
}

static taut_status sum_densities(Refitting *refitting, const Dd *lower, const Dd *upper,
                                 Density **density) {
    Job *job = refitting->job;
    size_t dimension = refitting->dimension;
    DensityRequest request = {*refitting->frame, NEW(refitting->arena, double, dimension),
                              NEW(refitting->arena, double, dimension)};
    TRY(arena_check(refitting->arena, job->error));
    bool apart = false;
    for (size_t j = 0; j < dimension; j++) {
        request.gap[j] = dd_subtract(upper[j], lower[j]).high;
        request.noise[j] = 0x1p-42 * (fabs(upper[j].high) + fabs(lower[j].high));
        apart |= request.gap[j] != 0;
    }
    Pass pass = {&quantile_density_pass, &request, .view = refitting->fit->squares->view};
    if (apart)
        TRY(executor_run_pass(&job->executor, &pass, refitting->arena));
    *density = pass.state;
    return TAUT_OK;
}

/* Hendricks and Koenker's sandwich, which quantreg calls nid. */
static taut_status sandwich(Refitting *refitting) {
    double quantile = refitting->quantile;
    double width = bandwidth(quantile, refitting->fit->row_count);
    Search *refits = NULL;
    TRY(new_refits(refitting, 2, &refits));
    for (size_t r = 0; r < 2; r++) {
        SurveyRequest *request = &refits[r].request;
        double share = r ? width : -width;
        request->quantile += share;
        Preview preview;
        TRY(preview_fit(refitting, &preview));
        TRY(start_beside(request, share, &preview, refitting->arena, refitting->job->error));
        search_begin(&refits[r], &preview, INFINITY);
    }
    TRY(run_refits(refitting, refits, 2));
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
static taut_status bootstrap(Refitting *refitting) {
    double factors[RESAMPLING_FACTORS];
    for (size_t k = 0; k < RESAMPLING_FACTORS; k++)
        factors[k] = -log(((double)k + 0.5) / RESAMPLING_FACTORS);
    Search *refits = NULL;
    Preview preview;
    TRY(new_refits(refitting, BOOTSTRAP_FITS, &refits));
    TRY(preview_fit(refitting, &preview));
    double quantile = refitting->quantile;
    /* A plan allows for a variance that is only guessed at, and this one is known. */
    double variance = quantile * (1 - quantile) * (double)refits->rows;
    search_begin(refits, &preview, variance / 20);
    for (size_t r = 0; r < BOOTSTRAP_FITS; r++) {
        TiltedPlane own = refits[r].request.plane;
        refits[r] = refits[0];
        refits[r].request.plane = own;
        refits[r].request.resampling =
            (Resampling){factors, hash_number(refitting->job->options.seed, r)};
    }
    TRY(run_refits(refitting, refits, BOOTSTRAP_FITS));

    Matrix deviations;
    TRY(matrix_new(refitting->arena, refitting->dimension, BOOTSTRAP_FITS, false, &deviations,
                   refitting->job->error));
    for (size_t j = 0; j < refitting->dimension; j++) {
        double *row = matrix_row(&deviations, j).high;
        double mean = 0;
        for (size_t r = 0; r < BOOTSTRAP_FITS; r++) {
            Dd fitted = refitting->optimum->plane.exact[j];
            row[r] = dd_subtract(refits[r].request.plane.exact[j], fitted).high;
            mean += row[r] / BOOTSTRAP_FITS;
        }
        for (size_t r = 0; r < BOOTSTRAP_FITS; r++)
            row[r] = row[r] - mean;
    }
    refitting->covariance = (Factored){deviations, deviations, NULL};
    refitting->variance = 0.5 / (BOOTSTRAP_FITS - 1);
    return TAUT_OK;
}

static taut_status add_std_errors(Job *job, const Fit *fit, taut_model *model, Arena *scratch) {
    const QuantileOptimum *optimum = fit->work;
    const Frame *frame = &optimum->frame;
    Refitting refitting = {job,     fit,
                           optimum, model->loss.quantile,
                           frame,   frame->shape.dimension,
                           scratch, .failure = NULL};
    bool resampled = model->inference.kind == &QUANTILE.std_errors[SE_BOOTSTRAP];
    if (optimum->certificate.on == fit->row_count)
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
