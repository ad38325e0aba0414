#include "forecast/likely_series.h"

enum { MOST_ROWS = 4096, MOST_CANDIDATES = 24 };

/* A hash of each row's cell in one column. Cells as they stand can always be read. */
typedef struct {
    uint64_t cells[MOST_ROWS];
} Hashes;

typedef struct {
    const Design *design;
    Arena arena;
    ColumnRequest *requests; /* the time, the series, and then the candidates */
    size_t key_count, count;
    Hashes *columns;
    size_t rows;
} Sample;

static bool is_key(const Sample *sample, size_t column) {
    for (size_t k = 0; k < sample->key_count; k++)
        if (sample->requests[k].column == column)
            return true;
    return false;
}

static void request_column(Sample *sample, size_t column) {
    const ColumnInfo *info = &sample->design->spec.schema.columns[column];
    sample->requests[sample->count++] = (ColumnRequest){
        .name = info->name, .column = column, .type = info->type, .form = FORM_CELLS};
}

static taut_status read_sample(Sample *sample, const taut_source *source, taut_error *error) {
    const Design *design = sample->design;
    const Schema *schema = &design->spec.schema;
    sample->requests =
        NEW(&sample->arena, ColumnRequest, 1 + design->series_count + MOST_CANDIDATES);
    TRY(arena_check(&sample->arena, error));
    request_column(sample, design->time);
    for (size_t c = 0; c < design->series_count; c++)
        request_column(sample, design->series[c]);
    sample->key_count = sample->count;
    for (size_t c = 0; c < schema->count && sample->count < sample->key_count + MOST_CANDIDATES;
         c++)
        if (!is_key(sample, c) && *schema->columns[c].name && !schema->columns[c].counts_rows)
            request_column(sample, c);
    sample->columns = NEW_RAW(&sample->arena, Hashes, sample->count);
    TRY(arena_check(&sample->arena, error));

    ColumnRequests requests = {.items = sample->requests, .count = sample->count};
    Cursor *cursor = NULL;
    TRY(source->kind->open_cursor(source, &requests, &sample->arena, &cursor, error));
    size_t unit = 0;
    for (Batch batch = {0}; sample->rows + BATCH_ROWS <= MOST_ROWS;) {
        if (batch.rows == 0 && unit == source->unit_count)
            break;
        if (batch.rows == 0)
            TRY(source->kind->seek(cursor, unit++, NULL, error));
        TRY(source->kind->next(cursor, &batch, error));
        for (size_t row = 0; row < batch.rows; row++) {
            for (size_t c = 0; c < sample->count; c++)
                sample->columns[c].cells[sample->rows] = hash_text(c, batch.columns[c].texts[row]);
            sample->rows += batch.columns->texts[row].length > 0;
        }
    }
    return TAUT_OK;
}

/* Of the hashes in `a`, with those in `b` unless that is NULL. */
static size_t count_distinct(const Sample *sample, const Hashes *a, const Hashes *b) {
    enum { SLOTS = 2 * MOST_ROWS };
    uint32_t seen[SLOTS] = {0};
    size_t count = 0;
    for (size_t row = 0; row < sample->rows; row++) {
        uint64_t hash = hash_mix(a->cells[row] + (b ? b->cells[row] : 0));
        uint32_t mark = (uint32_t)(hash >> 32) | 1;
        size_t slot = hash % SLOTS;
        while (seen[slot] && seen[slot] != mark)
            slot = (slot + 1) % SLOTS;
        count += !seen[slot];
        seen[slot] = mark;
    }
    return count;
}

/* A measurement tells rows apart too, but by having many values: a series' label has few more than
 * the rows of one time need. */
static const char *choose_column(const Sample *sample, size_t times) {
    const char *best = NULL;
    size_t fewest = 3 * sample->rows / size_max(times, 1) + 1;
    for (size_t c = sample->key_count; c < sample->count; c++) {
        size_t levels = count_distinct(sample, &sample->columns[c], NULL);
        if (levels < fewest &&
            count_distinct(sample, sample->columns, &sample->columns[c]) == sample->rows) {
            best = sample->requests[c].name;
            fewest = levels;
        }
    }
    return best;
}

taut_status find_likely_series(const Job *job, const Design *design, bool *repeats,
                               const char **columns) {
    const taut_source *source = job->executor.source;
    Sample sample = {.design = design};
    *columns = NULL;
    /* A model's columns are numbered as they were in its own table. */
    if (design->spec.applied)
        return TAUT_OK;
    taut_status status = read_sample(&sample, source, job->error);
    for (size_t k = 1; status == TAUT_OK && k < sample.key_count; k++)
        for (size_t row = 0; row < sample.rows; row++)
            sample.columns->cells[row] += sample.columns[k].cells[row];
    size_t times = status == TAUT_OK ? count_distinct(&sample, sample.columns, NULL) : sample.rows;
    *repeats = times < sample.rows;
    *columns = *repeats ? choose_column(&sample, times) : NULL;
    if (*columns && design->spec.series)
        *columns = arena_print(job->scratch, "%s,%s", design->spec.series, *columns);
    arena_free(&sample.arena);
    /* A fault in the rows is for a scan to report, with its line. */
    return status == TAUT_BAD_DATA ? TAUT_OK : status;
}
