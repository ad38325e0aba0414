/* Most notes need an effect that is both large enough to matter and too large to be chance. */
#include "evaluate/checks.h"

#include "evaluate/leak.h"

/* Ratios of errors, in the target's units. */
static const double OVERFIT_RATIO = 1.25;
static const double HIDDEN_TIME_RATIO = 1.1;

/* One-sided. They do not follow --level, so that a note means the same in every run. */
static const double SURE_OF_HARM = 0.975;
static const double SURE_OF_SKILL = 0.95;

Grouped evidence(double value) {
    if (fabs(value) >= 999.5 && fabs(value) < 1e15)
        return grouped(llround(value));
    Grouped out;
    print_to(out.text, sizeof out.text, "%.3g", value);
    return out;
}

static double error_in(Loss loss, const taut_metrics *metrics) {
    return measure_in(measure_of_loss(loss), metrics);
}

/* A handful of groups or blocks can confirm nothing, however plain. The rows then serve. */
static const Units *witnesses(const Study *study) {
    enum { FEWEST_UNITS = 8 };
    return study->units.count >= FEWEST_UNITS ? &study->units : &study->rows;
}

/* The logarithm of a model's test error, as error_in gives it. */
static Estimate log_test_error(const Study *study, size_t model, const Scores *scores) {
    Loss loss = study_final_fit(study, model)->loss;
    Estimate estimate = units_log_mean(witnesses(study), series_of(model, SERIES_OWN));
    estimate.value = log(error_in(loss, &scores->test));
    estimate.std_error /= loss.kind == LOSS_SQUARED ? 2 : 1;
    return estimate;
}

static void check_overfit(const Study *study, size_t model, taut_result *result) {
    const Scores *scores = &result->scores;
    const Fit *fit = study_fold_fit(study, model, 0);
    double train = error_in(fit->loss, &scores->train);
    double test = error_in(fit->loss, &scores->test);
    /* What is left of a perfect fit is rounding, on either side. */
    bool negligible = test < 1e-9 * error_in(fit->loss, &scores->baseline);
    if (fit->given || negligible || !(test > OVERFIT_RATIO * train))
        return;
    /* The training error is uncertain too, unless it was measured on the same rows. */
    Estimate excess = log_test_error(study, model, scores);
    excess.value -= log(train);
    if (study->split.fold_count == 1 && !study->split.summary.leave_one_out)
        excess.std_error *= sqrt(1 + (double)scores->test.rows / (double)scores->train.rows);
    if (!(estimate_floor(excess, SURE_OF_HARM) > 0))
        return;
    int64_t coefficients = (int64_t)fit->squares.rank;
    bool crowded = scores->train.rows < 20 * coefficients;
    notes_add(&result->notes, NOTE_OVERFIT,
              "The test error is well above the training error (%s %s against %s). With %s %s for "
              "%s training rows, %s.",
              measure_of_loss(fit->loss)->heading, evidence(test).text, evidence(train).text,
              grouped(coefficients).text, plural(coefficients, "coefficient", "coefficients"),
              grouped(scores->train.rows).text,
              crowded ? "the model has probably fitted noise: try fewer terms, or more rows"
                      : "the likely cause is that the test rows behave differently");
}

static void check_skill(const Study *study, size_t model, taut_result *result) {
    const Fit *fit = study_fold_fit(study, model, 0);
    const Scores *scores = &result->scores;
    bool ahead = scores->test.skill > 1e-9; /* rounding can favour the baseline's own formula */
    Estimate gain = units_log_ratio(witnesses(study), series_of(model, SERIES_BASELINE),
                                    series_of(model, SERIES_OWN));
    if (ahead && estimate_floor(gain, SURE_OF_SKILL) > 0)
        return;
    static const char *const centres[] = {
        [LOSS_SQUARED] = "mean", [LOSS_ABSOLUTE] = "median", [LOSS_QUANTILE] = "quantile"};
    Buffer doubt = {.arena = study->job->arena};
    if (ahead)
        buffer_print(&doubt, " On %s test %s, that difference could be chance.",
                     grouped(scores->test.rows).text, plural(scores->test.rows, "row", "rows"));
    notes_add(&result->notes, NOTE_NO_SKILL,
              "The model is %s than always predicting the training %s (test %s %s against %s).%s",
              ahead ? "not clearly better" : "no better", centres[fit->loss.kind],
              measure_of_loss(fit->loss)->heading,
              evidence(error_in(fit->loss, &scores->test)).text,
              evidence(error_in(fit->loss, &scores->baseline)).text, buffer_string(&doubt));
}

void check_model(const Study *study, size_t model, taut_result *result) {
    leak_check(study->job, study_final_fit(study, model), &result->notes);
    check_overfit(study, model, result);
    check_skill(study, model, result);
}

static void compare_with_time(const Study *random, const Study *timed, size_t model,
                              taut_result *result) {
    Scores later = study_scores(timed, model);
    Estimate shuffled = log_test_error(random, model, &result->scores);
    Estimate excess = log_test_error(timed, model, &later);
    excess.value -= shuffled.value;
    excess.std_error = hypot(excess.std_error, shuffled.std_error);
    double error = error_in(result->loss, &later.test);
    bool negligible = error < 1e-9 * error_in(result->loss, &later.baseline);
    if (negligible ||
        !(excess.value > log(HIDDEN_TIME_RATIO) && estimate_floor(excess, SURE_OF_HARM) > 0))
        return;
    const char *column = timed->split.summary.column;
    notes_add(&result->notes, NOTE_HIDDEN_TIME,
              "The random split flatters the model: its test %s is %s, but %s when the latest 20%% "
              "of rows by %s are held out. To judge a forecast, use --time %s.",
              measure_of_loss(result->loss)->heading,
              evidence(error_in(result->loss, &result->scores.test)).text, evidence(error).text,
              column, column);
}

static taut_status study_by_time(Study *timed, Job *job, const DesignSpec *spec) {
    TRY(study_plan(timed, job, (DesignSpec){.formulas = spec->formulas, .dot = spec->dot}));
    TRY(study_fit(timed));
    return study_score(timed);
}

taut_status check_hidden_time(Study *study, taut_result *models) {
    Job *job = study->job;
    const char *dates = first_date_column(&job->executor.source->schema);
    if (study->split.summary.kind != SPLIT_RANDOM || !dates || job->settings.given)
        return TAUT_OK;
    Job again = *job;
    Notes unwanted = {.arena = job->arena};
    again.notes = &unwanted;
    again.options =
        (taut_options){.time = dates, .where = job->options.where, .weights = job->options.weights};
    Study timed;
    taut_status status = study_by_time(&timed, &again, &job->design->spec);
    job->executor = again.executor;
    /* Dates that allow no split by time are no fault in the split that was asked for. */
    if (status == TAUT_BAD_DATA)
        return TAUT_OK;
    for (size_t model = 0; status == TAUT_OK && model < study->model_count; model++)
        compare_with_time(study, &timed, model, &models[model]);
    return status;
}
