#include "forecast/recursion.h"

#include "base/long_array.h"
#include "design/machine.h"
#include "design/transform.h"

double design_known_ahead(const Lags *lags, const Design *design) {
    double least = INFINITY;
    for (size_t r = 0; r < design->program.request_count; r++)
        if (design->program.requests[r].looks_back)
            least =
                fmin(least, lag_target_distance(lag_named(lags, design->program.requests[r].name)));
    return least;
}

taut_status recursion_check(const Design *design, Loss loss, taut_error *error) {
    if (design_left_side(design).transform == TRANSFORM_OTHER)
        return FAIL(
            error, TAUT_BAD_FORMULA,
            "a lag is shorter than the horizon, and a prediction of %s cannot stand in for it\n"
            "predict the column, or its log, log1p or sqrt; or use lags as long as --horizon",
            design_target(design)->label);
    if (!isnan(loss.quantile) && loss.quantile != 0.5)
        return FAIL(error, TAUT_BAD_FORMULA,
                    "a lag of the target is shorter than the horizon, and a quantile of %g cannot "
                    "stand in for it: the excess would grow with each step\n"
                    "use lags as long as --horizon, or a shorter --horizon",
                    loss.quantile);
    return TAUT_OK;
}

/* ---- What each program is fed --------------------------------------------------------------- */

/* Where a request's cells come from: a lag, the prediction of the target, or else what is held of
 * the rows, by their places among the series' ends. */
typedef struct {
    Lag *lag;
    bool is_target;
    double *numbers;
    int32_t *codes;
    Text *labels; /* of the codes, if the program wants labels */
} Feed;

/* The design's program, or that of a track which sees the target. */
typedef struct {
    const Program *program;
    Feed *feeds; /* for each request */
} FedProgram;

typedef struct {
    Lags *lags;
    const Recursion *recursion;
    const Design *design; /* which needs no target, and has no condition */
    LeftSide left;
    FedProgram model;
    FedProgram *tracks; /* for each track; zeroed unless it is arithmetic that must be guessed */
    double **guesses;   /* for each track: its values among the ends, or NULL if they are known */
    Team team;
    struct Stepper *steppers; /* for each worker */
} Engine;

typedef struct {
    const Lags *lags;
    Feed **feeds; /* for each column that is read */
    size_t count;
} Holding;

static void take_cells(const void *context, const RowsRead *rows) {
    const Holding *holding = context;
    for (size_t row = 0; row < rows->count; row++) {
        size_t end =
            end_index_of_row(&holding->lags->history, &holding->lags->ends, rows->first_row + row);
        for (size_t c = 0; end != NO_POSITION && c < holding->count; c++) {
            const Feed *feed = holding->feeds[c];
            if (feed->numbers)
                feed->numbers[end] = rows->columns[c].numbers.high[row];
            else
                feed->codes[end] = rows->columns[c].codes[row];
        }
    }
}

static Text *list_labels(Arena *arena, Levels *levels) {
    Text *labels = NEW(arena, Text, levels_count(levels) + 1);
    for (size_t code = 0; labels && code < levels_count(levels); code++)
        labels[code + 1] = levels_label(levels, (int32_t)code);
    return labels ? labels - LEVEL_MISSING : NULL;
}

static taut_status feed_program(const Engine *engine, const Program *program, FedProgram *fed) {
    const History *history = &engine->lags->history;
    Arena *arena = history->job->scratch;
    size_t count = program->request_count;
    size_t rows = engine->lags->ends.count;
    *fed = (FedProgram){program, NEW(arena, Feed, count)};
    Holding holding = {engine->lags, NEW(arena, Feed *, count), 0};
    ColumnRequest *held = NEW_RAW(arena, ColumnRequest, count);
    TRY(arena_check(arena, history->job->error));
    for (size_t r = 0; r < count; r++) {
        ColumnRequest request = program->requests[r];
        Feed *feed = &fed->feeds[r];
        feed->lag = request.looks_back ? lag_named(engine->lags, request.name) : NULL;
        feed->is_target = engine->left.column && request.form == FORM_NUMBERS &&
                          strcmp(request.name, engine->left.column) == 0;
        if (feed->lag || feed->is_target)
            continue;
        if (request.form == FORM_LABELS)
            request.levels = levels_new(arena, request.name, INT32_MAX);
        request.form = request.form == FORM_NUMBERS ? FORM_NUMBERS : FORM_CODES;
        feed->numbers = request.form == FORM_NUMBERS ? NEW_LONG(arena, double, rows) : NULL;
        feed->codes = request.form == FORM_CODES ? NEW_LONG(arena, int32_t, rows) : NULL;
        holding.feeds[holding.count] = feed;
        held[holding.count++] = request;
    }
    TRY(arena_check(arena, history->job->error));
    Reading reading = {
        {.items = held, .count = holding.count}, .take = take_cells, .context = &holding};
    for (size_t part = 0; holding.count > 0 && part < MOST_PARTS && history->parts[part]; part++)
        TRY(history_read(history, part, reading));
    for (size_t c = 0; c < holding.count; c++)
        if (program->requests[holding.feeds[c] - fed->feeds].form == FORM_LABELS)
            holding.feeds[c]->labels = list_labels(arena, held[c].levels);
    return arena_check(arena, history->job->error);
}

