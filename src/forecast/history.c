/* Ordering the rows: a counting sort by series, and then a sort by time of each series that needs
 * one. */
#include "forecast/history.h"

#include "base/long_array.h"
#include "forecast/likely_series.h"
#include "table/date.h"

#include <stdlib.h>

enum { MOST_SERIES = 20000000 };

/* What is read of each row, in the rows' own order. */
typedef struct {
    History *history;
    Arena *arena; /* ends once they are sorted */
    Program program;
    Slot time;
    int condition;
    size_t *requests; /* for each series column */
    double *keys;
    int32_t **codes; /* for each series column */
} Loader;

static taut_status plan_reading(Loader *loader) {
    const History *history = loader->history;
    const Design *design = history->design;
    const Job *job = history->job;
    Program *program = &loader->program;
    loader->requests = NEW(job->scratch, size_t, design->series_count);
    TRY(history_program(history, program));
    TRY(program_load(program, design->time, &loader->time, job->error));
    for (size_t c = 0; c < design->series_count; c++) {
        loader->requests[c] = program_request(program, design->series[c], FORM_CODES);
        ColumnRequest *request = &program->requests[loader->requests[c]];
        request->levels = levels_new(job->scratch, request->name, MOST_SERIES);
        request->type = request->type == COLUMN_DATE ? COLUMN_TEXT : request->type;
    }
    loader->condition = NO_INDEX;
    if (history->filtered)
        TRY(history_condition(history, program, &loader->condition));
    return arena_check(job->scratch, job->error);
}

taut_status history_columns(const Job *job, const Design *design, ColumnRequests *columns) {
    Loader loader = {.history = &(History){(Job *)job, .design = design}};
    TRY(plan_reading(&loader));
    *columns =
        (ColumnRequests){.items = loader.program.requests, .count = loader.program.request_count};
    return TAUT_OK;
}

static void take_keys(const void *context, const RowsRead *rows) {
    const Loader *loader = context;
    double *keys = loader->keys + rows->first_row;
    memcpy(keys, rows->slots[loader->time].high, rows->count * sizeof *keys);
    for (size_t row = 0; loader->condition != NO_INDEX && row < rows->count; row++)
        keys[row] = fabs(rows->slots[loader->condition].high[row]) > 0 ? keys[row] : NAN;
    for (size_t c = 0; c < loader->history->design->series_count; c++)
        memcpy(loader->codes[c] + rows->first_row, rows->columns[loader->requests[c]].codes,
               rows->count * sizeof(int32_t));
}

static size_t row_count(const History *history) {
    return history->part_starts[MOST_PARTS];
}

static taut_status check_length(const History *history) {
    if (row_count(history) < NO_POSITION)
        return TAUT_OK;
    return FAIL(history->job->error, TAUT_BAD_DATA, "series can have at most %s rows in all",
                grouped(NO_POSITION - 1).text);
}

static taut_status read_keys(Loader *loader) {
    History *history = loader->history;
    const Job *job = history->job;
    for (size_t part = 0; part < MOST_PARTS; part++) {
        Executor *executor = history->parts[part];
        Scan counting = {.rows = executor ? taut_source_rows(executor->source) : 0};
        if (counting.rows < 0)
            TRY(executor_run(executor, &counting, job->scratch));
        history->part_starts[part + 1] = history->part_starts[part] + (size_t)counting.rows;
    }
    TRY(check_length(history));
    loader->keys = NEW_LONG(loader->arena, double, row_count(history));
    loader->codes = NEW(loader->arena, int32_t *, history->design->series_count);
    for (size_t c = 0; loader->codes && c < history->design->series_count; c++)
        loader->codes[c] = NEW_LONG(loader->arena, int32_t, row_count(history));
    TRY(arena_check(loader->arena, job->error));
    return history_read(
        history, (Reading){.program = &loader->program, .take = take_keys, .context = loader});
}

