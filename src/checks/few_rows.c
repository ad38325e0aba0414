/* A handful of rows that make most of the test error. */
#include "checks/case.h"

#include "numeric/distributions.h"

static const double LEAST_DISTANCE = 5;  /* in root mean squares of the other rows' errors */
static const double LEAST_SHARE = 0.02;  /* of the whole loss, for a row to be worth naming */
static const double FALSE_ALARMS = 0.01; /* if errors are normal; it matters in a short test set */

/* The whole of some series over the test rows. */
static double total_of(const Case *subject, Series series) {
    return draws_total(&subject->study->rows, series_of(subject->model, series));
}

/* How many of the worst rows stand far out from all the rest. */
static size_t count_wild(const Case *subject, const WorstRow *worst) {
    double rows = (double)subject->result->scores.test.rows;
    double rest = total_of(subject, SERIES_SQUARED);
    size_t wild = 0;
    for (size_t count = 1; count <= WORST_ROW_COUNT && 4 * (double)count <= rows; count++) {
        const WorstRow *row = &worst[count - 1];
        double others = rows - (double)count;
        double distance = fmax(LEAST_DISTANCE, t_quantile(1 - FALSE_ALARMS / 2 / rows, others));
        rest -= row->squared_error;
        if (row->loss >= LEAST_SHARE * total_of(subject, SERIES_OWN) &&
            row->squared_error > distance * distance * rest / others)
            wild = count;
    }
    return wild;
}

/* ": lines 7, 40", ": rows 7, 40" or, in a table of several files, ": a.csv:7, b.csv:40". */
static const char *places_words(const Case *subject, const WorstRow *worst, size_t count) {
    const taut_source *source = subject->study->executors[ROLE_TEST]->source;
    Buffer text = {.arena = subject->study->job->scratch};
    for (size_t i = 0; subject->study->needs_lines && i < count; i++) {
        Place place = source_place(source, worst[i].line);
        bool named = place.name &&
                     (study_has_test_file(subject->study) || strcmp(place.name, source->name) != 0);
        buffer_add(&text, i > 0 ? ", " : ": ");
        if (named)
            buffer_print(&text, "%s:", place.name);
        else if (i == 0)
            buffer_print(&text, "%s%s ", place.name ? "line" : "row", count > 1 ? "s" : "");
        buffer_print(&text, "%lld", (long long)place.line);
    }
    return buffer_string(&text);
}

void check_few_rows(Case *subject) {
    taut_result *result = subject->result;
    const WorstRow *worst = subject->study->scored.worst[subject->model].rows;
    size_t count = count_wild(subject, worst);
    double share = 0;
    for (size_t i = 0; i < count; i++)
        share += worst[i].loss / total_of(subject, SERIES_OWN);
    if (!(share > 0.5) || is_only_rounding(result->loss, &result->scores))
        return;
    subject->explained = true;
    notes_add(&result->notes, NOTE_FEW_ROWS,
              "%zu of the %s test rows %s %s of the %serror%s. Look for a wrong cell, or "
              "for a case unlike any in training.",
              count, grouped(result->scores.test.rows).text, count == 1 ? "makes" : "make",
              percent(fmin(share, 1)).text, case_measure(subject)->is_root ? "squared " : "",
              places_words(subject, worst, count));
}