/* Has a track guessed if it sees the target, and so those that it needs. */
static taut_status plan_guessing(const Engine *engine, const Track *track);

static taut_status plan_feeds(const Engine *engine, const Program *program, FedProgram *fed) {
    TRY(feed_program(engine, program, fed));
    for (size_t r = 0; r < program->request_count; r++)
        if (fed->feeds[r].lag)
            TRY(plan_guessing(engine, fed->feeds[r].lag->track));
    return TAUT_OK;
}

static taut_status plan_guessing(const Engine *engine, const Track *track) {
    const Job *job = engine->lags->history.job;
    if (isinf(track->target_distance) || engine->guesses[track->index])
        return TAUT_OK;
    engine->guesses[track->index] = NEW_LONG(job->scratch, double, engine->lags->ends.count);
    TRY(arena_check(job->scratch, job->error));
    return track->averaged ? plan_guessing(engine, track->averaged)
                           : plan_feeds(engine, &track->program, &engine->tracks[track->index]);
}

static taut_status plan_engine(Engine *engine) {
    const Recursion *recursion = engine->recursion;
    const Job *job = engine->lags->history.job;
    const DesignSpec *fitted = &recursion->design->spec;
    DesignSpec spec = {.schema = fitted->schema, .predicting = true};
    engine->left = design_left_side(recursion->design);
    engine->tracks = NEW(job->scratch, FedProgram, engine->lags->track_count);
    engine->guesses = NEW(job->scratch, double *, engine->lags->track_count);
    TRY(design_apply(job->scratch, recursion->design, spec, &engine->design, job->error));
    TRY(plan_feeds(engine, &engine->design->program, &engine->model));
    for (size_t r = 0; recursion->variant > 0 && r < engine->model.program->request_count; r++) {
        Lag *lag = engine->model.feeds[r].lag;
        if (!lag || !engine->guesses[lag->track->index])
            continue;
        if (!lag->guessed &&
            !(lag->guessed = NEW(job->scratch, double *, recursion->variant_count)))
            return FAIL_MEMORY(job->error);
        lag->guessed[recursion->variant - 1] =
            history_blanks(&engine->lags->history, engine->lags->ends.count);
    }
    return arena_check(job->scratch, job->error);
}

/* ---- One step ------------------------------------------------------------------------------- */

enum { SERIES_IN_A_TASK = 256 };

/* One series in a window, as positions. */
typedef struct {
    size_t series;
    size_t origin, from, to;
    size_t now; /* the row being predicted */
    size_t end; /* its place among the series' ends */
} Lane;

/* One thread's room. */
typedef struct Stepper {
    const Engine *engine;
    Arena arena;
    RowMaker *maker;
    View view;         /* that it is for */
    Machine *machines; /* for each track */
    Column *columns;
    double (*room)[2 * SERIES_IN_A_TASK]; /* for each of those: numbers, codes or labels */
    Tally tally;

    Lane lanes[SERIES_IN_A_TASK];
    size_t count;
    double targets[BATCH_ROWS];
    taut_status status;
    taut_error error;
} Stepper;

/* A track's value as the lane's origin knows it. */
static inline double value_at(const Engine *engine, const Track *track, const Lane *lane,
                              size_t position) {
    const double *guesses = engine->guesses[track->index];
    if (position == NO_POSITION)
        return NAN;
    return guesses && position >= lane->origin ? guesses[lane->end - (lane->now - position)]
                                               : track->values[position];
}

