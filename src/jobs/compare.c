/* taut_compare: several models on the same rows, ranked. */
#include "jobs/assess.h"
#include "jobs/call.h"
#include "jobs/compare_notes.h"

/* The sums for paired differences grow with the square of the models. */
enum { MOST_FORMULAS = 50 };

static taut_status choose_measure(const Job *job, const Measure **measure) {
    const char *name = job->options.metric;
    *measure = name ? measure_named(name) : job->settings.losses[0].estimator->measure;
    if (!*measure)
        return FAIL(job->error, TAUT_BAD_USAGE, "--metric is rmse, mae or check, not \"%s\"", name);
    return TAUT_OK;
}

static taut_status list_specs(const Job *job, const char *const *formulas, DesignSpec **specs,
                              size_t *count) {
    for (*count = 0; formulas[*count];)
        ++*count;
    if (*count == 0 || *count > MOST_FORMULAS)
        return FAIL(job->error, TAUT_BAD_USAGE, "compare takes from 1 to %d formulas, not %zu",
                    MOST_FORMULAS, *count);
    *specs = NEW(job->scratch, DesignSpec, *count);
    for (size_t s = 0; *specs && s < *count; s++)
        (*specs)[s].formula = formulas[s];
    return arena_check(job->scratch, job->error);
}

/* A model's metric in the user's units, and its rate of change with the mean of the ranked loss. */
static double metric_of(const Study *study, size_t model, Share *slope) {
    size_t series = series_of(model, SERIES_RANKED);
    double mean = draws_mean(&study->rows, series);
    double scale = study_scale(study);
    if (study->ranking->is_root) {
        *slope = (Share){series, mean > 0 ? 0.5 / sqrt(mean) : 0};
        return sqrt(mean) / scale;
    }
    *slope = (Share){series, 1};
    return mean / scale;
}

/* The difference is paired: what is hard for both models, on the same rows, cancels. */
static Standing standing_of(const Study *study, const Measure *measure, size_t model, size_t best) {
    Share own;
    Share rival;
    double value = metric_of(study, model, &own);
    double difference = value - metric_of(study, best, &rival);
    if (model == best)
        return (Standing){measure, value, 0, NAN, NAN};
    rival.factor = -rival.factor;
    Estimate estimate = draws_estimate(&study->draws, own, rival);
    estimate.value = difference;
    estimate.std_error /= study_scale(study);
    double probability = (1 + study->job->settings.level) / 2;
    return (Standing){measure, value, difference, estimate_floor(estimate, probability),
                      estimate_ceiling(estimate, probability)};
}

/* Best first. Equals stay in the order in which they were given. */
static void rank_models(const Study *study, size_t *order) {
    for (size_t model = 0; model < study->model_count; model++) {
        double mean = draws_mean(&study->rows, series_of(model, SERIES_RANKED));
        size_t place = model;
        for (; place > 0; place--) {
            if (draws_mean(&study->rows, series_of(order[place - 1], SERIES_RANKED)) <= mean)
                break;
            order[place] = order[place - 1];
        }
        order[place] = model;
    }
}

static taut_status run_comparison(Job *job, const void *formulas, taut_result *result) {
    const Measure *measure = NULL;
    DesignSpec *specs = NULL;
    size_t spec_count = 0;
    TRY(list_specs(job, formulas, &specs, &spec_count));
    TRY(choose_measure(job, &measure));
    Assessment assessment = {0};
    Study *study = &assessment.study;
    TRY(study_plan(study, job, specs, spec_count));
    study->ranking = measure;
    study->ranking_quantile = job->options.quantile > 0 ? job->options.quantile : 0.5;

    size_t count = study->model_count;
    taut_result *models = NEW(job->arena, taut_result, count);
    size_t *order = NEW(job->arena, size_t, count);
    result->ranked = NEW(job->arena, taut_result, count);
    TRY(arena_check(job->arena, job->error));
    for (size_t model = 0; model < count; model++)
        result_init(&models[model], RESULT_EVALUATION, job->arena);
    TRY(assess(&assessment, result, models));

    rank_models(study, order);
    result->ranked_count = count;
    for (size_t rank = 0; rank < count; rank++) {
        result->ranked[rank] = models[order[rank]];
        result->ranked[rank].standing = standing_of(study, measure, order[rank], order[0]);
    }
    result->rows = result->ranked[0].rows;
    TRY(assess_draw(&assessment, order[0], &result->ranked[0]));
    return exchange_notes(job, result);
}

taut_status taut_compare(taut_source *source, const char *const *formulas,
                         const taut_options *options, taut_result **result, taut_error *error) {
    Call call = {TAUT_JOB_COMPARE, RESULT_COMPARISON, source, options, run_comparison, formulas};
    return call_job(call, result, error);
}
