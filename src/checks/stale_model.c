/* A model that is to be kept, although it was fitted without the latest rows. */
#include "checks/case.h"

void check_stale_model(Case *subject) {
    taut_result *result = subject->result;
    if (!subject->study->job->options.will_save || !split_is_ordered(&result->split) ||
        result->refitted || result->model->given)
        return;
    int64_t omitted =
        result->scores.test.rows + result->scores.test.unscored + result->split.gap_rows;
    notes_add(&result->notes, NOTE_STALE_MODEL,
              "The saved model was fitted without the latest %s %s, which %s held out. --refit "
              "scores it in the same way, and then saves a fit on all the rows.",
              grouped(omitted).text, plural(omitted, "row", "rows"),
              plural(omitted, "was", "were"));
}