static Column gather(const Stepper *stepper, const Feed *feed, void *room) {
    const Engine *engine = stepper->engine;
    double *numbers = room;
    int32_t *codes = room;
    Text *labels = room;
    for (size_t i = 0; !feed->is_target && i < stepper->count; i++) {
        const Lane *lane = &stepper->lanes[i];
        if (feed->lag)
            numbers[i] =
                value_at(engine, feed->lag->track, lane,
                         lag_source(&engine->lags->history, feed->lag, lane->series, lane->now));
        else if (feed->numbers)
            numbers[i] = feed->numbers[lane->end];
        else if (feed->labels)
            labels[i] = feed->labels[feed->codes[lane->end]];
        else
            codes[i] = feed->codes[lane->end];
    }
    return (Column){{feed->is_target ? stepper->targets : numbers, NULL}, codes, labels};
}

static Batch make_batch(const Stepper *stepper, const FedProgram *fed) {
    for (size_t r = 0; r < fed->program->request_count; r++)
        stepper->columns[r] = gather(stepper, &fed->feeds[r], stepper->room[r]);
    return (Batch){.rows = stepper->count, .columns = stepper->columns};
}

static double guess_mean(const Engine *engine, const Track *mean, const Lane *lane) {
    const History *history = &engine->lags->history;
    double earliest = clock_move(&history->clock, history->ticks[lane->now], mean->window, -1);
    size_t near = history_search(history, history->starts[lane->series], lane->now, earliest);
    double sum = 0;
    double count = 0;
    for (size_t p = window_start(history, mean, lane->series, lane->now, near); p <= lane->now;
         p++) {
        double value = value_at(engine, mean->averaged, lane, p);
        sum += isnan(value) ? 0 : value;
        count += isnan(value) ? 0 : 1;
    }
    return count > 0 ? sum / count : NAN;
}

/* Those that see the target in their own row, or else the others. */
static void guess_tracks(const Stepper *stepper, bool with_own_target) {
    const Engine *engine = stepper->engine;
    for (size_t t = 0; t < engine->lags->track_count; t++) {
        const Track *track = &engine->lags->tracks[t];
        if (!engine->guesses[t] || (track->target_distance == 0) != with_own_target)
            continue;
        Machine *machine = &stepper->machines[t];
        if (!track->averaged) {
            Batch batch = make_batch(stepper, &engine->tracks[t]);
            machine_run(machine, &batch);
        }
        for (size_t i = 0; i < stepper->count; i++)
            engine->guesses[t][stepper->lanes[i].end] =
                track->averaged ? guess_mean(engine, track, &stepper->lanes[i])
                                : machine->slots[track->slot].high[i];
    }
}

/* `values` has an entry for each lane. */
static void keep_wanted(const Stepper *stepper, const double *values, double *kept) {
    for (size_t i = 0; kept && i < stepper->count; i++)
        if (stepper->lanes[i].now >= stepper->lanes[i].from)
            kept[stepper->lanes[i].end] = values[i];
}

static taut_status take_step(Stepper *stepper, const Predictor *predictor) {
    const Engine *engine = stepper->engine;
    const Recursion *recursion = engine->recursion;
    guess_tracks(stepper, false);
    Batch batch = make_batch(stepper, &engine->model);
    for (size_t r = 0; recursion->variant > 0 && r < engine->model.program->request_count; r++) {
        const Lag *lag = engine->model.feeds[r].lag;
        if (lag && lag->guessed)
            keep_wanted(stepper, batch.columns[r].numbers.high,
                        lag->guessed[recursion->variant - 1]);
    }
    Rows rows;
    double *targets = stepper->targets;
    TRY(rows_make(stepper->maker, &batch, &rows, &stepper->tally, &stepper->error));
    linear_predictions(&predictor->linear, engine->design, &rows, targets);
    for (size_t i = 0; i < rows.count; i++)
        targets[i] = isnan(rows.keys[i]) || isinf(targets[i]) ? NAN : targets[i];
    keep_wanted(stepper, targets, recursion->left_sides);
    if (recursion->predictions) {
        double reported[BATCH_ROWS];
        memcpy(reported, targets, rows.count * sizeof *reported);
        units_apply(&predictor->linear.units, &rows, reported);
        keep_wanted(stepper, reported, recursion->predictions);
    }
    transform_undo(engine->left.transform, targets, rows.count);
    guess_tracks(stepper, true);
    return TAUT_OK;
}

/* ---- Windows and tasks ---------------------------------------------------------------------- */

static taut_status start_stepper(Stepper *stepper) {
    const Engine *engine = stepper->engine;
    const Lags *lags = engine->lags;
    Arena *arena = &stepper->arena;
    size_t most = engine->model.program->request_count;
    stepper->machines = NEW(arena, Machine, lags->track_count);
    for (size_t t = 0; stepper->machines && t < lags->track_count; t++) {
        const Program *program = engine->tracks[t].program;
        if (!program)
            continue;
        most = size_max(most, program->request_count);
        stepper->machines[t] =
            (Machine){program, program->step_count, .precise = program->always_precise};
        TRY(machine_init(&stepper->machines[t], arena, &stepper->error));
    }
    stepper->columns = NEW(arena, Column, most);
    stepper->room = arena_raw(arena, most, sizeof *stepper->room);
    stepper->tally.missing = NEW(arena, int64_t, most);
    return arena_check(arena, &stepper->error);
}