/* ---- Numbering the series ------------------------------------------------------------------- */

/* A series of the columns so far, divided by one level of the next. */
typedef struct {
    uint32_t series, number; /* the first by order of label, the second by order of arrival */
    Text label;
    double value; /* of the label; infinite if it is no number */
} Branch;

static int compare_branches(const void *first, const void *second) {
    const Branch *a = first;
    const Branch *b = second;
    if (a->series != b->series)
        return a->series < b->series ? -1 : 1;
    return a->value != b->value ? (a->value > b->value) - (a->value < b->value)
                                : text_compare(a->label, b->label);
}

static Branch branch_of(const ColumnRequest *column, uint32_t series, int32_t code, size_t number) {
    Branch branch = {series, (uint32_t)number, levels_label(column->levels, code), INFINITY};
    Dd value;
    if (column->type == COLUMN_NUMBER && decimal_read(branch.label, &value))
        branch.value = value.high;
    return branch;
}

/* Gives each row its branch's number. One that has no label loses its key. */
static taut_status find_branches(const Loader *loader, size_t column, Branch **branches,
                                 size_t *count) {
    const History *history = loader->history;
    const ColumnRequest *request = &loader->program.requests[loader->requests[column]];
    LevelCache numbers = {.arena = loader->arena};
    size_t capacity = 0;
    for (size_t row = 0; row < row_count(history); row++) {
        int32_t code = loader->codes[column][row];
        if (code == LEVEL_MISSING || !isfinite(loader->keys[row])) {
            loader->keys[row] = NAN;
            history->series[row] = 0;
            continue;
        }
        LevelKey key = {history->series[row], (uint64_t)code};
        int32_t number = (int32_t)*count;
        if (!level_cache_find(&numbers, key, &number)) {
            if (!RESERVE(loader->arena, *branches, capacity, *count + 1))
                return FAIL_MEMORY(history->job->error);
            number = (int32_t)(*count)++;
            (*branches)[number] = branch_of(request, history->series[row], code, (size_t)number);
            TRY(level_cache_add(&numbers, key, number, history->job->error));
        }
        history->series[row] = (uint32_t)number;
    }
    return TAUT_OK;
}

static taut_status divide_series(const Loader *loader, size_t column) {
    History *history = loader->history;
    const Job *job = history->job;
    size_t width = history->design->series_count;
    Branch *branches = NULL;
    size_t count = 0;
    TRY(find_branches(loader, column, &branches, &count));
    const char **labels = NEW(job->scratch, const char *, count *width);
    uint32_t *ranks = NEW(job->scratch, uint32_t, count + 1);
    TRY(arena_check(job->scratch, job->error));
    if (count > 0)
        qsort(branches, count, sizeof *branches, compare_branches);
    for (size_t rank = 0; rank < count; rank++) {
        for (size_t c = 0; c < column; c++)
            labels[rank * width + c] = history->labels[branches[rank].series * width + c];
        labels[rank * width + column] = branches[rank].label.bytes;
        ranks[branches[rank].number] = (uint32_t)rank;
    }
    for (size_t row = 0; row < row_count(history); row++)
        history->series[row] = ranks[history->series[row]];
    history->labels = labels;
    history->series_count = count;
    return TAUT_OK;
}

/* ---- Sorting -------------------------------------------------------------------------------- */

typedef struct {
    double key;
    uint32_t row;
} Timed;

static int compare_times(const void *first, const void *second) {
    const Timed *a = first;
    const Timed *b = second;
    return a->key != b->key ? (a->key > b->key) - (a->key < b->key)
                            : (a->row > b->row) - (a->row < b->row);
}

static bool is_in_order(const History *history) {
    for (size_t s = 0; s < history->series_count; s++)
        for (size_t p = history->starts[s] + 1; p < history->starts[s + 1]; p++)
            if (history->keys[p] < history->keys[p - 1])
                return false;
    return true;
}

