#include "forecast/lags.h"

#include "base/long_array.h"
#include "design/transform.h"

bool design_looks_back(const Design *design) {
    return design && (design->program.lag_count > 0 || design_looks_back(design->sibling));
}

Lag *lag_named(const Lags *lags, const char *label) {
    for (Lag *lag = lags->lags; lag < lags->lags + lags->lag_count; lag++)
        if (strcmp(lag->label, label) == 0)
            return lag;
    return NULL;
}

/* ---- Planning ------------------------------------------------------------------------------- */

static taut_status add_lag(Lags *lags, const Expression *call);

static bool needs_target_now(const Expression *target, const Expression *expression) {
    if (!target)
        return false;
    if (target->operation == OP_COLUMN)
        return expression_needs_now(expression, target->text);
    return needs_target_now(target->left, expression) ||
           needs_target_now(target->right, expression);
}

static taut_status plan_arithmetic(Lags *lags, Track *track) {
    const History *history = &lags->history;
    Program *program = &track->program;
    TRY(history_program(history, program));
    TRY(program_compile(program, track->expression, &track->slot, history->job->error));
    track->target_distance =
        needs_target_now(history->design->terms.target, track->expression) ? 0 : INFINITY;
    for (size_t i = 0; i < program->lag_count; i++)
        TRY(add_lag(lags, program->lags[i]));
    for (size_t r = 0; r < program->request_count; r++)
        if (program->requests[r].looks_back)
            track->target_distance =
                fmin(track->target_distance,
                     lag_target_distance(lag_named(lags, program->requests[r].name)));
    return TAUT_OK;
}

static taut_status refuse_too_many(const Job *job) {
    return FAIL(job->error, TAUT_BAD_FORMULA, "there are more than %d lags, which is the limit",
                MOST_LAGS);
}

static taut_status add_track(Lags *lags, const Expression *expression, const Track **added) {
    const Job *job = lags->history.job;
    Track track = {expression, .label = expression_label(job->scratch, expression)};
    if (!track.label)
        return FAIL_MEMORY(job->error);
    for (*added = lags->tracks; *added < lags->tracks + lags->track_count; ++*added)
        if (strcmp((*added)->label, track.label) == 0)
            return TAUT_OK;
    if (expression->operation == OP_MOVING_MEAN) {
        TRY(clock_require_reach(&lags->history.clock, expression->span, track.label, &track.window,
                                job->error));
        TRY(add_track(lags, expression->left, &track.averaged));
        track.target_distance = track.averaged->target_distance;
    } else {
        TRY(plan_arithmetic(lags, &track));
    }
    if (lags->track_count == MOST_LAGS)
        return refuse_too_many(job);
    track.index = lags->track_count++;
    lags->tracks[track.index] = track;
    *added = &lags->tracks[track.index];
    return TAUT_OK;
}

static taut_status add_lag(Lags *lags, const Expression *call) {
    const Job *job = lags->history.job;
    Lag lag = {.label = expression_label(job->scratch, call)};
    if (!lag.label)
        return FAIL_MEMORY(job->error);
    if (lag_named(lags, lag.label))
        return TAUT_OK;
    if (call->operation == OP_LAG)
        TRY(clock_require_reach(&lags->history.clock, call->span, lag.label, &lag.reach,
                                job->error));
    TRY(add_track(lags, call->operation == OP_LAG ? call->left : call, &lag.track));
    if (lags->lag_count == MOST_LAGS)
        return refuse_too_many(job);
    lags->lags[lags->lag_count++] = lag;
    return TAUT_OK;
}

/* ---- Filling the tracks --------------------------------------------------------------------- */

typedef struct {
    const History *history;
    Slot slot;
    int condition;
    double *values;
} Filling;

/* The logarithm of a closed day's sales is no value to look back at, and no fault either. */
static void take_values(const void *context, const RowsRead *rows) {
    const Filling *filling = context;
    const uint32_t *positions = filling->history->positions + rows->first_row;
    const double *values = rows->slots[filling->slot].high;
    const double *holds =
        filling->condition == NO_INDEX ? NULL : rows->slots[filling->condition].high;
    for (size_t row = 0; row < rows->count; row++)
        if (positions[row] != NO_POSITION)
            filling->values[positions[row]] =
                isfinite(values[row]) && (!holds || fabs(holds[row]) > 0) ? values[row] : NAN;
}