static taut_status see_through(Stepper *stepper, const Predictor *predictor) {
    const Engine *engine = stepper->engine;
    View view = layout_view(&predictor->linear.layout, engine->design);
    if (stepper->maker && view.scales == stepper->view.scales)
        return TAUT_OK;
    stepper->view = view;
    const Program *program = &engine->design->program;
    RowRecipe recipe = {view, engine->lags->history.job->executor.source, program->requests,
                        STAGE_ALL, true};
    return row_maker_new(&recipe, &stepper->arena, &stepper->maker, &stepper->error);
}

static void fill_lanes(Stepper *stepper, const Window *window, size_t first, size_t end) {
    const Lags *lags = stepper->engine->lags;
    const History *history = &lags->history;
    stepper->count = 0;
    for (size_t s = first; s < end; s++) {
        Lane lane = {.series = s};
        lane.origin =
            history_search(history, lags->ends.first[s], history->starts[s + 1], window->origin);
        lane.to = history_search(history, lane.origin, history->starts[s + 1], window->to);
        /* The rows of the first gap belong to no window, and are best taken as this one sees them.
         */
        lane.from = window == stepper->engine->recursion->windows
                        ? lane.origin
                        : history_search(history, lane.origin, lane.to, window->from);
        lane.now = lane.origin;
        lane.end = end_index(&lags->ends, s, lane.now);
        if (lane.from < lane.to)
            stepper->lanes[stepper->count++] = lane;
    }
}

static void advance_lanes(Stepper *stepper) {
    size_t kept = 0;
    for (size_t i = 0; i < stepper->count; i++) {
        Lane *lane = &stepper->lanes[i];
        lane->end++;
        if (++lane->now < lane->to)
            stepper->lanes[kept++] = *lane;
    }
    stepper->count = kept;
}

static taut_status run_series(Engine *engine, size_t first, size_t worker) {
    enum { STEPS_BETWEEN_CHECKS = 1024 };
    const Recursion *recursion = engine->recursion;
    Stepper *stepper = &engine->steppers[worker];
    size_t end = size_min(first + SERIES_IN_A_TASK, engine->lags->history.series_count);
    if (!stepper->columns)
        TRY(start_stepper(stepper));
    for (size_t w = 0, steps = 0; w < recursion->window_count; w++) {
        const Predictor *predictor = &recursion->fits[recursion->windows[w].fold].predictor;
        TRY(see_through(stepper, predictor));
        for (fill_lanes(stepper, &recursion->windows[w], first, end); stepper->count > 0;
             advance_lanes(stepper)) {
            if (++steps % STEPS_BETWEEN_CHECKS == 0 && !team_carry_on(&engine->team, worker, 1))
                return TAUT_OK;
            TRY(take_step(stepper, predictor));
        }
    }
    return TAUT_OK;
}

static void run_task(const void *context, size_t task, size_t worker) {
    Engine *engine = (Engine *)context;
    Stepper *stepper = &engine->steppers[worker];
    if (stepper->status == TAUT_OK)
        stepper->status = run_series(engine, task * SERIES_IN_A_TASK, worker);
}

taut_status recursion_run(Lags *lags, const Recursion *recursion) {
    const Job *job = lags->history.job;
    Engine engine = {lags, recursion, .team = job_team(job)};
    TRY(plan_engine(&engine));
    size_t tasks = (lags->history.series_count + SERIES_IN_A_TASK - 1) / SERIES_IN_A_TASK;
    size_t workers = size_min(team_size(&engine.team), tasks);
    engine.steppers = NEW(job->scratch, Stepper, workers);
    for (size_t w = 0; engine.steppers && w < workers; w++) {
        engine.steppers[w].engine = &engine;
        arena_adopt(job->scratch, &engine.steppers[w].arena);
    }
    TRY(arena_check(job->scratch, job->error));
    team_run(&engine.team, (Tasks){run_task, &engine, tasks, workers});
    for (size_t w = 0; w < workers; w++) {
        if (engine.steppers[w].status != TAUT_OK) {
            *job->error = engine.steppers[w].error;
            return engine.steppers[w].status;
        }
    }
    return team_check(&engine.team, job->error);
}
