#include "table/memory_source.h"

#include "kernels/kernels.h"
#include "table/cells.h"
#include "table/label.h"
#include "table/vector_reader.h"

/* Requests for neighbouring columns of one row-major matrix. Transposing them together
 * reads each cache line once. */
typedef struct {
    size_t width; /* 0 if the request does not start such a run */
    double *columns;
    double *widened; /* room for some rows as doubles, if they are stored otherwise */
} ColumnRun;

enum { WIDENED_ROWS = 64 };

typedef struct {
    Cursor head;
    const MemorySource *source;
    const ColumnRequests *requests;
    const Vector **vectors; /* for each request, the one that holds the next row */
    VectorReader *readers;
    ColumnRun *runs;
    size_t run_stride;
    Column *columns;
    Stretch *stretches; /* room for one for each request */
    Upcoming upcoming;
    Arena scratch;
    size_t end; /* of the unit */
} MemoryCursor;

/* ---- Opening a cursor ----------------------------------------------------------------------- */

static taut_status prepare(taut_source *head, const ColumnRequests *requests, taut_error *error) {
    MemorySource *source = (MemorySource *)head;
    for (size_t i = 0; i < requests->count; i++) {
        const ColumnRequest *request = &requests->items[i];
        const StoredColumn *column = &source->columns[request->column];
        if (request->local && column->clock.describe && !column->local)
            TRY(arrays_fetch_local(source, request->column, error));
    }
    return TAUT_OK;
}

static const StoredColumn *stored_column(const MemorySource *source, const ColumnRequest *request) {
    const StoredColumn *column = &source->columns[request->column];
    return request->local && column->local ? column->local : column;
}

static taut_status check_request(const MemorySource *source, const ColumnRequest *request,
                                 taut_error *error) {
    const Vector *vector = stored_column(source, request)->vectors;
    const ColumnInfo *column = &source->head.schema.columns[request->column];
    TRY(column_check_readable(column, error));
    if (request->form == FORM_NUMBERS && !vector_holds_text(vector) && source->rows > 0 &&
        column->type != COLUMN_EMPTY && request->type != COLUMN_EMPTY && vector->dates &&
        request->type != COLUMN_DATE)
        return FAIL(error, TAUT_BAD_DATA, "column \"%s\" should hold %ss, but it holds %ss",
                    request->name, column_type_name(request->type), column_type_name(column->type));
    if (request->local && isnan(vector->utc_offset))
        return FAIL(
            error, TAUT_BAD_DATA,
            "column \"%s\" is in a named time zone, so its local days and hours are not known\n"
            "convert it to local times with no zone, or pass a pandas, polars or pyarrow table",
            request->name);
    return TAUT_OK;
}

/* Whether the cells need only be widened to doubles. */
static bool is_bare(const Vector *vector, bool precise) {
    if (vector->storage == TAUT_FLOAT64)
        return vector_is_plain(vector);
    return vector->storage < TAUT_STRING && !vector->missing && !vector->validity &&
           !vector->dictionary && vector->ticks_per_unit == 0 &&
           !(precise && vector_needs_low_words(vector));
}

static size_t run_width(const StoredColumn *columns, const ColumnRequests *requests, size_t start) {
    const Vector *first = columns[requests->items[start].column].vectors;
    size_t size = storage_size(first->storage);
    size_t width = 0;
    for (; start + width < requests->count && first->stride > (ptrdiff_t)(width * size); width++) {
        const ColumnRequest *request = &requests->items[start + width];
        const Vector *next = columns[request->column].vectors;
        if (request->form != FORM_NUMBERS || cells_need_convention(request) ||
            !is_bare(next, requests->precise) || next->storage != first->storage ||
            next->stride != first->stride ||
            (uintptr_t)next->data != (uintptr_t)first->data + width * size)
            break;
    }
    /* Other types are widened a stretch of memory at a time, so their rows must have no gaps. */
    bool readable = first->storage == TAUT_FLOAT64 || (size_t)first->stride == width * size;
    return width > 1 && readable ? width : 0;
}

static void find_runs(MemoryCursor *cursor, size_t capacity, Arena *arena) {
    /* An odd number of cache lines, so that the columns do not compete for the same cache sets. */
    enum { LINE = 64 / sizeof(double) };
    cursor->run_stride = ((capacity + LINE - 1) / LINE | 1) * LINE;
    const ColumnRequests *requests = cursor->requests;
    for (size_t i = 0; i < requests->count;) {
        ColumnRun *run = &cursor->runs[i];
        run->width = run_width(cursor->source->columns, requests, i);
        if (run->width)
            run->columns = NEW_RAW(arena, double, run->width * cursor->run_stride);
        if (run->width &&
            cursor->source->columns[requests->items[i].column].vectors->storage != TAUT_FLOAT64)
            run->widened = NEW_RAW(arena, double, run->width *WIDENED_ROWS);
        for (size_t j = 0; run->columns && j < run->width; j++)
            cursor->columns[i + j].numbers.high = run->columns + j * cursor->run_stride;
        i += run->width ? run->width : 1;
    }
}

