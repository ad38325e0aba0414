/* One scan reads every column as a fit would. A column that stops the scan is read again in a more
 * forgiving form, so that its fault is reported beside all the rest. */
#include "jobs/inspect.h"

#include "evaluate/result.h"
#include "jobs/inspect_pass.h"

#include <stdlib.h>

/* Counting a column's levels takes several tables on each thread, so the text columns of a very
 * wide table take turns. The first turn has all the other columns too. */
enum { DICTIONARIES_AT_ONCE = 1024 };

typedef struct {
    Executor executor;
    Inspection *inspection;
    int target; /* a column, or NO_INDEX */
    int failed_scans;

    /* This turn */
    Arena scratch, states;
    ColumnRequest *requests;
    size_t count;
    int turn_target; /* one of the requests, or NO_INDEX */
} Inspector;

static ColumnRequest request_for(const taut_source *source, size_t column) {
    const ColumnInfo *info = &source->schema.columns[column];
    bool countless = info->identifies_rows && source->row_estimate > MOST_LEVELS;
    ColumnForm text_form = countless ? FORM_LABELS : FORM_CODES;
    return (ColumnRequest){.name = info->name,
                           .column = column,
                           .type = info->type == COLUMN_EMPTY ? COLUMN_NUMBER : info->type,
                           .form = info->type == COLUMN_TEXT ? text_form : FORM_NUMBERS,
                           .tolerant = true};
}

/* There are no requests if the last turn is over. */
static taut_status plan_turn(Inspector *inspector, size_t turn) {
    const taut_source *source = inspector->executor.source;
    Arena *scratch = &inspector->scratch;
    arena_reset(scratch);
    inspector->requests = NEW_RAW(scratch, ColumnRequest, source->schema.count);
    inspector->count = 0;
    inspector->turn_target = NO_INDEX;
    for (size_t i = 0, coded = 0; i < source->schema.count && !scratch->failed; i++) {
        ColumnRequest request = request_for(source, i);
        if (source->schema.columns[i].unreadable ||
            turn != (request.form == FORM_CODES ? coded++ / DICTIONARIES_AT_ONCE : 0))
            continue;
        if (request.form == FORM_CODES)
            request.levels = levels_new(scratch, request.name, MOST_LEVELS);
        if ((int)i == inspector->target)
            inspector->turn_target = (int)inspector->count;
        inspector->requests[inspector->count++] = request;
    }
    return arena_check(scratch, inspector->executor.error);
}

/* ---- Reading again -------------------------------------------------------------------------- */

static bool give_up_full_dictionaries(Inspector *inspector) {
    bool any = false;
    for (size_t i = 0; i < inspector->count; i++) {
        ColumnRequest *request = &inspector->requests[i];
        if (request->form == FORM_CODES && levels_count(request->levels) >= MOST_LEVELS) {
            request->form = FORM_LABELS;
            any = true;
        }
    }
    return any;
}

/* A row of words would otherwise cost a scan for each column. */
static void expect_words_everywhere(Inspector *inspector) {
    for (size_t i = 0; i < inspector->count; i++)
        if (inspector->requests[i].form == FORM_NUMBERS &&
            inspector->requests[i].type == COLUMN_NUMBER)
            inspector->requests[i].form = FORM_LABELS;
}

static void record_problem(Inspector *inspector, size_t index, const taut_error *error) {
    ColumnSummary *column = &inspector->inspection->columns[index];
    Arena *arena = inspector->executor.arena;
    column->problem = arena_string(arena, error->message);
    column->remedy = error->hint[0] ? arena_string(arena, error->hint) : NULL;
}

/* Returns false if the last scan's error is not one column's fault. */
static bool forgive_error(Inspector *inspector) {
    enum { MOST_SINGLE_RETRIES = 4 };
    const taut_error *error = inspector->executor.error;
    if (error->status != TAUT_BAD_DATA)
        return false;
    if (give_up_full_dictionaries(inspector))
        return true;
    ColumnRequest *request = inspector->requests;
    const ColumnRequest *end = request + inspector->count;
    while (request < end && (int64_t)request->column + 1 != error->column)
        request++;
    if (request == end || request->form == FORM_CELLS)
        return false;

    record_problem(inspector, request->column, error);
    request->form =
        request->form == FORM_NUMBERS && request->type == COLUMN_NUMBER ? FORM_LABELS : FORM_CELLS;
    if (++inspector->failed_scans == MOST_SINGLE_RETRIES)
        expect_words_everywhere(inspector);
    return true;
}

static bool has_strays(const ColumnTally *columns, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (columns[i].strays.count > 0)
            return true;
    return false;
}