/* The future need not have a column that only lags look at, and its target is never read. */
static bool future_has_columns(const History *history, const Program *program) {
    for (size_t r = 0; r < program->request_count; r++) {
        Expression column = {.operation = OP_COLUMN, .text = program->requests[r].name};
        size_t index = 0;
        taut_error absent;
        if (needs_target_now(history->design->terms.target, &column) ||
            schema_find(&history->parts[1]->source->schema, column.text, &index, &absent))
            return false;
    }
    return true;
}

static taut_status fill_by_program(Filling *filling, const Program *program) {
    const History *history = filling->history;
    const Job *job = history->job;
    filling->values = history->parts[1] ? history_blanks(history, history->count)
                                        : NEW_LONG(job->scratch, double, history->count);
    TRY(arena_check(job->scratch, job->error));
    Reading reading = {.program = program, .take = take_values, .context = filling};
    TRY(history_read_part(history, 0, reading));
    return history->parts[1] && future_has_columns(history, program)
               ? history_read_part(history, 1, reading)
               : TAUT_OK;
}

size_t window_start(const History *history, const Track *mean, size_t series, size_t position,
                    size_t from) {
    double before =
        clock_move(&history->clock, history->ticks[position], mean->window, -1) + TICK_ROUNDING;
    if (history->ticks[history->starts[series]] > before + 1)
        return NO_POSITION;
    while (history->ticks[from] < before)
        from++;
    return from;
}

/* Of the values in a window, which may be taken out again without a trace. */
typedef struct {
    Dd sum;
    double count;
} Total;

static void total_add(Total *total, double value, double sign) {
    if (!isnan(value))
        *total = (Total){dd_add(total->sum, dd(sign * value)), total->count + sign};
}

static void average_series(const History *history, const Track *mean, size_t series) {
    const double *values = mean->averaged->values;
    Total total = {0};
    size_t oldest = history->starts[series];
    for (size_t p = oldest; p < history->starts[series + 1]; p++) {
        total_add(&total, values[p], 1);
        size_t start = window_start(history, mean, series, p, oldest);
        for (; start != NO_POSITION && oldest < start; oldest++)
            total_add(&total, values[oldest], -1);
        double average = total.sum.high / total.count;
        mean->values[p] = start != NO_POSITION && total.count > 0 ? average : NAN;
    }
}

typedef struct {
    const History *history;
    const Track *mean;
} Averaging;

enum { SERIES_IN_A_TASK = 64 };

static void average_some_series(const void *context, size_t task, size_t worker) {
    (void)worker;
    const Averaging *averaging = context;
    size_t end = size_min((task + 1) * SERIES_IN_A_TASK, averaging->history->series_count);
    for (size_t series = task * SERIES_IN_A_TASK; series < end; series++)
        average_series(averaging->history, averaging->mean, series);
}

static taut_status fill_track(const History *history, Track *track) {
    const Job *job = history->job;
    if (!track->averaged) {
        Filling filling = {history, track->slot, NO_INDEX, NULL};
        TRY(fill_by_program(&filling, &track->program));
        track->values = filling.values;
        return TAUT_OK;
    }
    track->values = NEW_LONG(job->scratch, double, history->count);
    TRY(arena_check(job->scratch, job->error));
    const double products_a_row = 100;
    Team team = job_team(job);
    team_run(&team, (Tasks){average_some_series, &(Averaging){history, track},
                            history->series_count / SERIES_IN_A_TASK + 1,
                            team_workers(&team, products_a_row * (double)history->count)});
    return team_check(&team, job->error);
}

taut_status lags_read_target(const Lags *lags, const Expression *expression, bool filtered,
                             double **values) {
    const History *history = &lags->history;
    const char *label = expression_label(history->job->scratch, expression);
    Filling filling = {.history = history, .condition = NO_INDEX};
    Program program;
    TRY(history_program(history, &program));
    if (filtered)
        TRY(history_condition(history, &program, &filling.condition));
    for (size_t t = 0; label && filling.condition == NO_INDEX && t < lags->track_count; t++) {
        *values = lags->tracks[t].values;
        if (strcmp(lags->tracks[t].label, label) == 0)
            return TAUT_OK;
    }
    TRY(program_compile(&program, expression, &filling.slot, history->job->error));
    TRY(fill_by_program(&filling, &program));
    *values = filling.values;
    return TAUT_OK;
}

