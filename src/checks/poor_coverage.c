/* Prediction intervals, or a quantile, that held clearly fewer test rows than they promise. */
#include "checks/case.h"

/* The odds of a miss, over those promised: 95% must fall below 92.7%, and 90% below 85.7%. */
static const double LEAST_ODDS_RATIO = 1.5;

/* The chance of a false alarm overall, and again for any of the levels. */
static const double FALSE_ALARMS = 0.01;

enum { MOST_NAMED = 4 };

static double promised_share(const taut_result *result) {
    double quantile = result->loss.quantile;
    return loss_has_chosen_quantile(result->loss) ? fmax(quantile, 1 - quantile) : result->level;
}

/* A high quantile is a ceiling, and a low one a floor. */
static int64_t count_missed(Loss loss, const Errors *errors) {
    if (!loss_has_chosen_quantile(loss))
        return errors->rows - errors->covered;
    return loss.quantile >= 0.5 ? errors->above : errors->below;
}

static Grouped share_held(Loss loss, const Errors *errors) {
    return percent(1 - (double)count_missed(loss, errors) / (double)errors->rows);
}

static bool falls_short(const Case *subject, const Errors *errors, double significance) {
    double promised = promised_share(subject->result);
    int64_t missed = count_missed(subject->result->loss, errors);
    return (double)missed * promised >
               LEAST_ODDS_RATIO * (double)(errors->rows - missed) * (1 - promised) &&
           chance_of_so_many(subject, missed, errors->rows, 1 - promised) < significance;
}

static void list_levels(const Case *subject, Listing *levels) {
    const Study *study = subject->study;
    const taut_result *result = subject->result;
    for (size_t i = 0; i < result->by_level_count; i++) {
        const LevelScore *level = &result->by_levels[i];
        const Errors *errors = &study->scored.levels[level->index];
        if (falls_short(subject, errors, FALSE_ALARMS / (double)result->by_level_count))
            listing_add(levels, "\"%s\" (%s of %s)", level->level,
                        share_held(result->loss, errors).text, grouped(errors->rows).text);
    }
}

void check_poor_coverage(Case *subject) {
    taut_result *result = subject->result;
    Loss loss = result->loss;
    bool of_quantile = loss_has_chosen_quantile(loss);
    if ((!of_quantile && isnan(result->scores.test.coverage)) ||
        is_only_rounding(loss, &result->scores))
        return;
    Errors test = study_test_errors(subject->study, subject->model);
    bool overall = falls_short(subject, &test, FALSE_ALARMS);
    Arena *arena = subject->study->job->scratch;
    Listing levels = {.text.arena = arena, .separator = ", ", .most = MOST_NAMED};
    list_levels(subject, &levels);
    if (!overall && levels.count == 0)
        return;

    Buffer text = {.arena = arena};
    Grouped promised = three_digits(100 * promised_share(result));
    if (of_quantile)
        buffer_print(&text,
                     "The %g quantile should have %s%% of the test rows at or %s it, and had",
                     loss.quantile, promised.text, loss.quantile >= 0.5 ? "below" : "above");
    else
        buffer_print(&text, "The prediction intervals should hold %s%% of the test rows, and held",
                     promised.text);
    buffer_print(&text, " %s%s", overall ? "only " : "", share_held(loss, &test).text);
    if (levels.count > 0)
        buffer_print(&text, ", %s too few where %s is %s", overall ? "with" : "but", result->by,
                     listing_end(&levels, "more"));
    notes_add(&result->notes, NOTE_POOR_COVERAGE, "%s. Do not rely on %s%s.", buffer_string(&text),
              of_quantile ? "it" : "them", overall ? "" : " there");
}