/* Knowing the lines costs a scan, so it waits until there is a cell to point to. */
static taut_status scan_columns(Inspector *inspector, Tally *tally, const ColumnTally **columns) {
    size_t count = inspector->count;
    InspectRequest request = {.requests = {.items = inspector->requests, .count = count},
                              .target = inspector->turn_target};
    Pass pass = {.kind = &inspect_pass, .request = &request};
    for (;;) {
        arena_reset(&inspector->states);
        taut_status status = executor_run_pass(&inspector->executor, &pass, &inspector->states);
        if (status != TAUT_OK) {
            if (!forgive_error(inspector))
                return status;
            request.numbered = inspector->failed_scans > 0;
            continue;
        }
        *tally = pass.tally;
        *columns = ((const InspectState *)pass.state)->columns;
        if (request.numbered || !has_strays(*columns, count))
            return TAUT_OK;
        request.numbered = true;
    }
}

/* ---- Summaries ------------------------------------------------------------------------------ */

static int commonest_first(const void *left, const void *right) {
    const LevelCount *a = left;
    const LevelCount *b = right;
    return a->rows != b->rows ? (a->rows < b->rows) - (a->rows > b->rows)
                              : strcmp(a->label, b->label);
}

static void summarise_levels(Inspector *inspector, Levels *levels, const ColumnTally *tally,
                             ColumnSummary *column) {
    Arena *arena = inspector->executor.arena;
    LevelCount *all = NEW(&inspector->scratch, LevelCount, tally->level_capacity);
    if (!all)
        return;
    for (size_t code = 0; code < tally->level_capacity; code++)
        if (tally->level_rows[code] > 0)
            all[column->level_count++] =
                (LevelCount){levels_label(levels, (int32_t)code).bytes, tally->level_rows[code]};
    qsort(all, column->level_count, sizeof *all, commonest_first);
    size_t listed = size_min(column->level_count, MOST_LISTED_LEVELS);
    column->commonest = NEW(arena, LevelCount, listed);
    for (size_t i = 0; column->commonest && i < listed; i++)
        column->commonest[column->commonest_count++] =
            (LevelCount){arena_string(arena, all[i].label), all[i].rows};
}

static void summarise_numbers(const ColumnTally *tally, ColumnSummary *column) {
    Moments alone = tally->alone.moments;
    int exponent = tally->alone.exponent;
    column->least = alone.weight > 0 ? -tally->tails.low.values[0] : NAN;
    column->greatest = alone.weight > 0 ? tally->tails.high.values[0] : NAN;
    column->mean = alone.weight > 0 ? ldexp(alone.mean, exponent) : NAN;
    column->sd = alone.weight > 1 ? ldexp(sqrt(alone.squares / (alone.weight - 1)), exponent) : NAN;
    const PairMoments *paired = &tally->with_target;
    double most = sqrt(paired->x.moments.squares * paired->y.moments.squares);
    column->correlation = most > 0 ? fmax(-1, fmin(1, paired->products / most)) : NAN;
    if (column->info.type == COLUMN_EMPTY && alone.weight > 0)
        column->info.type = COLUMN_NUMBER;
}

static const char *describe_strays(const Executor *executor, const char *name,
                                   const Strays *strays) {
    Place place = source_place(executor->source, strays->line);
    bool one_of_many = place.name != executor->source->name;
    return arena_print(executor->arena, "column \"%s\" holds numbers, but %s %s \"%s\" %s %lld%s%s",
                       name, grouped(strays->count).text,
                       plural(strays->count, "cell does not:", "cells do not, starting with"),
                       strays->first, place.name ? "on line" : "in row", (long long)place.line,
                       one_of_many ? " of " : "", one_of_many ? place.name : "");
}

static ColumnSummary *start_summary(Inspector *inspector, size_t index) {
    Arena *arena = inspector->executor.arena;
    const ColumnInfo *info = &inspector->executor.source->schema.columns[index];
    ColumnSummary *column = &inspector->inspection->columns[index];
    column->info = *info;
    column->info.name = arena_string(arena, info->name);
    column->info.notation = arena_string(arena, info->notation);
    return column;
}

static void summarise_column(Inspector *inspector, const ColumnRequest *request,
                             const ColumnTally *tally) {
    ColumnSummary *column = start_summary(inspector, request->column);
    column->missing = tally->missing;
    summarise_numbers(tally, column);
    if (tally->strays.count > 0)
        column->problem = describe_strays(&inspector->executor, request->name, &tally->strays);
    if (request->form == FORM_CODES)
        summarise_levels(inspector, request->levels, tally, column);
    column->too_many_levels = request->type == COLUMN_TEXT && request->form == FORM_LABELS;
}

