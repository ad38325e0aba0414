#include "forecast/recursion.h"

#include "design/machine.h"
#include "forecast/engine.h"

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
    Hindrances met;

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

/* A track that needs its own row's target must wait for the prediction. The others are needed for
 * it. */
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

static void find_obstacle(Stepper *stepper, const LinearPredictor *linear, const Rows *rows) {
    Hindrances *met = &stepper->met;
    for (size_t i = 0; i < rows->count; i++) {
        if (isnan(stepper->targets[i]) && !isnan(rows->keys[i]) &&
            stepper->lanes[i].end < met->obstructed) {
            met->obstructed = stepper->lanes[i].end;
            met->obstacle = linear_unseen(linear, rows->design, rows, i);
        }
    }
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
    TRY(rows_make(stepper->maker, &batch, &rows, &stepper->met.tally, &stepper->error));
    linear_predictions(&predictor->linear, engine->design, &rows, targets);
    for (size_t i = 0; i < rows.count; i++)
        targets[i] = isnan(rows.keys[i]) || isinf(targets[i]) ? NAN : targets[i];
    if (recursion->hindrances)
        find_obstacle(stepper, &predictor->linear, &rows);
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

static Hindrances no_hindrances(Arena *arena, const Design *design) {
    size_t requests = design->program.request_count;
    Tally tally = {.missing = NEW(arena, int64_t, requests),
                   .imputed = NEW(arena, int64_t, requests)};
    return (Hindrances){design, tally, .obstructed = NO_POSITION};
}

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
    stepper->met = no_hindrances(arena, engine->design);
    return arena_check(arena, &stepper->error);
}

static taut_status use_predictor(Stepper *stepper, const Predictor *predictor) {
    const Engine *engine = stepper->engine;
    View view = layout_view(&predictor->linear.layout, engine->design);
    if (stepper->maker && view_equal(view, stepper->view))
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
        /* The first window also keeps its guesses for the gap before it, which no other has. */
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
        TRY(use_predictor(stepper, predictor));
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

static taut_status gather_hindrances(const Engine *engine, size_t workers, Hindrances *total) {
    const Job *job = engine->lags->history.job;
    *total = no_hindrances(job->scratch, engine->design);
    TRY(arena_check(job->scratch, job->error));
    for (const Stepper *own = engine->steppers; own < engine->steppers + workers; own++) {
        if (!own->columns)
            continue;
        tally_merge(&total->tally, &own->met.tally, engine->design->program.request_count);
        if (own->met.obstructed < total->obstructed)
            *total =
                (Hindrances){total->design, total->tally, own->met.obstructed, own->met.obstacle};
    }
    return TAUT_OK;
}

taut_status recursion_run(Lags *lags, const Recursion *recursion) {
    const Job *job = lags->history.job;
    Engine engine = {lags, recursion, .team = job_team(job)};
    TRY(engine_plan(&engine));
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
    if (recursion->hindrances)
        TRY(gather_hindrances(&engine, workers, recursion->hindrances));
    return team_check(&engine.team, job->error);
}
