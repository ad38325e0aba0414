/* Predictions that are too high or too low for most of the test rows. */
#include "checks/case.h"

/* Of the RMSE. With normal errors, 72% then have one sign. */
static const double LEAST_BIAS = 0.5;

static const double FALSE_ALARMS = 0.01; /* of a quantile, on either side */

/* Each of these returns 1 if the targets lie too high, -1 if too low, and otherwise 0. */

/* Skewed errors mostly have one sign even about a true mean, so it is their mean that counts. */
static int lean_of_mean(const Case *subject) {
    const taut_metrics *test = &subject->result->scores.test;
    Share error = {series_of(subject->model, SERIES_ERROR), test->bias > 0 ? 1 : -1};
    Estimate bias = draws_estimate(draws_for_notes(subject->study), error, (Share){0});
    bias.std_error *= sqrt(inflation_by_fit(subject));
    bool leans =
        fabs(test->bias) >= LEAST_BIAS * test->rmse && estimate_floor(bias, SURE_OF_HARM) > 0;
    return leans ? (int)error.factor : 0;
}

/* One side has so many rows that the other has under half of its due. */
static int lean_of_quantile(const Case *subject, const Errors *test) {
    double quantile = subject->result->loss.quantile;
    bool high = (double)test->above > (1 - quantile) * (double)test->rows;
    int64_t count = high ? test->above : test->below;
    double due = high ? 1 - quantile : quantile;
    bool leans = (double)count > (1 + due) / 2 * (double)test->rows &&
                 chance_of_so_many(subject, count, test->rows, due) < FALSE_ALARMS / 2;
    return leans ? (high ? 1 : -1) : 0;
}

void check_biased(Case *subject) {
    taut_result *result = subject->result;
    Errors test = study_test_errors(subject->study, subject->model);
    bool of_mean = isnan(result->loss.quantile);
    int lean = of_mean ? lean_of_mean(subject) : lean_of_quantile(subject, &test);
    double share = (double)(lean > 0 ? test.above : test.below) / (double)test.rows;
    if (lean == 0 || share <= 0.5 || is_only_rounding(result->loss, &result->scores))
        return;
    subject->explained = true;
    Buffer text = {.arena = subject->study->job->scratch};
    buffer_print(&text, "The predictions are too %s: %s lies %s them in %s of the test rows",
                 lean > 0 ? "low" : "high", result->target, lean > 0 ? "above" : "below",
                 percent(share).text);
    if (of_mean)
        buffer_print(&text, ", and the mean error is %s",
                     three_digits(result->scores.test.bias).text);
    else
        buffer_print(&text, ", not %s",
                     percent(lean > 0 ? 1 - result->loss.quantile : result->loss.quantile).text);
    notes_add(
        &result->notes, NOTE_BIASED, "%s. %s", buffer_string(&text),
        split_is_ordered(&subject->study->split.summary)
            ? "The cause may be a trend, a season or a change of level that the formula lacks."
            : "The test rows may differ in some way that the formula lacks, such as a trend.");
}