/* A source may refuse a whole column to other jobs, such as one of formulas with no values. */
static void find_refused_columns(Inspector *inspector) {
    taut_source *source = inspector->executor.source;
    for (size_t i = 0; source->kind->prepare && i < inspector->count; i++) {
        ColumnRequest request = inspector->requests[i];
        request.tolerant = false;
        taut_error refusal;
        if (source->kind->prepare(source, &(ColumnRequests){.items = &request, .count = 1},
                                  &refusal) == TAUT_BAD_DATA)
            record_problem(inspector, request.column, &refusal);
    }
}

static void list_unreadable_columns(Inspector *inspector) {
    const Schema *schema = &inspector->executor.source->schema;
    for (size_t i = 0; i < schema->count; i++) {
        taut_error refusal;
        if (column_check_readable(&schema->columns[i], &refusal) == TAUT_OK)
            continue;
        summarise_numbers(&(ColumnTally){0}, start_summary(inspector, i));
        record_problem(inspector, i, &refusal);
    }
}

static void copy_facts(Arena *arena, const taut_source *source, Inspection *inspection) {
    inspection->name = arena_string(arena, source->name);
    inspection->facts = NEW(arena, SourceFact, source->fact_count);
    for (size_t i = 0; inspection->facts && i < source->fact_count; i++)
        inspection->facts[inspection->fact_count++] =
            (SourceFact){arena_string(arena, source->facts[i].name),
                         arena_string(arena, source->facts[i].value)};
}

/* ---- The job -------------------------------------------------------------------------------- */

static taut_status find_target(Inspector *inspector, const char *name, taut_result *result) {
    const Schema *schema = &inspector->executor.source->schema;
    size_t index = 0;
    TRY(schema_find(schema, name, &index, inspector->executor.error));
    TRY(column_check_readable(&schema->columns[index], inspector->executor.error));
    if (schema->columns[index].type == COLUMN_TEXT)
        return FAIL(inspector->executor.error, TAUT_BAD_DATA,
                    "column \"%s\" holds text, so nothing can be correlated with it\n"
                    "give --target a column of numbers",
                    schema->columns[index].name);
    inspector->target = (int)index;
    result->target = arena_string(&result->arena, schema->columns[index].name);
    return TAUT_OK;
}

static taut_status take_turn(Inspector *inspector, taut_result *result) {
    Tally tally = {0};
    const ColumnTally *tallies = NULL;
    TRY(scan_columns(inspector, &tally, &tallies));
    result->rows = (RowCounts){.read = tally.read, .used = tally.read};
    Tails *tails = NEW(&inspector->scratch, Tails, inspector->count);
    for (size_t i = 0; tails && i < inspector->count; i++) {
        summarise_column(inspector, &inspector->requests[i], &tallies[i]);
        if (inspector->requests[i].type == COLUMN_NUMBER)
            tails[i] = tallies[i].tails;
    }
    TRY(arena_check(&inspector->scratch, inspector->executor.error));
    note_sentinels(inspector->executor.source, inspector->requests, tails, inspector->count,
                   &result->notes);
    find_refused_columns(inspector);
    return TAUT_OK;
}

static taut_status inspect(Inspector *inspector, const char *target, taut_result *result) {
    taut_source *source = inspector->executor.source;
    taut_error *error = inspector->executor.error;
    if (source->kind->run_scan)
        return FAIL(error, TAUT_BAD_USAGE,
                    "inspect reads one table, not a cluster's\ninspect one of its parts");
    if (inspector->executor.options->where)
        return FAIL(error, TAUT_BAD_USAGE,
                    "--where does not apply to inspect, which reads every row");
    Inspection *inspection = result->inspection = inspector->inspection =
        NEW(&result->arena, Inspection, 1);
    ColumnSummary *columns = NEW(&result->arena, ColumnSummary, source->schema.count);
    TRY(arena_check(&result->arena, error));
    *inspection = (Inspection){.columns = columns, .column_count = source->schema.count};
    if (target)
        TRY(find_target(inspector, target, result));
    size_t turn = 0;
    TRY(plan_turn(inspector, turn));
    do {
        TRY(take_turn(inspector, result));
        TRY(plan_turn(inspector, ++turn));
    } while (inspector->count > 0);
    list_unreadable_columns(inspector);
    copy_facts(&result->arena, source, inspection);
    result_note_reading(result, source);
    return arena_check(&result->arena, error);
}

taut_status taut_inspect(taut_source *source, const char *target, const taut_options *options,
                         taut_result **result, taut_error *error) {
    TRY(result_new(RESULT_INSPECTION, result, error));
    const taut_options defaults = {0};
    Inspector inspector = {.executor = {.source = source,
                                        .options = options ? options : &defaults,
                                        .arena = &(*result)->arena,
                                        .error = error},
                           .target = NO_INDEX};
    taut_status status = inspect(&inspector, target, *result);
    arena_free(&inspector.states);
    arena_free(&inspector.scratch);
    return result_deliver(status, result, error);
}