taut_status lags_read_target_column(const Lags *lags, bool filtered, double **values) {
    const Design *design = lags->history.design;
    Expression column = {.operation = OP_COLUMN, .text = design_left_side(design).column};
    return lags_read_target(lags, column.text ? &column : design->terms.target, filtered, values);
}

/* ---- Loading -------------------------------------------------------------------------------- */

taut_status lags_request_columns(Job *job, const Design *design, bool offsets) {
    if (!design->spec.time)
        return FAIL(job->error, TAUT_BAD_FORMULA,
                    "lags and series go by time, and no column holds dates\nname a column of times "
                    "with --time; inspect shows how each column reads");
    TRY(job_fetch_rows(job, &job->executor.source, "a job with lags or series"));
    Program program;
    ColumnRequests keys;
    TRY(history_columns(job, design, &keys));
    TRY(history_program(&(History){job, .design = design}, &program));
    Slot slot = 0;
    for (const Design *each = design; each; each = each->sibling)
        for (size_t i = 0; i < each->program.lag_count; i++)
            TRY(program_compile(&program, each->program.lags[i]->left, &slot, job->error));
    /* Each of these may add others to the list. */
    for (size_t i = 0; i < program.lag_count; i++)
        TRY(program_compile(&program, program.lags[i]->left, &slot, job->error));
    ColumnRequest *all =
        NEW_RAW(job->scratch, ColumnRequest, keys.count + program.request_count + 1);
    TRY(arena_check(job->scratch, job->error));
    size_t count = keys.count;
    memcpy(all, keys.items, count * sizeof *all);
    for (size_t r = 0; r < program.request_count; r++)
        if (!program.requests[r].looks_back)
            all[count++] = program.requests[r];
    if (offsets)
        all[count++] = history_local_request(design);
    job->also_stored = (ColumnRequests){.items = all, .count = count};
    return TAUT_OK;
}

taut_status lags_compute(Lags *lags) {
    const History *history = &lags->history;
    const Job *job = history->job;
    if (!design_looks_back(history->design))
        return TAUT_OK;
    lags->tracks = NEW_RAW(job->scratch, Track, MOST_LAGS);
    lags->lags = NEW_RAW(job->scratch, Lag, MOST_LAGS);
    TRY(arena_check(job->scratch, job->error));
    for (const Design *design = history->design; design; design = design->sibling)
        for (size_t i = 0; i < design->program.lag_count; i++)
            TRY(add_lag(lags, design->program.lags[i]));
    for (size_t part = 0; part < MOST_PARTS && history->parts[part]; part++)
        TRY(lags_wrap_source(lags, part));
    for (size_t t = 0; t < lags->track_count; t++)
        TRY(fill_track(history, &lags->tracks[t]));
    return TAUT_OK;
}

double design_known_ahead(const Lags *lags, const Design *design) {
    double least = INFINITY;
    for (size_t r = 0; r < design->program.request_count; r++)
        if (design->program.requests[r].looks_back)
            least =
                fmin(least, lag_target_distance(lag_named(lags, design->program.requests[r].name)));
    return least;
}

taut_status lags_supply(Job *job, const Design *design) {
    Lags *lags = NEW(job->scratch, Lags, 1);
    TRY(arena_check(job->scratch, job->error));
    TRY(lags_request_columns(job, design, false));
    /* The store knows columns by their numbers, which a model has from its own table. */
    if (!design->spec.applied)
        TRY(job_store_columns(job, design, NULL));
    lags->history = (History){job, design, .parts = {&job->executor}};
    TRY(history_load(&lags->history, &(bool){false}));
    TRY(lags_compute(lags));
    double known = design_known_ahead(lags, design);
    if (design->spec.applied && !design->spec.predicting && isfinite(known))
        notes_add(job->notes, NOTE_KNOWN_LAGS,
                  "The lags are these rows' actual targets, so this is the error at most %s ahead. "
                  "evaluate with --horizon measures it further out.",
                  clock_spell(&lags->history.clock, known).text);
    return TAUT_OK;
}
