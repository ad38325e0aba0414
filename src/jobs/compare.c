/* taut_compare: several models on the same rows, ranked. */
#include "jobs/assess.h"

/* The sums for paired differences grow with the square of the models. */
enum { MOST_FORMULAS = 50 };

static taut_status choose_measure(const Job *job, const Measure **measure) {
    const char *name = job->options.metric;
    *measure = name ? measure_named(name) : measure_of_loss(job->settings.losses[0]);
    if (!*measure)
        return FAIL(job->error, TAUT_BAD_USAGE, "--metric is rmse, mae or check, not \"%s\"", name);
    return TAUT_OK;
}

static taut_status check_request(const Job *job, size_t formula_count) {
    const taut_options *options = &job->options;
    const char *single = options->coef             ? "--coef"
                         : options->curve          ? "--curve"
                         : options->by             ? "--by"
                         : options->held_out.write ? "writing held-out predictions"
                                                   : NULL;
    if (single)
        return FAIL(job->error, TAUT_BAD_USAGE, "%s is for one model at a time\nuse evaluate",
                    single);
    if (formula_count == 0 || formula_count > MOST_FORMULAS)
        return FAIL(job->error, TAUT_BAD_USAGE, "compare takes from 1 to %d formulas, not %zu",
                    MOST_FORMULAS, formula_count);
    return TAUT_OK;
}

/* A model's metric in the user's units, and its rate of change with the mean of the ranked loss. */
static double metric_of(const Study *study, size_t model, Share *slope) {
    size_t series = series_of(model, SERIES_RANKED);
    double mean = draws_mean(&study->rows, series);
    double scale = design_target(study->job->design)->scale;
    if (study->ranking.kind == LOSS_SQUARED) {
        *slope = (Share){series, mean > 0 ? 0.5 / sqrt(mean) : 0};
        return sqrt(mean) / scale;
    }
    *slope = (Share){series, study->ranking.kind == LOSS_ABSOLUTE ? 2 : 1};
    return slope->factor * mean / scale;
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
    estimate.std_error /= design_target(study->job->design)->scale;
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

static bool has_note(const Notes *notes, taut_note note) {
    for (size_t i = 0; i < notes->count; i++)
        if (strcmp(notes->items[i].message, note.message) == 0)
            return true;
    return false;
}

static void pass_on_note(Notes *notes, taut_note note) {
    if (note.message && !has_note(notes, note) &&
        RESERVE(notes->arena, notes->items, notes->capacity, notes->count + 1))
        notes->items[notes->count++] = note;
}

static bool all_have_note(const taut_result *comparison, taut_note note) {
    for (size_t rank = 0; rank < comparison->ranked_count; rank++)
        if (!has_note(&comparison->ranked[rank].notes, note))
            return false;
    return true;
}

static const char *name_of(const Job *job, const taut_result *model) {
    if (job->settings.loss_count == 1)
        return model->formula;
    return arena_print(job->arena, "%s, %s loss", model->formula, loss_name(model->loss));
}

/* The comparison gets each model's notes, under its name unless all have the same, and each model
 * gets those that concern the rows. */
static taut_status exchange_notes(const Job *job, taut_result *comparison) {
    size_t shared = comparison->notes.count;
    for (size_t rank = 0; rank < comparison->ranked_count; rank++) {
        const taut_result *model = &comparison->ranked[rank];
        const char *name = name_of(job, model);
        TRY(arena_check(job->arena, job->error));
        for (size_t i = 0; i < model->notes.count; i++) {
            taut_note note = model->notes.items[i];
            if (!all_have_note(comparison, note))
                note.message = arena_print(job->arena, "[%s] %s", name, note.message);
            pass_on_note(&comparison->notes, note);
        }
    }
    for (size_t rank = 0; rank < comparison->ranked_count; rank++)
        for (size_t i = 0; i < shared; i++)
            pass_on_note(&comparison->ranked[rank].notes, comparison->notes.items[i]);
    return TAUT_OK;
}

static taut_status run_comparison(Job *job, Names formulas, taut_result *result) {
    const Measure *measure = NULL;
    TRY(check_request(job, formulas.count));
    TRY(choose_measure(job, &measure));
    Assessment assessment = {0};
    Study *study = &assessment.study;
    TRY(study_plan(study, job, (DesignSpec){.formulas = formulas}));
    bool off_centre = measure->loss == LOSS_QUANTILE && job->options.quantile > 0;
    study->ranking = (Loss){measure->loss, off_centre ? job->options.quantile : 0.5};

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
    TRY(assess_draw(&assessment, order[0], &result->ranked[0]));
    return exchange_notes(job, result);
}

taut_status taut_compare(taut_source *source, const char *const *formulas,
                         const taut_options *options, taut_result **result, taut_error *error) {
    TRY(result_new(RESULT_COMPARISON, result, error));
    Names names = {(const char **)formulas, 0};
    while (formulas[names.count])
        names.count++;
    Job job;
    taut_status status = job_init(&job, source, options, &(*result)->notes, error);
    if (status == TAUT_OK)
        status = run_comparison(&job, names, *result);
    return result_deliver(status, result, error);
}
