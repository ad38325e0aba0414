/* What each check is given, and what they share. Most notes need an effect that is both large
 * enough to matter and too large to be chance. */
#pragma once

#include "checks/checks.h"
#include "checks/profile.h"
#include "checks/sentinel_pass.h"

/* One model of a study. A pass that does not apply is zeroed. */
typedef struct Case {
    const Study *study;
    size_t model;
    taut_result *result; /* has its scores, and takes the notes */

    SentinelRequest sentinel_requests[ROLE_COUNT];
    Pass sentinels[ROLE_COUNT];
    ProfileRequest profile_request;
    Pass profile;         /* of the last fold's test rows */
    const Study *by_time; /* the same models split by hidden_time_column, or NULL */

    bool explained; /* an earlier note says why the test error is high */
} Case;

typedef void Check(Case *subject);
Check check_biased, check_drift, check_few_rows, check_hidden_time, check_leak,
    check_missing_seasons, check_no_skill, check_overfit, check_poor_coverage, check_stale_model;

/* Fills in `profile`, unless the split is one that cannot drift. */
taut_status plan_profile(Case *subject);

/* Sets `by_time`, unless there is no need or no such split. */
taut_status retry_by_time(Study *study, const Study **by_time);

/* One-sided. They do not follow --level, so that a note means the same in every run. */
static const double SURE_OF_HARM = 0.975;
static const double SURE_OF_SKILL = 0.95;

/* A handful of groups or blocks can confirm nothing, however plain. The rows then serve. */
static inline const Draws *draws_for_notes(const Study *study) {
    enum { FEWEST_DRAWS = 8 };
    return study->draws.count >= FEWEST_DRAWS ? &study->draws : &study->rows;
}

static inline const Measure *case_measure(const Case *subject) {
    return subject->result->loss.estimator->measure;
}

/* Whether every column that goes into a slot passes a test. */
typedef bool ColumnTest(const Design *design, const ColumnRequest *column);
bool slot_reads_only(const Design *design, Slot slot, ColumnTest *passes);
ColumnTest is_time_of_split;

/* The logarithm of a model's test error, in the measure of its loss. */
Estimate log_test_error(const Study *study, size_t model);

/* Whether the test error is no more than what a perfect fit leaves. */
bool is_only_rounding(Loss loss, const Scores *scores);

/* The fit errs too, and shifts all its test rows alike. This is what that multiplies the variance
 * of a mean over the test rows by. */
double inflation_by_fit(const Case *subject);

/* The chance that `count` or more of `rows` test rows would do what each does with `probability`.
 * It allows for their being alike as much as the series SERIES_MISSED shows them to be. */
double chance_of_so_many(const Case *subject, int64_t count, int64_t rows, double probability);

/* Figures for a note. A share prints as 0% or 100% only if it is. */
Grouped three_digits(double value);
Grouped percent(double share);
