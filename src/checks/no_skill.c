/* A model that is not clearly better than its baseline. */
#include "checks/case.h"

void check_no_skill(Case *subject) {
    const Study *study = subject->study;
    size_t model = subject->model;
    taut_result *result = subject->result;
    const Measure *measure = case_measure(subject);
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
              measure->heading, three_digits(measure_in(measure, &scores->test)).text,
              three_digits(measure_in(measure, &scores->baseline)).text, buffer_string(&doubt));
}