static taut_status open_cursor(const taut_source *head, const ColumnRequests *requests,
                               Arena *arena, Cursor **opened, taut_error *error) {
    const MemorySource *source = (const MemorySource *)head;
    MemoryCursor *cursor = NEW(arena, MemoryCursor, 1);
    if (!cursor || !arena_adopt(arena, &cursor->scratch))
        return FAIL_MEMORY(error);
    cursor->source = source;
    cursor->requests = requests;
    cursor->vectors = NEW_RAW(arena, const Vector *, requests->count);
    cursor->readers = NEW_RAW(arena, VectorReader, requests->count);
    cursor->stretches = NEW_RAW(arena, Stretch, requests->count);
    cursor->runs = NEW(arena, ColumnRun, requests->count);
    cursor->columns = NEW(arena, Column, requests->count);
    TRY(arena_check(arena, error));

    size_t capacity = size_min(source->rows, BATCH_ROWS);
    for (size_t i = 0; i < requests->count; i++) {
        TRY(check_request(source, &requests->items[i], error));
        cursor->readers[i] =
            (VectorReader){.request = &requests->items[i],
                           .convention = cells_convention(&head->schema, &requests->items[i]),
                           .precise = requests->precise,
                           .capacity = capacity,
                           .arena = arena,
                           .scratch = &cursor->scratch,
                           .cache = {.arena = arena}};
    }
    find_runs(cursor, capacity, arena);
    *opened = &cursor->head;
    return arena_check(arena, error);
}

/* ---- Reading -------------------------------------------------------------------------------- */

static const Vector *vector_holding(const StoredColumn *column, size_t row) {
    size_t at = 0;
    for (size_t beyond = column->count; beyond - at > 1;) {
        size_t middle = (at + beyond) / 2;
        if (column->vectors[middle].first_row <= row)
            at = middle;
        else
            beyond = middle;
    }
    return &column->vectors[at];
}

static taut_status seek(Cursor *head, size_t unit, const Position *start, taut_error *error) {
    (void)error;
    MemoryCursor *cursor = (MemoryCursor *)head;
    const MemorySource *source = cursor->source;
    size_t first = unit * source->head.unit_rows;
    head->position = start ? *start : (Position){.line = unit == 0};
    head->position.offset = first;
    cursor->end = size_min(first + source->head.unit_rows, source->rows);
    for (size_t i = 0; i < cursor->requests->count; i++)
        cursor->vectors[i] =
            vector_holding(stored_column(source, &cursor->requests->items[i]), first);
    return TAUT_OK;
}

/* Steps past the vectors that have ended, and returns how many rows they all have from `row` on. */
static size_t rows_at_hand(MemoryCursor *cursor, size_t row) {
    size_t end = size_min(cursor->end, row + BATCH_ROWS);
    for (size_t i = 0; i < cursor->requests->count; i++) {
        const Vector **vector = &cursor->vectors[i];
        if (row == (*vector)->first_row + (*vector)->length)
            ++*vector;
        end = size_min(end, (*vector)->first_row + (*vector)->length);
    }
    return end - row;
}

static void read_run(const ColumnRun *run, const Vector *first, Span cells, size_t run_stride) {
    const AlgebraKernels *algebra = kernels()->algebra;
    if (!run->widened) {
        size_t stride = (size_t)first->stride / sizeof(double);
        const double *matrix = (const double *)(const void *)first->data + cells.first * stride;
        algebra->transpose(matrix, stride, cells.count, run->width, run->columns, run_stride);
        return;
    }
    Vector matrix = *first;
    matrix.stride = (ptrdiff_t)storage_size(first->storage);
    for (size_t row = 0; row < cells.count; row += WIDENED_ROWS) {
        size_t rows = size_min(cells.count - row, WIDENED_ROWS);
        vector_numbers(&matrix, (Span){(cells.first + row) * run->width, rows * run->width},
                       run->widened, NULL);
        algebra->transpose(run->widened, run->width, rows, run->width, run->columns + row,
                           run_stride);
    }
}

static taut_status read_columns(MemoryCursor *cursor, Span rows, taut_error *error) {
    for (size_t i = 0; i < cursor->requests->count;) {
        size_t column = cursor->requests->items[i].column;
        const Vector *vector = cursor->vectors[i];
        Span cells = {rows.first - vector->first_row, rows.count};
        const ColumnRun *run = &cursor->runs[i];
        VectorReader *reader = &cursor->readers[i];
        if (run->width) {
            read_run(run, vector, cells, cursor->run_stride);
        } else if (vector_read(reader, vector, cells, &cursor->columns[i], error) != TAUT_OK) {
            int64_t line = cursor->head.position.line + (int64_t)reader->culprit;
            return source_locate(&cursor->source->head, line, column + 1, error);
        }
        i += run->width ? run->width : 1;
    }
    return TAUT_OK;
}

