/* Standard errors of a quantile fit. Both kinds refit, starting from the fit's own plane. */
#include "estimators/quantile/quantile.h"

#include "base/hash.h"
#include "estimators/quantile/density.h"
#include "estimators/quantile/framing.h"
#include "estimators/quantile/search.h"
#include "estimators/quantile/start.h"
#include "numeric/distributions.h"

enum { BOOTSTRAP_FITS = 200 };

typedef struct {
    Job *job;
    const Fit *fit;
    const Frame *frame;
    size_t dimension;
    Arena *arena;
    Factored covariance; /* in the frame, and to be multiplied by `variance` */
    double variance;
    const char *failure; /* why there is none */
} Inference;

static taut_status new_refits(const Inference *inference, size_t count, Search **refits) {
    const Fit *fit = inference->fit;
    *refits = NEW(inference->arena, Search, count);
    TRY(arena_check(inference->arena, inference->job->error));
    for (Search *refit = *refits; refit < *refits + count; refit++) {
        refit->request =
            (SurveyRequest){.frame = *inference->frame, .quantile = fit->loss.quantile};
        refit->rows = fit->row_count;
        TRY(tilted_plane_new(inference->arena, inference->dimension, &refit->request.plane,
                             inference->job->error));
        tilted_plane_copy(&refit->request.plane, &fit->optimum->plane, inference->dimension);
    }
    return TAUT_OK;
}

static taut_status preview_fit(const Inference *inference, Preview *preview) {
    const QuantileOptimum *optimum = inference->fit->optimum;
    return pilot_preview(optimum->pilot, inference->job->design, inference->frame,
                         optimum->plane.coefficients, preview, inference->arena,
                         inference->job->error);
}

