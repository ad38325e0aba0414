/* Dated rows that were not split by time are evaluated again, by time. That would double the job,
 * so a long table is first tried on a thinned copy of it, which is usually enough to clear it.
 * That saves about a quarter of the job, even with the column store. */
#include "checks/case.h"
#include "table/thinned.h"

/* Of the two errors, in the target's units. */
static const double HIDDEN_TIME_RATIO = 1.1;

enum { THINNING = 10, FEWEST_ROWS_TO_THIN = 200000, FEWEST_UNITS_TO_THIN = 16 };

/* The same models on a split by time. It must not be moved. Threads and progress belong to the
 * executor, which is the job's own. */
typedef struct {
    Job job;
    Notes unwanted;
    Study study;
} Retrial;

static taut_status run_retrial(const Study *study, Executor executor, const char *dates,
                               Retrial *retrial) {
    const Job *job = study->job;
    *retrial = (Retrial){.job = *job, .unwanted.arena = job->scratch};
    retrial->job.arena = job->scratch;
    retrial->job.notes = &retrial->unwanted;
    retrial->job.executor = executor;
    retrial->job.options = (taut_options){.time = dates,
                                          .series = job->options.series,
                                          .where = job->options.where,
                                          .weights = job->options.weights,
                                          .impute = job->options.impute,
                                          .original = job->options.original};
    size_t count = study->model_count / job->settings.loss_count;
    DesignSpec *specs = NEW_RAW(job->scratch, DesignSpec, count);
    TRY(arena_check(job->scratch, job->error));
    for (size_t s = 0; s < count; s++) {
        const DesignSpec *spec = &study->groups[s * job->settings.loss_count].design->spec;
        specs[s] = (DesignSpec){.formula = spec->formula, .dot = spec->dot};
    }
    TRY(study_plan(&retrial->study, &retrial->job, specs, count));
    TRY(study_cut(&retrial->study));
    TRY(study_fit(&retrial->study));
    return study_score(&retrial->study);
}

/* The logarithm of the error by time over the error of the split that was asked for. */
static Estimate excess_of(const Study *asked, const Study *timed, size_t model) {
    Estimate own = log_test_error(asked, model);
    Estimate excess = log_test_error(timed, model);
    excess.value -= own.value;
    excess.std_error = hypot(excess.std_error, own.std_error);
    return excess;
}

static taut_status try_thinned(const Study *study, const char *dates, bool *cleared) {
    Executor executor = study->job->executor;
    if (executor.source->row_estimate < FEWEST_ROWS_TO_THIN ||
        executor.source->unit_count < FEWEST_UNITS_TO_THIN)
        return TAUT_OK;
    ThinnedSource thinned = source_thinned(executor.source, executor.starts, THINNING);
    executor.source = &thinned.head;
    executor.starts = NULL;
    Retrial retrial;
    taut_status status = run_retrial(study, executor, dates, &retrial);
    study->job->executor.scans_run = retrial.job.executor.scans_run;
    *cleared = status == TAUT_OK;
    for (size_t model = 0; *cleared && model < study->model_count; model++)
        *cleared = estimate_ceiling(excess_of(study, &retrial.study, model), SURE_OF_HARM) <
                   log(HIDDEN_TIME_RATIO);
    return status == TAUT_BAD_DATA ? TAUT_OK : status;
}

void check_hidden_time(Case *subject) {
    const Study *asked = subject->study;
    const Study *timed = subject->by_time;
    size_t model = subject->model;
    taut_result *result = subject->result;
    if (!timed)
        return;
    Scores later = study_scores(timed, model);
    Estimate excess = excess_of(asked, timed, model);
    if (is_only_rounding(result->loss, &later) ||
        !(excess.value > log(HIDDEN_TIME_RATIO) && estimate_floor(excess, SURE_OF_HARM) > 0))
        return;
    const Measure *measure = result->loss.estimator->measure;
    const char *column = timed->split.summary.column;
    notes_add(&result->notes, NOTE_HIDDEN_TIME,
              "The %s flatters the model: its test %s is %s, but %s when the latest 20%% "
              "of rows by %s are held out. To judge a forecast, use --time %s.",
              asked->split.summary.kind == SPLIT_RANDOM ? "random split" : "split in file order",
              measure->heading, three_digits(measure_in(measure, &result->scores.test)).text,
              three_digits(measure_in(measure, &later.test)).text, column, column);
}

const char *hidden_time_column(const Study *study) {
    const Job *job = study->job;
    SplitKind kind = study->split.summary.kind;
    bool blind =
        kind == SPLIT_RANDOM || (kind == SPLIT_LAST && !job->options.folds && !job->options.test);
    if (!blind || job->settings.given)
        return NULL;
    const Schema *schema = &job->executor.source->schema;
    const char *column = first_date_column(schema);
    for (size_t c = 0; !column && c < schema->count; c++)
        column = schema->columns[c].holds_years ? schema->columns[c].name : NULL;
    return column;
}

taut_status retry_by_time(Study *study, const Study **by_time) {
    Job *job = study->job;
    const char *dates = hidden_time_column(study);
    if (!dates)
        return TAUT_OK;
    bool cleared = false;
    TRY(try_thinned(study, dates, &cleared));
    if (cleared)
        return TAUT_OK;
    Retrial *retrial = NEW(job->scratch, Retrial, 1);
    TRY(arena_check(job->scratch, job->error));
    taut_status status = run_retrial(study, job->executor, dates, retrial);
    job->executor = retrial->job.executor;
    *by_time = status == TAUT_OK ? &retrial->study : NULL;
    /* Dates that allow no split by time are no fault in the split that was asked for. */
    return status == TAUT_BAD_DATA ? TAUT_OK : status;
}
