/* One scan reads every column as a fit would. A column that stops the scan is read again in a more
 * forgiving form, so that its fault is reported beside all the rest. */
#include "jobs/inspect.h"

#include "evaluate/result.h"
#include "jobs/inspect_pass.h"

#include <stdlib.h>

typedef struct {
    Executor executor;
    Arena scratch;
    Inspection *inspection;
    ColumnRequest *requests;
    int target;
    int failed_scans;
} Inspector;

static taut_status plan_columns(Inspector *inspector) {
    const taut_source *source = inspector->executor.source;
    Arena *scratch = &inspector->scratch;
    inspector->requests = NEW(scratch, ColumnRequest, source->schema.count);
    for (size_t i = 0; i < source->schema.count && !scratch->failed; i++) {
        const ColumnInfo *info = &source->schema.columns[i];
        ColumnRequest *request = &inspector->requests[i];
        *request = (ColumnRequest){.name = info->name,
                                   .column = i,
                                   .type = info->type == COLUMN_EMPTY ? COLUMN_NUMBER : info->type,
                                   .form = FORM_NUMBERS};
        if (info->type != COLUMN_TEXT)
            continue;
        request->form =
            info->identifies_rows && source->row_estimate > MOST_LEVELS ? FORM_LABELS : FORM_CODES;
        if (request->form == FORM_CODES)
            request->levels = levels_new(scratch, info->name, MOST_LEVELS);
    }
    return arena_check(scratch, inspector->executor.error);
}

/* ---- Reading again -------------------------------------------------------------------------- */

static bool give_up_full_dictionaries(Inspector *inspector) {
    bool any = false;
    for (size_t i = 0; i < inspector->inspection->column_count; i++) {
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
    for (size_t i = 0; i < inspector->inspection->column_count; i++)
        if (inspector->requests[i].form == FORM_NUMBERS &&
            inspector->requests[i].type == COLUMN_NUMBER)
            inspector->requests[i].form = FORM_LABELS;
}

/* Returns false if the last scan's error is not one column's fault. */
static bool forgive_error(Inspector *inspector) {
    enum { MOST_SINGLE_RETRIES = 4 };
    const taut_error *error = inspector->executor.error;
    if (error->status != TAUT_BAD_DATA)
        return false;
    if (give_up_full_dictionaries(inspector))
        return true;
    size_t index = (size_t)error->column - 1;
    if (index >= inspector->inspection->column_count ||
        inspector->requests[index].form == FORM_CELLS)
        return false;

    ColumnRequest *request = &inspector->requests[index];
    ColumnSummary *column = &inspector->inspection->columns[index];
    Arena *arena = inspector->executor.arena;
    column->problem = arena_string(arena, error->message);
    column->remedy = error->hint[0] ? arena_string(arena, error->hint) : NULL;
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
static taut_status scan_columns(Inspector *inspector, Arena *states, Tally *tally,
                                const ColumnTally **columns) {
    size_t count = inspector->inspection->column_count;
    InspectRequest request = {{.items = inspector->requests, .count = count}, inspector->target};
    Pass pass = {.kind = &inspect_pass, .request = &request};
    Scan scan = {.requests = request.requests,
                 .state_bytes = count * sizeof(ColumnTally),
                 .passes = &pass,
                 .pass_count = 1};
    for (;; arena_reset(states)) {
        taut_status status = executor_run(&inspector->executor, &scan, states);
        if (status != TAUT_OK) {
            if (!forgive_error(inspector))
                return status;
            scan.numbered = inspector->failed_scans > 0;
            continue;
        }
        *tally = scan.tally;
        *columns = ((const InspectState *)pass.state)->columns;
        if (scan.numbered || !has_strays(*columns, count))
            return TAUT_OK;
        scan.numbered = true;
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
    column->commonest = NEW(arena, LevelCount, MOST_LISTED_LEVELS);
    if (!all || !column->commonest)
        return;
    for (size_t code = 0; code < tally->level_capacity; code++)
        if (tally->level_rows[code] > 0)
            all[column->level_count++] =
                (LevelCount){levels_label(levels, (int32_t)code).bytes, tally->level_rows[code]};
    qsort(all, column->level_count, sizeof *all, commonest_first);
    for (size_t i = 0; i < column->level_count && i < MOST_LISTED_LEVELS; i++)
        column->commonest[column->commonest_count++] =
            (LevelCount){arena_string(arena, all[i].label), all[i].rows};
}

static void summarise_numbers(const ColumnTally *tally, ColumnSummary *column) {
    const PairMoments *alone = &tally->alone;
    const PairMoments *paired = &tally->with_target;
    column->least = alone->count > 0 ? tally->least : NAN;
    column->greatest = alone->count > 0 ? tally->greatest : NAN;
    column->mean = alone->count > 0 ? (double)alone->mean_x : NAN;
    column->sd =
        alone->count > 1 ? (double)sqrtl(alone->xx / (long double)(alone->count - 1)) : NAN;
    column->correlation = NAN;
    if (paired->xx > 0 && paired->yy > 0)
        column->correlation =
            fmax(-1, fmin(1, (double)(paired->xy / sqrtl(paired->xx * paired->yy))));
    if (column->info.type == COLUMN_EMPTY && alone->count > 0)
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

static void summarise_column(Inspector *inspector, const ColumnTally *tally, size_t index) {
    Arena *arena = inspector->executor.arena;
    const ColumnRequest *request = &inspector->requests[index];
    const ColumnInfo *info = &inspector->executor.source->schema.columns[index];
    ColumnSummary *column = &inspector->inspection->columns[index];
    column->info = *info;
    column->info.name = arena_string(arena, info->name);
    column->info.notation = arena_string(arena, info->notation);
    column->missing = tally->missing;
    summarise_numbers(tally, column);
    if (tally->strays.count > 0)
        column->problem = describe_strays(&inspector->executor, info->name, &tally->strays);
    if (request->form == FORM_CODES)
        summarise_levels(inspector, request->levels, tally, column);
    column->too_many_levels = request->type == COLUMN_TEXT && request->form == FORM_LABELS;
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
    if (schema->columns[index].type == COLUMN_TEXT)
        return FAIL(inspector->executor.error, TAUT_BAD_DATA,
                    "column \"%s\" holds text, so nothing can be correlated with it\n"
                    "give --target a column of numbers",
                    schema->columns[index].name);
    inspector->target = (int)index;
    result->target = arena_string(&result->arena, schema->columns[index].name);
    return TAUT_OK;
}

static taut_status inspect(Inspector *inspector, Arena *states, const char *target,
                           taut_result *result) {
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
    TRY(plan_columns(inspector));

    Tally tally = {0};
    const ColumnTally *tallies = NULL;
    TRY(scan_columns(inspector, states, &tally, &tallies));
    result->rows = (RowCounts){.read = tally.read, .used = tally.read};
    for (size_t i = 0; i < inspection->column_count; i++)
        summarise_column(inspector, &tallies[i], i);
    copy_facts(&result->arena, source, inspection);
    if (source->kind->add_notes)
        source->kind->add_notes(source, &result->notes);
    TRY(arena_check(&inspector->scratch, error));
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
    Arena states = {0};
    taut_status status = inspect(&inspector, &states, target, *result);
    arena_free(&states);
    arena_free(&inspector.scratch);
    return result_deliver(status, result, error);
}
