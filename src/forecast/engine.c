#include "forecast/engine.h"

#include "base/long_array.h"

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
    if (holding.count > 0)
        TRY(history_read(history, reading));
    for (size_t c = 0; c < holding.count; c++)
        if (program->requests[holding.feeds[c] - fed->feeds].form == FORM_LABELS)
            holding.feeds[c]->labels = list_labels(arena, held[c].levels);
    return arena_check(arena, history->job->error);
}

/* Has a track guessed if it sees a target that predictions can stand in for, and so those that it
 * needs. */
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
    if (!engine->left.column || isinf(track->target_distance) || engine->guesses[track->index])
        return TAUT_OK;
    engine->guesses[track->index] = NEW_LONG(job->scratch, double, engine->lags->ends.count);
    TRY(arena_check(job->scratch, job->error));
    return track->averaged ? plan_guessing(engine, track->averaged)
                           : plan_feeds(engine, &track->program, &engine->tracks[track->index]);
}

taut_status engine_plan(Engine *engine) {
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