static taut_status sort_by_time(const Loader *loader) {
    const History *history = loader->history;
    Timed *timed = NEW_LONG(loader->arena, Timed, history->count);
    TRY(arena_check(loader->arena, history->job->error));
    for (size_t row = 0; row < row_count(history); row++)
        if (history->positions[row] != NO_POSITION)
            timed[history->positions[row]] = (Timed){loader->keys[row], (uint32_t)row};
    Team team = job_team(history->job);
    for (size_t s = 0; s < history->series_count && team_carry_on(&team, 0, 1); s++)
        qsort(timed + history->starts[s], history->starts[s + 1] - history->starts[s],
              sizeof *timed, compare_times);
    for (size_t p = 0; p < history->count; p++) {
        history->keys[p] = timed[p].key;
        history->positions[timed[p].row] = (uint32_t)p;
    }
    return team_check(&team, history->job->error);
}

static taut_status sort_rows(const Loader *loader) {
    History *history = loader->history;
    const Job *job = history->job;
    history->starts = NEW(job->scratch, size_t, history->series_count + 2);
    TRY(arena_check(job->scratch, job->error));
    size_t *next = history->starts + 1; /* each series' next free position */
    for (size_t row = 0; row < row_count(history); row++)
        if (isfinite(loader->keys[row]))
            next[history->series[row] + 1]++;
    for (size_t s = 0; s < history->series_count; s++)
        next[s + 1] += next[s];
    history->count = next[history->series_count];
    history->keys = NEW_LONG(job->scratch, double, history->count);
    TRY(arena_check(job->scratch, job->error));
    /* Once a series is full, that is where the next one starts. */
    for (size_t row = 0; row < row_count(history); row++) {
        bool placed = isfinite(loader->keys[row]);
        history->positions[row] = placed ? (uint32_t)next[history->series[row]]++ : NO_POSITION;
        if (placed)
            history->keys[history->positions[row]] = loader->keys[row];
    }
    return is_in_order(history) ? TAUT_OK : sort_by_time(loader);
}

static taut_status order_rows(Loader *loader) {
    History *history = loader->history;
    const Job *job = history->job;
    TRY(plan_reading(loader));
    TRY(read_keys(loader));
    history->positions = NEW_LONG(job->scratch, uint32_t, row_count(history));
    history->series = NEW_LONG(job->scratch, uint32_t, row_count(history));
    TRY(arena_check(job->scratch, job->error));
    memset(history->series, 0, row_count(history) * sizeof *history->series);
    history->series_count = 1;
    for (size_t c = 0; c < history->design->series_count; c++)
        TRY(divide_series(loader, c));
    return sort_rows(loader);
}

/* ---- Counting time -------------------------------------------------------------------------- */

static taut_status set_clock(History *history) {
    enum { SAMPLE = 2000 };
    Job *job = history->job;
    size_t stride = history->count / SAMPLE + 1;
    KeyPair *pairs = NEW_RAW(job->scratch, KeyPair, history->count / stride + 1);
    history->ticks = NEW_LONG(job->scratch, double, history->count);
    TRY(arena_check(job->scratch, job->error));
    size_t count = 0;
    /* At a fixed stride, the sample might meet every weekend. */
    for (size_t first = 0, s = 0; first < history->count; first += stride) {
        size_t p = first + hash_number(0, first) % stride;
        while (p < history->count && p >= history->starts[s + 1])
            s++;
        if (p < history->count && p > history->starts[s] && history->keys[p] > history->keys[p - 1])
            pairs[count++] = (KeyPair){history->keys[p - 1], history->keys[p]};
    }
    Clock *clock = &history->clock;
    clock->dated = history->design->spec.schema.columns[history->design->time].type == COLUMN_DATE;
    clock->origin = history->count ? history->keys[0] : 0;
    if (job->step.length > 0 && clock->dated == (job->step.unit != IN_STEPS))
        clock->step = job->step;
    else
        clock_choose_step(clock, pairs, count);
    job->step = clock->step;
    clock_ticks(clock, history->keys, history->count, history->ticks);
    return TAUT_OK;
}

