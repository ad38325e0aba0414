/* taut_forecast: a fit of all history, its predictions of the future, and a backtest to say how far
 * to trust them. */
#include "design/transform.h"
#include "forecast/outlook.h"
#include "jobs/assess.h"
#include "jobs/call.h"
#include "jobs/fit.h"
#include "model/conflicts.h"

/* Each fold is a fit of its own, and is tested for so many horizons. */
typedef struct {
    size_t folds, horizons;
} Schedule;

/* The steps between the first row that has all its lags and the last target. */
static double usable_steps(const Future *future) {
    const Lags *lags = &future->lags;
    double first = INFINITY;
    double last = -INFINITY;
    double warm_up = 0;
    for (size_t s = 0; s < lags->history.series_count; s++) {
        if (lags->ends.first[s] == lags->history.starts[s])
            continue;
        first = fmin(first, lags->history.ticks[lags->history.starts[s]]);
        last = fmax(last, future_origin(future, s));
    }
    for (size_t i = 0; i < lags->lag_count; i++) {
        const Lag *lag = &lags->lags[i];
        warm_up = fmax(warm_up, lag->reach.ticks + fmax(lag->track->window.ticks - 1, 0));
    }
    return last - first - warm_up;
}

/* As many as the intervals need, within the later half of the history; or two, in its later two
 * thirds. */
static size_t count_windows(const Future *future) {
    const double usual = 20;
    const double errors_wanted = 200;
    double horizon = (double)future->horizon;
    double room = usable_steps(future) / horizon;
    double wanted = fmax(usual, ceil(errors_wanted / (double)future->wanted_count));
    return (size_t)fmax(fmin(floor(room / 2), wanted), room >= 3 ? 2 : 0);
}

static Schedule schedule_of(size_t windows) {
    enum { MOST = 10 };
    size_t horizons = (windows + MOST - 1) / MOST;
    return (Schedule){windows / horizons, horizons};
}

/* An evaluation inside the forecast. It must not be moved. */
typedef struct {
    Job job;
    Assessment assessment;
    taut_result *result;
} Rehearsal;

static taut_status rehearse(const Future *future, Schedule schedule, Rehearsal *rehearsal) {
    const History *history = &future->lags.history;
    const Job *outer = history->job;
    Job *job = &rehearsal->job;
    *rehearsal = (Rehearsal){*outer, .assessment.backtester.of_forecast = &future->lags,
                             .result = NEW(outer->arena, taut_result, 1)};
    job->options.horizon = arena_print(outer->arena, "%zu", future->horizon);
    TRY(arena_check(outer->arena, outer->error));
    result_init(rehearsal->result, RESULT_EVALUATION, outer->arena);
    job->notes = &rehearsal->result->notes;
    job->options.time = history->design->spec.time;
    job->options.held_out = (taut_writer){0};

    Study *study = &rehearsal->assessment.study;
    TRY(study_plan(
        study, job,
        &(DesignSpec){.formula = history->design->spec.formula, .dot = history->design->spec.dot},
        1));
    TimeSpan window = history->clock.step;
    window.length *= (double)(future->horizon * schedule.horizons);
    study->split.size = (TestSize){SIZE_SPAN, .span = window};
    study->split.fold_count = job->options.folds ? study->split.fold_count : schedule.folds;
    TRY(assess(&rehearsal->assessment, rehearsal->result, rehearsal->result));
    return assess_draw(&rehearsal->assessment, 0, rehearsal->result);
}

/* The whole table has been fitted, so a fault of the data can only be that some fold has too few
 * rows, and fewer windows are tried. If even two fail, `rehearsal` has no result. */
static taut_status backtest(const Future *future, Rehearsal *rehearsal) {
    if (future->lags.history.job->options.folds)
        return rehearse(future, (Schedule){0, 1}, rehearsal);
    for (size_t windows = count_windows(future); windows >= 2; windows /= 2) {
        taut_status status = rehearse(future, schedule_of(windows), rehearsal);
        if (status != TAUT_BAD_DATA)
            return status;
    }
    rehearsal->result = NULL;
    return TAUT_OK;
}

/* The backtest's other notes are of its own fits, or of intervals that the forecast does not use.
 */
static void take_verdicts(const taut_result *evaluation, Notes *notes) {
    static const NoteCode codes[] = {NOTE_NAIVE_WINS, NOTE_BROKEN_LAGS, NOTE_LEAK,
                                     NOTE_NO_SKILL,   NOTE_BIASED,      NOTE_FEW_ROWS};
    for (size_t c = 0; c < COUNT_OF(codes); c++)
        notes_copy(notes, &evaluation->notes, codes[c]);
}

static taut_status run_forecast(Job *job, const void *formula, taut_result *result) {
    Fit fit = {.rows = EVERY_ROW};
    FitGroup group = {.fits = &fit, .count = 1};
    Future future = {0};
    TRY(settings_single_loss(&job->settings, &group.loss, job->error));
    TRY(job_build_design(job, (DesignSpec){.formula = formula}, NULL, &group.design));
    TRY(loss_suit_design(job, group.design, &group.loss));
    TRY(terms_refuse_leak(&group.design->terms, job->error));
    job->options.original |= transform_can_be_undone(design_left_side(group.design).transform);
    TRY(future_load(&future, job, group.design));
    TRY(fit_and_look(job, &group, result));
    TRY(fit_report(job, &group, result));
    if (job->options.future)
        result_note_reading(result, job->options.future);

    Outlook outlook;
    Rehearsal rehearsal;
    Bands bands;
    TRY(outlook_predict(&future, &group, &outlook));
    TRY(backtest(&future, &rehearsal));
    if (rehearsal.result) {
        TRY(bands_learn(&rehearsal.assessment.backtester, future.horizon, &bands));
        take_verdicts(rehearsal.result, job->notes);
    }
    result->forecast = NEW(job->arena, Forecast, 1);
    TRY(arena_check(job->arena, job->error));
    TRY(outlook_report(&future, &outlook, rehearsal.result ? &bands : NULL, result->forecast));
    result->forecast->evaluation = rehearsal.result;
    return job->options.held_out.write ? forecast_write(job, result->forecast) : TAUT_OK;
}

taut_status taut_forecast(taut_source *source, const char *formula, const taut_options *options,
                          taut_result **result, taut_error *error) {
    Call call = {TAUT_JOB_FORECAST, RESULT_FORECAST, source, options, run_forecast, formula};
    return call_job(call, result, error);
}
