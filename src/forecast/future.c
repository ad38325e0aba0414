#include "forecast/future.h"

#include "forecast/backtest.h"

/* A column that predictions need and that new times could not supply, or NULL. */
static taut_status find_unknown_column(const Job *job, const Design *design, const char **name) {
    const Design *applied = NULL;
    TRY(design_apply(job->scratch, design,
                     (DesignSpec){.schema = design->spec.schema, .predicting = true}, &applied,
                     job->error));
    *name = NULL;
    for (size_t r = 0; !*name && r < applied->program.request_count; r++) {
        const ColumnRequest *request = &applied->program.requests[r];
        bool known = request->looks_back || request->column == design->time;
        for (size_t c = 0; c < design->series_count; c++)
            known |= request->column == design->series[c];
        *name = known ? NULL : request->name;
    }
    return TAUT_OK;
}

static taut_status refuse_unknown(const Job *job, const char *name) {
    return FAIL(job->error, TAUT_BAD_DATA,
                "--horizon alone gives only new times, and the formula needs the future of %s\n"
                "give its values with --future FILE, or in rows that leave the target blank; or "
                "lag it by the whole horizon",
                name);
}

static taut_status read_targets(Future *future) {
    const History *history = &future->lags.history;
    const Job *job = history->job;
    TRY(lags_read_target_column(&future->lags, false, &future->targets));
    size_t *first = NEW_RAW(job->scratch, size_t, history->series_count);
    TRY(arena_check(job->scratch, job->error));
    for (size_t s = 0; s < history->series_count; s++)
        for (first[s] = history->starts[s + 1];
             first[s] > history->starts[s] && isnan(future->targets[first[s] - 1]);)
            first[s]--;
    return series_ends_new(history, first, &future->lags.ends);
}

static taut_status refuse_row(const Future *future, size_t row) {
    const History *history = &future->lags.history;
    const Job *job = history->job;
    size_t position = history->positions[row];
    size_t series = history->series[row];
    if (position == NO_POSITION)
        error_set(job->error, TAUT_BAD_DATA,
                  "row %s lacks its time or its series\nfill it in, or remove the row",
                  grouped((int64_t)(row - history->part_starts[1] + 1)).text);
    else
        error_set(job->error, TAUT_BAD_DATA,
                  "%s %s is not in the future: %s has a target for %s\nkeep only later rows, or "
                  "use predict",
                  history->design->spec.time, history_time_name(history, history->keys[position]),
                  history_series_name(history, series),
                  history_time_name(history, history->keys[future->lags.ends.first[series] - 1]));
    return source_locate(future->executor.source, 0, 0, job->error);
}

/* A row is left out only if --where is known to be false of it, which `Sales > 0` is not. */
static taut_status choose_rows(Future *future) {
    History *history = &future->lags.history;
    const Job *job = history->job;
    double *conditions = NULL;
    if (job->options.where) {
        Expression *condition = NULL;
        TRY(expression_parse(job->scratch, "--where", job->options.where, &condition, job->error));
        TRY(lags_read_target(&future->lags, condition, false, &conditions));
    }
    future->wanted = NEW(job->scratch, bool, future->lags.ends.count);
    bool *to_come = NEW(job->scratch, bool, history->part_starts[1]);
    TRY(arena_check(job->scratch, job->error));
    for (size_t row = 0; row < history->part_starts[MOST_PARTS]; row++) {
        bool in_table = row < history->part_starts[1];
        size_t end = end_index_of_row(history, &future->lags.ends, row);
        if (end == NO_POSITION && !in_table)
            return refuse_row(future, row);
        if (end == NO_POSITION)
            continue;
        bool passes = !conditions || conditions[history->positions[row]] != 0;
        future->wanted[end] = passes && !(in_table && job->options.future);
        if (in_table) {
            to_come[row] = true;
            history->to_come = to_come;
        }
    }
    return TAUT_OK;
}

/* Drops the series' rows beyond --horizon, and finds how far ahead the others reach. */
static taut_status limit_series(Future *future, size_t series, Reach horizon, size_t *steps) {
    const History *history = &future->lags.history;
    const SeriesEnds *ends = &future->lags.ends;
    const Job *job = history->job;
    for (size_t p = ends->first[series]; p < history->starts[series + 1]; p++) {
        bool *wanted = &future->wanted[end_index(ends, series, p)];
        if (!*wanted)
            continue;
        if (ends->first[series] == history->starts[series])
            return FAIL(job->error, TAUT_BAD_DATA,
                        "%s has no history to forecast from\ncheck its spelling, or leave its rows "
                        "out with --where",
                        history_series_name(history, series));
        double origin = future_origin(future, series);
        *wanted =
            job->options.future || horizon.ticks == 0 ||
            history->ticks[p] < clock_move(&history->clock, origin, horizon, 1) - TICK_ROUNDING;
        future->wanted_count += *wanted;
        *steps = *wanted ? steps_beyond(origin, history->ticks[p]) + 1 : *steps;
    }
    return TAUT_OK;
}

