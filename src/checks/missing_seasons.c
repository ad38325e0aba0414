/* A test period that covers only part of the year, when the target varies with the season. */
#include "checks/case.h"

#include "numeric/distributions.h"
#include "table/date.h"

static const double SHORTEST_HISTORY = 360.0 * SECONDS_PER_DAY;
static const double LEAST_SEASONAL_SHARE = 0.15; /* of the target's variance, between the months */
static const double FALSE_ALARMS = 0.01;

enum { MONTHS_IN_A_SEASON = 3 };

/* A one-way analysis of variance. */
static bool varies_by_month(const Moments months[MONTH_COUNT]) {
    Moments all = {0};
    double within = 0;
    double degrees = -1;
    for (size_t month = 0; month < MONTH_COUNT; month++) {
        moments_merge(&all, months[month]);
        within += months[month].squares;
        degrees += months[month].weight > 0;
    }
    double between = all.squares - within;
    double spare = all.weight - degrees - 1;
    return between > LEAST_SEASONAL_SHARE * all.squares &&
           f_upper_tail(between / degrees / (within / spare), degrees, spare) < FALSE_ALARMS;
}

void check_missing_seasons(Case *subject) {
    const Profile *profile = subject->profile.state;
    taut_result *result = subject->result;
    const Scores *scores = &result->scores;
    /* A span in --test is a horizon: whoever gives one has chosen the period. */
    if (!profile || !result->split.dated || subject->study->split.size.kind == SIZE_SPAN ||
        scores->test_keys.last - scores->train_keys.first < SHORTEST_HISTORY)
        return;
    CivilTime first = date_to_civil(scores->test_keys.first);
    CivilTime last = date_to_civil(scores->test_keys.last);
    int tested = (last.year - first.year) * MONTH_COUNT + last.month - first.month + 1;
    int lacking = 0;
    for (int later = tested; later < MONTH_COUNT; later++)
        lacking += profile->months[(first.month - 1 + later) % MONTH_COUNT].weight > 0;
    if (lacking < MONTHS_IN_A_SEASON || !varies_by_month(profile->months))
        return;
    notes_add(&result->notes, NOTE_MISSING_SEASONS,
              "No test row is from %s to %s, and %s varies over the year, so the error in those "
              "months may differ. %s",
              MONTH_NAMES[last.month % MONTH_COUNT],
              MONTH_NAMES[(first.month + MONTH_COUNT - 2) % MONTH_COUNT], result->target,
              scores->test_keys.last - scores->train_keys.first < 2 * SHORTEST_HISTORY
                  ? "A backtest, such as --folds 5, tests more of them."
                  : "--test 52w tests a whole year.");
}
