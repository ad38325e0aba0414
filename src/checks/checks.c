/* Most notes need an effect that is both large enough to matter and too large to be chance. */
#include "checks/checks.h"

#include "checks/leak.h"

/* Of the two errors, in the target's units. */
static const double OVERFIT_RATIO = 1.25;

Grouped three_digits(double value) {
    if (fabs(value) >= 999.5 && fabs(value) < 1e15)
        return grouped(llround(value));
    Grouped out;
    print_to(out.text, sizeof out.text, "%.3g", value);
    return out;
}

static double error_in(Loss loss, const taut_metrics *metrics) {
    return measure_in(loss.estimator->measure, metrics);
}

/* A handful of groups or blocks can confirm nothing, however plain. The rows then serve. */
static const Draws *draws_for_notes(const Study *study) {
    enum { FEWEST_DRAWS = 8 };
    return study->draws.count >= FEWEST_DRAWS ? &study->draws : &study->rows;
}

Estimate log_test_error(const Study *study, size_t model) {
    Loss loss = study->groups[model].loss;
    Scores scores = study_scores(study, model);
    Estimate estimate = draws_log_mean(draws_for_notes(study), series_of(model, SERIES_OWN));
    estimate.value = log(error_in(loss, &scores.test));
    estimate.std_error /= loss.estimator->measure->is_root ? 2 : 1;
    return estimate;
}

bool is_only_rounding(Loss loss, const Scores *scores) {
    return error_in(loss, &scores->test) < 1e-9 * error_in(loss, &scores->baseline);
}

static void check_overfit(const Study *study, size_t model, taut_result *result) {
    const Scores *scores = &result->scores;
    const Fit *fit = study_fold_fit(study, model, 0);
    double train = error_in(result->loss, &scores->train);
    double test = error_in(result->loss, &scores->test);
    if (result->model->given || is_only_rounding(result->loss, scores) ||
        !(test > OVERFIT_RATIO * train))
        return;
    /* The training error is uncertain too, unless it was measured on the same rows. */
    Estimate excess = log_test_error(study, model);
    excess.value -= log(train);
    if (study->split.fold_count == 1 && !study->split.summary.leave_one_out)
        excess.std_error *= sqrt(1 + (double)scores->test.rows / (double)scores->train.rows);
    if (!(estimate_floor(excess, SURE_OF_HARM) > 0))
        return;
    int64_t coefficients = (int64_t)fit->rank;
    bool crowded = scores->train.rows < 20 * coefficients;
    notes_add(&result->notes, NOTE_OVERFIT,
              "The test error is well above the training error (%s %s against %s). With %s %s for "
              "%s training rows, %s.",
              result->loss.estimator->measure->heading, three_digits(test).text,
              three_digits(train).text, grouped(coefficients).text,
              plural(coefficients, "coefficient", "coefficients"), grouped(scores->train.rows).text,
              crowded ? "the model has probably fitted noise: try fewer terms, or more rows"
                      : "the likely cause is that the test rows behave differently");
}

static void check_skill(const Study *study, size_t model, taut_result *result) {
    const Scores *scores = &result->scores;
    bool ahead = scores->test.skill > 1e-9; /* rounding can favour the baseline's own formula */
    Estimate gain = draws_log_ratio(draws_for_notes(study), series_of(model, SERIES_BASELINE),
                                    series_of(model, SERIES_OWN));
    if (ahead && estimate_floor(gain, SURE_OF_SKILL) > 0)
        return;
    Buffer doubt = {.arena = study->job->scratch};
    if (ahead)
        buffer_print(&doubt, " On %s test %s, that difference could be chance.",
                     grouped(scores->test.rows).text, plural(scores->test.rows, "row", "rows"));
    notes_add(&result->notes, NOTE_NO_SKILL,
              "The model is %s than always predicting the training %s (test %s %s against %s).%s",
              ahead ? "not clearly better" : "no better", result->loss.estimator->centre,
              result->loss.estimator->measure->heading,
              three_digits(error_in(result->loss, &scores->test)).text,
              three_digits(error_in(result->loss, &scores->baseline)).text, buffer_string(&doubt));
}

void check_model(const Study *study, size_t model, taut_result *result) {
    const Fit *fit = study_final_fit(study, model);
    if (fit->squares && !result->model->given)
        leak_check(study->job, fit->squares);
    check_overfit(study, model, result);
    check_skill(study, model, result);
}