static taut_status refuse_repeat(const History *history, size_t series, size_t position) {
    const Job *job = history->job;
    if (fabs(history->keys[position]) >= 0x1p53)
        return FAIL(job->error, TAUT_BAD_USAGE,
                    "series keep 15 digits of a time, and two rows agree in those of %s\n"
                    "give --time a column of dates, or of coarser units; if the times do repeat, "
                    "name the columns that tell the series apart with --series",
                    history->design->spec.time);
    size_t row = 0;
    while (history->positions[row] != position)
        row++;
    size_t part = row >= history->part_starts[1];
    const char *likely = NULL;
    if (part == 0)
        TRY(find_likely_series(job, history->design, &(bool){false}, &likely));
    const char *hint =
        part > 0 ? "the future's times must come after the history's, once each"
        : likely
            ? arena_print(job->scratch, "if each %s has a series of its own, add --series '%s'",
                          likely, likely)
            : "name the columns that tell the series apart with --series, or add up such rows "
              "first";
    TRY(arena_check(job->scratch, job->error));
    error_set(job->error, TAUT_BAD_DATA,
              "%s has two rows for %s %s, and a series needs one row for each time\n%s",
              history_series_name(history, series), history->design->spec.time,
              history_time_name(history, history->keys[position]), hint);
    return source_locate(history->parts[part]->source, 0, 0, job->error);
}

taut_status history_load(History *history, bool *repeats) {
    Arena arena = {0};
    taut_status status = order_rows(&(Loader){history, .arena = &arena});
    arena_free(&arena);
    TRY(status);
    TRY(set_clock(history));
    for (size_t s = 0; s < history->series_count; s++) {
        for (size_t p = history->starts[s] + 1; p < history->starts[s + 1]; p++) {
            *repeats = history->ticks[p] - history->ticks[p - 1] < TICK_ROUNDING;
            if (*repeats)
                return refuse_repeat(history, s, p);
        }
    }
    return TAUT_OK;
}

taut_status history_extend(History *history, Executor *part, const double *keys,
                           const int32_t *series) {
    const History old = *history;
    Arena *arena = history->job->scratch;
    size_t added = (size_t)taut_source_rows(part->source);
    history->parts[1] = part;
    history->part_starts[MOST_PARTS] += added;
    history->count += added;
    TRY(check_length(history));
    history->positions = NEW_LONG(arena, uint32_t, row_count(history));
    history->series = NEW_LONG(arena, uint32_t, row_count(history));
    history->keys = NEW_LONG(arena, double, history->count);
    history->ticks = NEW_LONG(arena, double, history->count);
    history->starts = NEW(arena, size_t, history->series_count + 1);
    TRY(arena_check(arena, history->job->error));
    for (size_t s = 0, next = 0; s < history->series_count; s++) {
        memcpy(history->keys + history->starts[s], old.keys + old.starts[s],
               (old.starts[s + 1] - old.starts[s]) * sizeof *keys);
        for (; next < added && (size_t)series[next] == s; next++) {
            history->series[row_count(&old) + next] = (uint32_t)s;
            history->positions[row_count(&old) + next] = (uint32_t)(old.starts[s + 1] + next);
            history->keys[old.starts[s + 1] + next] = keys[next];
        }
        history->starts[s + 1] = old.starts[s + 1] + next;
    }
    for (size_t row = 0; row < row_count(&old); row++) {
        uint32_t s = history->series[row] = old.series[row];
        size_t moved = old.positions[row] + history->starts[s] - old.starts[s];
        history->positions[row] = old.positions[row] == NO_POSITION ? NO_POSITION : (uint32_t)moved;
    }
    clock_ticks(&history->clock, history->keys, history->count, history->ticks);
    return TAUT_OK;
}
