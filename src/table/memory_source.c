#include "table/memory_source.h"

#include "kernels/kernels.h"
#include "table/vector_reader.h"

/* Wants that are neighbouring columns of one row-major matrix. Transposing them together reads
 * each cache line once. */
typedef struct {
    size_t width; /* 0 if the want does not start such a run */
    double *columns;
} Run;

typedef struct {
    Cursor head;
    const MemorySource *source;
    const Wants *wants;
    VectorReader *readers;
    Run *runs;
    size_t run_stride;
    Column *columns;
    Arena scratch;
    size_t chunk;
    size_t end; /* of the unit */
} MemoryCursor;

static size_t least(size_t a, size_t b) {
    return a < b ? a : b;
}

/* ---- Opening a cursor ----------------------------------------------------------------------- */

static taut_status check_want(const MemorySource *source, const Want *want, taut_error *error) {
    const Vector *vector = &source->chunks[0].vectors[want->column];
    const ColumnInfo *column = &source->head.schema.columns[want->column];
    if (vector->storage == STORED_UNKNOWN)
        return FAIL(error, TAUT_BAD_DATA,
                    "column \"%s\" is %s, which cannot be read\n"
                    "convert it to numbers, dates or text, or leave it out of the formula",
                    want->name, column->notation);
    if (want->form == FORM_NUMBERS && !vector_holds_text(vector) && source->rows > 0 &&
        column->type != COLUMN_EMPTY && want->type != COLUMN_EMPTY &&
        vector->dates != (want->type == COLUMN_DATE))
        return FAIL(error, TAUT_BAD_DATA, "column \"%s\" should hold %ss, but it holds %ss",
                    want->name, column_type_name(want->type), column_type_name(column->type));
    return TAUT_OK;
}

static size_t run_width(const Vector *vectors, const Want *wants, size_t count) {
    const Vector *first = &vectors[wants[0].column];
    size_t width = 0;
    for (; width < count && first->stride > (ptrdiff_t)(width * sizeof(double)); width++) {
        const Vector *next = &vectors[wants[width].column];
        if (wants[width].form != FORM_NUMBERS || !vector_is_plain(next) ||
            next->stride != first->stride ||
            (uintptr_t)next->data != (uintptr_t)first->data + width * sizeof(double))
            break;
    }
    return width > 1 ? width : 0;
}

static void find_runs(MemoryCursor *cursor, size_t capacity, Arena *arena) {
    /* An odd number of cache lines, so that the columns do not compete for the same cache sets. */
    enum { LINE = 64 / sizeof(double) };
    cursor->run_stride = ((capacity + LINE - 1) / LINE | 1) * LINE;
    const Wants *wants = cursor->wants;
    for (size_t i = 0; cursor->source->chunk_count == 1 && i < wants->count;) {
        Run *run = &cursor->runs[i];
        run->width = run_width(cursor->source->chunks->vectors, &wants->items[i], wants->count - i);
        if (run->width)
            run->columns = NEW_RAW(arena, double, run->width * cursor->run_stride);
        for (size_t j = 0; run->columns && j < run->width; j++)
            cursor->columns[i + j].numbers.high = run->columns + j * cursor->run_stride;
        i += run->width ? run->width : 1;
    }
}

static void release_scratch(void *scratch) {
    arena_free(scratch);
}

static taut_status open_cursor(const taut_source *head, const Wants *wants, Arena *arena,
                               Cursor **opened, taut_error *error) {
    const MemorySource *source = (const MemorySource *)head;
    MemoryCursor *cursor = NEW(arena, MemoryCursor, 1);
    if (!cursor || !arena_defer(arena, release_scratch, &cursor->scratch))
        return FAIL_MEMORY(error);
    cursor->source = source;
    cursor->wants = wants;
    cursor->readers = NEW_RAW(arena, VectorReader, wants->count);
    cursor->runs = NEW(arena, Run, wants->count);
    cursor->columns = NEW(arena, Column, wants->count);
    TRY(arena_check(arena, error));

    size_t capacity = least(source->rows, BATCH_ROWS);
    for (size_t i = 0; i < wants->count; i++) {
        TRY(check_want(source, &wants->items[i], error));
        cursor->readers[i] = (VectorReader){.want = &wants->items[i],
                                            .precise = wants->precise,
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

static taut_status seek(Cursor *head, size_t unit, const Position *start, taut_error *error) {
    (void)error;
    MemoryCursor *cursor = (MemoryCursor *)head;
    const MemorySource *source = cursor->source;
    size_t first = unit * source->head.unit_rows;
    head->position = start ? *start : (Position){.line = unit == 0};
    head->position.offset = first;
    cursor->end = least(first + source->head.unit_rows, source->rows);

    cursor->chunk = 0;
    for (size_t beyond = source->chunk_count; beyond - cursor->chunk > 1;) {
        size_t middle = (cursor->chunk + beyond) / 2;
        if (source->chunks[middle].first_row <= first)
            cursor->chunk = middle;
        else
            beyond = middle;
    }
    return TAUT_OK;
}

static taut_status read_columns(MemoryCursor *cursor, const Vector *vectors, Span cells,
                                taut_error *error) {
    for (size_t i = 0; i < cursor->wants->count;) {
        size_t column = cursor->wants->items[i].column;
        const Vector *vector = &vectors[column];
        const Run *run = &cursor->runs[i];
        VectorReader *reader = &cursor->readers[i];
        if (run->width) {
            size_t stride = (size_t)vector->stride / sizeof(double);
            const double *rows = (const double *)(const void *)vector->data + cells.first * stride;
            kernels()->algebra->transpose(rows, stride, cells.count, run->width, run->columns,
                                          cursor->run_stride);
        } else if (vector_read(reader, vector, cells, &cursor->columns[i], error) != TAUT_OK) {
            int64_t line = cursor->head.position.line + (int64_t)reader->culprit;
            return source_locate(&cursor->source->head, line, column + 1, error);
        }
        i += run->width ? run->width : 1;
    }
    return TAUT_OK;
}

static taut_status next(Cursor *head, Batch *batch, taut_error *error) {
    MemoryCursor *cursor = (MemoryCursor *)head;
    Position *position = &head->position;
    *batch = (Batch){
        .columns = cursor->columns, .first_row = position->row, .first_line = position->line};
    size_t row = (size_t)position->offset;
    if (row == cursor->end)
        return TAUT_OK;

    const Chunk *chunk = &cursor->source->chunks[cursor->chunk];
    for (; row == chunk->first_row + chunk->rows; chunk++)
        cursor->chunk++;
    batch->rows = least(BATCH_ROWS, least(cursor->end, chunk->first_row + chunk->rows) - row);
    if (cursor->scratch.chunks)
        arena_reset(&cursor->scratch);
    TRY(read_columns(cursor, chunk->vectors, (Span){row - chunk->first_row, batch->rows}, error));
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

taut_status memory_source_new(taut_status (*fill)(MemorySource *, void *, taut_error *),
                              void *context, taut_source **source, taut_error *error) {
    static const SourceKind kind = {.open_cursor = open_cursor, .seek = seek, .next = next};
    *source = NULL;
    MemorySource *table = (MemorySource *)source_new(&kind, sizeof *table);
    if (!table)
        return FAIL_MEMORY(error);
    taut_status status = fill(table, context, error);
    if (status == TAUT_OK)
        status = memory_source_survey(table, error);
    if (status != TAUT_OK) {
        taut_source_free(&table->head);
        return status;
    }
    divide_into_units(table);
    *source = &table->head;
    return TAUT_OK;
}
