/* A test error that is well above the training error, and that no other note explains. */
#include "checks/case.h"

/* Of the two errors, in the target's units. */
static const double OVERFIT_RATIO = 1.25;

/* Each absorbed factor counts for its levels but one, and between them they hold a constant. */
static int64_t count_coefficients(const Fit *fit) {
    const Effects *effects = &fit->predictor.linear.effects;
    size_t count = fit->rank + (effects->factor_count > 0);
    for (size_t f = 0; f < effects->factor_count; f++)
        count += effects_level_count(effects, f) - 1;
    return (int64_t)count;
}

static const char *cure_for(Loss loss) {
    if (loss.estimator == ESTIMATORS[0])
        return "--penalty ridge or lasso, fewer terms, or more rows";
    return loss.estimator->penalty && loss.penalty.rule == LAMBDA_GIVEN
               ? "a larger --lambda, fewer terms, or more rows"
               : "fewer terms, or more rows";
}

void check_overfit(Case *subject) {
    taut_result *result = subject->result;
    const Scores *scores = &result->scores;
    const Measure *measure = case_measure(subject);
    double train = measure_in(measure, &scores->train);
    double test = measure_in(measure, &scores->test);
    /* Training errors are of one step, and cannot be set beside those of several. */
    if (subject->explained || subject->study->models[subject->model].errors_compound ||
        result->model->given || is_only_rounding(result->loss, scores) ||
        !(test > OVERFIT_RATIO * train))
        return;
    Estimate excess = log_test_error(subject->study, subject->model);
    excess.value -= log(train);
    excess.std_error *= sqrt(inflation_by_fit(subject));
    if (!(estimate_floor(excess, SURE_OF_HARM) > 0))
        return;
    int64_t coefficients = count_coefficients(study_fold_fit(subject->study, subject->model, 0));
    bool crowded = scores->train.rows < 20 * coefficients;
    notes_add(&result->notes, NOTE_OVERFIT,
              "The test error is well above the training error (%s %s against %s). With %s %s for "
              "%s training rows, %s%s.",
              measure->heading, three_digits(test).text, three_digits(train).text,
              grouped(coefficients).text, plural(coefficients, "coefficient", "coefficients"),
              grouped(scores->train.rows).text,
              crowded ? "the model has probably fitted noise: try "
                      : "the likely cause is that the test rows behave differently",
              crowded ? cure_for(result->loss) : "");
}