static taut_status run_refits(Inference *inference, Search *refits, size_t count) {
    TRY(searches_run(inference->job, refits, count));
    for (size_t r = 0; r < count; r++)
        if (refits[r].state != SEARCH_PROVED)
            inference->failure = "rounding error kept one of their refits from being proved exact";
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

static taut_status sum_densities(Inference *inference, const Dd *lower, const Dd *upper,
                                 Density **density) {
    Job *job = inference->job;
    size_t dimension = inference->dimension;
    DensityRequest request = {*inference->frame, NEW(inference->arena, double, dimension),
                              NEW(inference->arena, double, dimension)};
    TRY(arena_check(inference->arena, job->error));
    bool apart = false;
    for (size_t j = 0; j < dimension; j++) {
        request.gap[j] = dd_subtract(upper[j], lower[j]).high;
        request.noise[j] = 0x1p-42 * (fabs(upper[j].high) + fabs(lower[j].high));
        apart |= request.gap[j] != 0;
    }
    Pass pass = {&quantile_density_pass, &request, NULL};
    Scan scan = {.design = job->design,
                 .precise = request.frame.precise,
                 .state_bytes =
                     2 * dimension * (shared_count(request.frame.shape) + 1) * sizeof(double),
                 .passes = &pass,
                 .pass_count = 1};
    if (apart)
        TRY(executor_run(&job->executor, &scan, inference->arena));
    *density = pass.state;
    return TAUT_OK;
}

/* Hendricks and Koenker's sandwich, which quantreg calls nid. */
static taut_status sandwich(Inference *inference) {
    double quantile = inference->fit->loss.quantile;
    double width = bandwidth(quantile, inference->fit->row_count);
    Search *refits = NULL;
    TRY(new_refits(inference, 2, &refits));
    for (size_t r = 0; r < 2; r++) {
        SurveyRequest *request = &refits[r].request;
        double share = r ? width : -width;
        request->quantile += share;
        Preview preview;
        TRY(preview_fit(inference, &preview));
        TRY(start_beside(request, share, &preview, inference->arena, inference->job->error));
        search_begin(&refits[r], &preview, INFINITY);
    }
    TRY(run_refits(inference, refits, 2));
    if (inference->failure)
        return TAUT_OK;

    Density *density = NULL;
    TRY(sum_densities(inference, refits[0].request.plane.exact, refits[1].request.plane.exact,
                      &density));
    bool singular = true;
    if (density)
        TRY(bordered_sandwich(inference->arena, &density->bread, &density->meat,
                              &inference->covariance, &singular, inference->job->error));
    if (singular)
        inference->failure =
            "they come from the gap between the fits at two neighbouring quantiles, and here that "
            "gap is 0, as happens with ties, few rows or a rare level. --se bootstrap does not "
            "need it";
    inference->variance = quantile * (1 - quantile) / (4 * width * width);
    return TAUT_OK;
}

/* Exponential weights, unlike counts drawn with replacement, never lose a rare level. */
static taut_status bootstrap(Inference *inference) {
    double factors[RESAMPLING_FACTORS];
    for (size_t k = 0; k < RESAMPLING_FACTORS; k++)
        factors[k] = -log(((double)k + 0.5) / RESAMPLING_FACTORS);
    Search *refits = NULL;
    Preview preview;
    TRY(new_refits(inference, BOOTSTRAP_FITS, &refits));
    TRY(preview_fit(inference, &preview));
    double quantile = inference->fit->loss.quantile;
    /* A plan allows for a variance that is only guessed at, and this one is known. */
    double variance = quantile * (1 - quantile) * (double)refits->rows;
    search_begin(refits, &preview, variance / 20);
    for (size_t r = 0; r < BOOTSTRAP_FITS; r++) {
        TiltedPlane own = refits[r].request.plane;
        refits[r] = refits[0];
        refits[r].request.plane = own;
        refits[r].request.resampling =
            (Resampling){factors, hash_number(inference->job->options.seed, r)};
    }
    TRY(run_refits(inference, refits, BOOTSTRAP_FITS));

    Matrix deviations;
    TRY(matrix_new(inference->arena, inference->dimension, BOOTSTRAP_FITS, false, &deviations,
                   inference->job->error));
    for (size_t j = 0; j < inference->dimension; j++) {
        double *row = matrix_row(&deviations, j).high;
        double mean = 0;
        for (size_t r = 0; r < BOOTSTRAP_FITS; r++) {
            Dd fitted = inference->fit->optimum->plane.exact[j];
            row[r] = dd_subtract(refits[r].request.plane.exact[j], fitted).high;
            mean += row[r] / BOOTSTRAP_FITS;
        }
        for (size_t r = 0; r < BOOTSTRAP_FITS; r++)
            row[r] = row[r] - mean;
    }
    inference->covariance = (Factored){deviations, deviations, NULL};
    inference->variance = 0.5 / (BOOTSTRAP_FITS - 1);
    return TAUT_OK;
}

static taut_status add_std_errors(Job *job, Fit *fit, Arena *scratch) {
    const Frame *frame = &fit->optimum->frame;
    size_t dimension = frame->shape.dimension;
    Inference inference = {job, fit, frame, dimension, scratch, .failure = NULL};
    if (fit->certificate.on == fit->row_count)
        inference.failure = "the fit passes through every row and says nothing about its own error";
    else
        TRY(fit->std_errors == SE_BOOTSTRAP ? bootstrap(&inference) : sandwich(&inference));
    if (inference.failure) {
        notes_add(job->notes, NOTE_NO_STD_ERRORS, "There are no standard errors: %s.",
                  inference.failure);
        return TAUT_OK;
    }
    fit->variance = inference.variance;
    fit->test_degrees = (double)fit->df_residual;
    return frame_to_variances(job, frame, &inference.covariance, fit, scratch);
}

taut_status quantile_infer(Job *job, Fit *fit) {
    if (!fit->certificate.unique)
        notes_add(job->notes, NOTE_NOT_UNIQUE,
                  "Other coefficients fit exactly as well, just as any number between the middle "
                  "two of an even count is a median. These are one choice, and the same on every "
                  "run.");
    Arena scratch = {0};
    bool wanted = fit->std_errors != SE_NONE && fit->squares.rank > 0;
    taut_status status = wanted ? add_std_errors(job, fit, &scratch) : TAUT_OK;
    arena_free(&scratch);
    pilot_release(fit->optimum->pilot);
    return status;
}