/* It is that of the series that are up to date: one that stopped long ago must not lengthen it. */
static taut_status find_horizon(Future *future) {
    const History *history = &future->lags.history;
    const Job *job = history->job;
    Reach horizon;
    TRY(reach_of_option(history, "--horizon", job->options.horizon, &horizon));
    double latest = -INFINITY;
    for (size_t s = 0; s < history->series_count; s++) {
        size_t steps = 0;
        TRY(limit_series(future, s, horizon, &steps));
        if (steps == 0 || future_origin(future, s) < latest)
            continue;
        future->horizon =
            future_origin(future, s) > latest ? steps : size_max(future->horizon, steps);
        latest = future_origin(future, s);
    }
    if (horizon.ticks == 0 || future->wanted_count == 0)
        return TAUT_OK;
    size_t asked = (size_t)round(clock_move(&history->clock, latest, horizon, 1) - latest);
    if (asked < future->horizon)
        return FAIL(job->error, TAUT_BAD_DATA,
                    "the future reaches %s ahead, which is beyond --horizon %s\nleave --horizon "
                    "out, and it is as long as the future",
                    clock_spell(&history->clock, (double)future->horizon).text,
                    job->options.horizon);
    future->horizon = asked;
    return TAUT_OK;
}

static taut_status refuse_no_future(const Lags *lags) {
    const Job *job = lags->history.job;
    if (lags->ends.count > 0 && job->options.where)
        return FAIL(job->error, TAUT_BAD_DATA,
                    "no row of the future passes --where\nuse a condition that holds for the rows "
                    "to forecast too");
    if (lags->history.count == 0)
        return FAIL(job->error, TAUT_BAD_DATA,
                    "there is nothing to forecast from: no row has its time%s\n"
                    "inspect shows how each column reads",
                    job->options.series ? " and its series" : "");
    if (job->options.future)
        return FAIL(job->error, TAUT_BAD_DATA,
                    "there is nothing to forecast: the future has no rows\n"
                    "give it a row for each series and time to predict");
    return FAIL(job->error, TAUT_BAD_DATA,
                "there is nothing to forecast: no row comes after the last target\n"
                "give the rows with --future FILE, or add rows that leave the target blank, or say "
                "how far to go with --horizon");
}

taut_status future_load(Future *future, Job *job, const Design *design) {
    History *history = &future->lags.history;
    const char *unknown = NULL;
    taut_source *rows = job->options.future;
    if (rows)
        TRY(job_fetch_rows(job, &rows, "--future"));
    TRY(lags_request_columns(job, design, true));
    TRY(job_store_columns(job, design, NULL));
    future->executor = (Executor){rows, &job->options, job->scratch, .error = job->error};
    *history = (History){job, design, .parts = {&job->executor, rows ? &future->executor : NULL}};
    TRY(history_load(history, &(bool){false}));
    if (!rows && job->options.horizon) {
        TRY(find_unknown_column(job, design, &unknown));
        future->made_up = !unknown;
    }
    if (future->made_up)
        TRY(future_add_new_times(future));
    TRY(history_read_offsets(history, &future->offsets));
    TRY(lags_compute(&future->lags));
    TRY(read_targets(future));
    TRY(choose_rows(future));
    /* With lags, it is wrapped already. */
    if (history->to_come && future->lags.lag_count == 0)
        TRY(lags_wrap_source(&future->lags, 0));
    TRY(find_horizon(future));
    if (future->wanted_count > 0)
        return TAUT_OK;
    return unknown ? refuse_unknown(job, unknown) : refuse_no_future(&future->lags);
}

static taut_status check_lag(const Future *future, const Lag *lag, size_t series, size_t position) {
    const History *history = &future->lags.history;
    const Job *job = history->job;
    double tick = clock_move(&history->clock, history->ticks[position], lag->reach, -1);
    double origin = future_origin(future, series);
    size_t source = lag_source(history, lag, series, position);
    if (tick < origin - TICK_ROUNDING)
        return TAUT_OK;
    if (source != NO_POSITION)
        return future->made_up && isinf(lag->track->target_distance) &&
                       isnan(lag->track->values[source])
                   ? refuse_unknown(job, lag->track->label)
                   : TAUT_OK;
    double skipped =
        clock_key_after(&history->clock, history->keys[future->lags.ends.first[series] - 1],
                        steps_beyond(origin, tick) + 1);
    return FAIL(job->error, TAUT_BAD_DATA, "the future of %s skips %s, which %s needs for %s\n%s",
                history_series_name(history, series), history_time_name(history, skipped),
                lag->label, history_time_name(history, history->keys[position]),
                future->made_up
                    ? "the history never has that day of the week: lag by whole weeks, or write "
                      "fill(lag(...), V)"
                    : "add a row for every time from the last target on, or use longer lags");
}

taut_status future_check_lags(const Future *future, const double *predictions) {
    const Lags *lags = &future->lags;
    for (size_t s = 0; s < lags->history.series_count; s++) {
        for (size_t p = lags->ends.first[s]; p < lags->history.starts[s + 1]; p++) {
            size_t end = end_index(&lags->ends, s, p);
            for (size_t i = 0;
                 future->wanted[end] && isnan(predictions[end]) && i < lags->lag_count; i++)
                TRY(check_lag(future, &lags->lags[i], s, p));
        }
    }
    return TAUT_OK;
}