/* Where the batch that starts at `row` lies. The columns of a row-major matrix share a stretch. */
static Upcoming memory_from(const MemoryCursor *cursor, size_t row) {
    Upcoming upcoming = {.next = cursor->stretches, .end = cursor->stretches};
    Stretch last = {0};
    for (size_t i = 0; i < cursor->requests->count; i++) {
        const Vector *vector = cursor->vectors[i];
        size_t first = row - vector->first_row;
        if (vector->stride <= 0 || first == vector->length)
            continue;
        size_t stride = (size_t)vector->stride;
        const char *start = vector->data + first * stride;
        if ((uintptr_t)start - (uintptr_t)last.start < last.bytes)
            continue;
        last = (Stretch){start, size_min(vector->length - first, BATCH_ROWS) * stride};
        *upcoming.end++ = last;
        upcoming.row_bytes += stride;
    }
    return upcoming;
}

static taut_status next(Cursor *head, Batch *batch, taut_error *error) {
    MemoryCursor *cursor = (MemoryCursor *)head;
    Position *position = &head->position;
    *batch = (Batch){
        .columns = cursor->columns, .first_row = position->row, .first_line = position->line};
    size_t row = (size_t)position->offset;
    if (row == cursor->end)
        return TAUT_OK;

    batch->rows = rows_at_hand(cursor, row);
    if (cursor->scratch.chunks)
        arena_reset(&cursor->scratch);
    TRY(read_columns(cursor, (Span){row, batch->rows}, error));
    cursor->upcoming = memory_from(cursor, row + batch->rows);
    batch->upcoming = &cursor->upcoming;
    position->offset += batch->rows;
    position->row += (int64_t)batch->rows;
    position->line += (int64_t)batch->rows;
    return TAUT_OK;
}

/* ---- The source ----------------------------------------------------------------------------- */

static void divide_into_units(MemorySource *source) {
    enum { UNIT_BYTES = 1 << 20 };
    taut_source *head = &source->head;
    size_t batch_bytes =
        BATCH_ROWS * sizeof(double) * (head->schema.count ? head->schema.count : 1);
    head->unit_rows = BATCH_ROWS * ((UNIT_BYTES + batch_bytes - 1) / batch_bytes);
    head->unit_count = source->rows ? (source->rows + head->unit_rows - 1) / head->unit_rows : 1;
    head->row_estimate = (int64_t)source->rows;
}

taut_status memory_source_allot(MemorySource *source, size_t count, taut_error *error) {
    Arena *arena = &source->head.arena;
    source->columns = NEW(arena, StoredColumn, count);
    source->head.schema = (Schema){.columns = NEW(arena, ColumnInfo, count), .count = count};
    return arena_check(arena, error);
}

taut_status memory_source_order_levels(MemorySource *source, size_t index, taut_error *error) {
    const Vector *dictionary = source->columns[index].vectors->dictionary;
    if (!dictionary || dictionary->length == 0)
        return TAUT_OK;
    Arena *arena = &source->head.arena;
    ColumnInfo *info = &source->head.schema.columns[index];
    info->categories = NEW(arena, const char *, dictionary->length);
    info->category_count = 0;
    for (size_t i = 0; info->categories && i < dictionary->length; i++) {
        Text label;
        vector_texts(dictionary, (Span){i, 1}, &label);
        /* A label that is not UTF-8 is for the scan that meets it to report. */
        taut_status status = label_normalise(arena, label, &label, error);
        if (status == TAUT_NO_MEMORY)
            return status;
        if (status == TAUT_OK)
            info->categories[info->category_count++] = arena_text(arena, label);
    }
    return arena_check(arena, error);
}

/* What pandas and Dask call an index that has no name, when they write it as a column. */
static bool names_an_index(const char *name) {
    static const char level[] = "__index_level_";
    return strncmp(name, level, strlen(level)) == 0 || strcmp(name, "__null_dask_index__") == 0;
}

taut_status memory_source_new(taut_status (*fill)(MemorySource *, void *, taut_error *),
                              void *context, taut_source **source, taut_error *error) {
    static const SourceKind kind = {
        .prepare = prepare, .open_cursor = open_cursor, .seek = seek, .next = next};
    *source = NULL;
    MemorySource *table = (MemorySource *)source_new(&kind, sizeof *table);
    if (!table)
        return FAIL_MEMORY(error);
    taut_status status = fill(table, context, error);
    if (status == TAUT_OK)
        status = schema_index(&table->head.arena, &table->head.schema, error);
    if (status == TAUT_OK)
        status = memory_source_find_types(table, error);
    if (status != TAUT_OK) {
        taut_source_free(&table->head);
        return status;
    }
    for (size_t i = 0; i < table->head.schema.count; i++)
        table->head.schema.columns[i].is_index |=
            names_an_index(table->head.schema.columns[i].name);
    divide_into_units(table);
    *source = &table->head;
    return TAUT_OK;
}
