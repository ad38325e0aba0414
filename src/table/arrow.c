/* A source over Arrow record batches. */
#include "table/arrow_abi.h"
#include "table/date.h"
#include "table/label.h"
#include "table/memory_source.h"

#include <stdlib.h>

/* ---- Types ---------------------------------------------------------------------------------- */

typedef struct {
    const char *format; /* a timestamp's is followed by its zone, but its values are in UTC */
    int storage;
    bool dates;
    double ticks_per_day; /* of dates and of durations, which are read as a number of days */
} Format;

static const Format formats[] = {
    {"g", TAUT_FLOAT64, false, 0},
    {"f", TAUT_FLOAT32, false, 0},
    {"l", TAUT_INT64, false, 0},
    {"i", TAUT_INT32, false, 0},
    {"s", TAUT_INT16, false, 0},
    {"c", TAUT_INT8, false, 0},
    {"L", TAUT_UINT64, false, 0},
    {"I", TAUT_UINT32, false, 0},
    {"S", TAUT_UINT16, false, 0},
    {"C", TAUT_UINT8, false, 0},
    {"b", STORED_BITS, false, 0},
    {"n", STORED_NOTHING, false, 0},
    {"u", STORED_OFFSETS32, false, 0},
    {"U", STORED_OFFSETS64, false, 0},
    {"vu", STORED_VIEWS, false, 0},
    {"tdD", TAUT_INT32, true, 1},
    {"tdm", TAUT_INT64, true, SECONDS_PER_DAY * 1e3},
    {"tss:", TAUT_INT64, true, SECONDS_PER_DAY},
    {"tsm:", TAUT_INT64, true, SECONDS_PER_DAY * 1e3},
    {"tsu:", TAUT_INT64, true, SECONDS_PER_DAY * 1e6},
    {"tsn:", TAUT_INT64, true, SECONDS_PER_DAY * 1e9},
    {"tDs", TAUT_INT64, false, SECONDS_PER_DAY},
    {"tDm", TAUT_INT64, false, SECONDS_PER_DAY * 1e3},
    {"tDu", TAUT_INT64, false, SECONDS_PER_DAY * 1e6},
    {"tDn", TAUT_INT64, false, SECONDS_PER_DAY * 1e9},
};

/* "d:PRECISION,SCALE" or "d:PRECISION,SCALE,BITS". */
static Vector decimal_type(const char *format) {
    Vector type = {.storage = STORED_UNKNOWN};
    const char *comma = strchr(format, ',');
    if (!comma)
        return type;
    char *bits = NULL;
    type.ticks_per_unit = pow(10, (double)strtol(comma + 1, &bits, 10));
    if (*bits == '\0' || strcmp(bits, ",128") == 0)
        type.storage = STORED_INT128;
    else if (strcmp(bits, ",64") == 0)
        type.storage = TAUT_INT64;
    else if (strcmp(bits, ",32") == 0)
        type.storage = TAUT_INT32;
    return type;
}

/* A vector with no cells yet. */
static Vector type_of(const char *format) {
    if (strncmp(format, "d:", 2) == 0)
        return decimal_type(format);
    for (const Format *known = formats; known < formats + COUNT_OF(formats); known++)
        if (strncmp(format, known->format, strlen(known->format)) == 0)
            return (Vector){.storage = known->storage,
                            .ticks_per_unit = known->ticks_per_day,
                            .dates = known->dates};
    return (Vector){.storage = STORED_UNKNOWN};
}

/* ---- Cells ---------------------------------------------------------------------------------- */

static Vector with_cells(Vector vector, const struct ArrowArray *array, Span cells) {
    size_t first = (size_t)array->offset + cells.first;
    vector.length = cells.count;
    if (vector.storage == STORED_NOTHING || vector.storage == STORED_UNKNOWN || cells.count == 0)
        return vector;
    vector.stride = (ptrdiff_t)storage_size(vector.storage);
    vector.validity = array->null_count != 0 ? array->buffers[0] : NULL;
    vector.first_bit = first;
    vector.data = (const char *)array->buffers[1] + first * storage_size(vector.storage);
    vector.buffers = (const char *const *)array->buffers + 2;
    return vector;
}

/* Categories are text, even those that are stored as numbers or dates. */
static Vector as_labels(Vector values, Arena *arena) {
    const char **labels = NEW(arena, const char *, values.length);
    for (size_t i = 0; labels && i < values.length; i++) {
        Dd value;
        char room[DECIMAL_CAPACITY];
        vector_numbers(&values, (Span){i, 1}, &value.high, &value.low);
        if (!isnan(value.high))
            labels[i] = arena_text(arena, value_label(value, values.dates, room));
    }
    return (Vector){.storage = TAUT_STRING,
                    .data = (const char *)labels,
                    .stride = sizeof *labels,
                    .length = values.length};
}

/* Chunks often share a dictionary. Keeping the `previous` one spares readers translating it again.
 */
static const Vector *dictionary_of(Vector type, const struct ArrowArray *array,
                                   const Vector *previous, Arena *arena) {
    Vector values = with_cells(type, array, (Span){0, (size_t)array->length});
    if (!vector_holds_text(&values))
        values = as_labels(values, arena);
    else if (previous && previous->data == values.data && previous->length == values.length &&
             previous->validity == values.validity && values.storage != STORED_VIEWS &&
             values.data && previous->buffers[0] == values.buffers[0])
        return previous;
    return NEW_COPY(arena, Vector, &values, 1);
}

/* ---- The stream ----------------------------------------------------------------------------- */

typedef struct {
    struct ArrowArrayStream *stream;
    struct ArrowSchema schema;
    Vector *types; /* of each column */
    size_t chunk_capacity;
} Import;

static taut_status stream_failed(struct ArrowArrayStream *stream, int number, taut_error *error) {
    const char *reason = stream->get_last_error(stream);
    return reason ? FAIL(error, TAUT_IO_ERROR, "the table could not be read: %s", reason)
                  : FAIL_SYSTEM(error, "the table could not be read", number);
}

static Vector column_type(const struct ArrowSchema *field, ColumnInfo *column, Arena *arena) {
    Vector type = type_of(field->format);
    if (field->dictionary) {
        field = field->dictionary;
        Vector values = type_of(field->format);
        if (values.storage == STORED_UNKNOWN || field->dictionary)
            type.storage = STORED_UNKNOWN;
        else
            type.dictionary = NEW_COPY(arena, Vector, &values, 1);
    }
    if (type.storage == STORED_UNKNOWN)
        column->notation = arena_print(arena, "of the Arrow type \"%s\"", field->format);
    return type;
}

static taut_status import_schema(MemorySource *source, Import *import, taut_error *error) {
    int number = import->stream->get_schema(import->stream, &import->schema);
    if (number)
        return stream_failed(import->stream, number, error);
    if (strcmp(import->schema.format, "+s") != 0)
        return FAIL(error, TAUT_BAD_DATA,
                    "this is a single column, not a table\npass a table whose columns have names");
    Arena *arena = &source->head.arena;
    size_t count = (size_t)import->schema.n_children;
    ColumnInfo *columns = NEW(arena, ColumnInfo, count);
    import->types = NEW(arena, Vector, count);
    TRY(arena_check(arena, error));
    for (size_t i = 0; i < count; i++) {
        const struct ArrowSchema *field = import->schema.children[i];
        columns[i].name = field->name ? arena_string(arena, field->name) : "";
        import->types[i] = column_type(field, &columns[i], arena);
    }
    source->head.schema = (Schema){columns, count};
    return arena_check(arena, error);
}

static taut_status add_chunk(MemorySource *source, Import *import, const Vector *vectors,
                             size_t rows, taut_error *error) {
    Arena *arena = &source->head.arena;
    if (!RESERVE(arena, source->chunks, import->chunk_capacity, source->chunk_count + 1))
        return FAIL_MEMORY(error);
    source->chunks[source->chunk_count++] = (Chunk){vectors, source->rows, rows};
    source->rows += rows;
    return arena_check(arena, error);
}

static taut_status import_batch(MemorySource *source, Import *import,
                                const struct ArrowArray *batch, taut_error *error) {
    size_t count = source->head.schema.count;
    if (batch->n_children != import->schema.n_children || batch->null_count > 0)
        return FAIL(error, TAUT_BAD_DATA, "a record batch has null rows, or the wrong columns");
    Arena *arena = &source->head.arena;
    Vector *vectors = NEW_RAW(arena, Vector, count);
    if (!vectors)
        return FAIL_MEMORY(error);
    const Vector *previous =
        source->chunk_count ? source->chunks[source->chunk_count - 1].vectors : NULL;
    Span rows = {(size_t)batch->offset, (size_t)batch->length};
    for (size_t i = 0; i < count; i++) {
        const struct ArrowArray *array = batch->children[i];
        vectors[i] = with_cells(import->types[i], array, rows);
        if (vectors[i].dictionary)
            vectors[i].dictionary = dictionary_of(*vectors[i].dictionary, array->dictionary,
                                                  previous ? previous[i].dictionary : NULL, arena);
    }
    return add_chunk(source, import, vectors, rows.count, error);
}

static void release_batch(void *object) {
    struct ArrowArray *batch = object;
    if (batch->release)
        batch->release(batch);
}

static taut_status fill_from_stream(MemorySource *source, void *context, taut_error *error) {
    Import *import = context;
    TRY(import_schema(source, import, error));
    for (;;) {
        struct ArrowArray *batch = NEW(&source->head.arena, struct ArrowArray, 1);
        if (!batch || !arena_defer(&source->head.arena, release_batch, batch))
            return FAIL_MEMORY(error);
        int number = import->stream->get_next(import->stream, batch);
        if (number)
            return stream_failed(import->stream, number, error);
        if (!batch->release)
            return source->chunk_count ? TAUT_OK
                                       : add_chunk(source, import, import->types, 0, error);
        if (batch->length > 0)
            TRY(import_batch(source, import, batch, error));
    }
}

taut_status taut_source_from_arrow(struct ArrowArrayStream *stream, taut_source **source,
                                   taut_error *error) {
    *source = NULL;
    if (!stream->release)
        return FAIL(error, TAUT_BAD_USAGE, "the Arrow stream has already been consumed");
    Import import = {.stream = stream};
    taut_status status = memory_source_new(fill_from_stream, &import, source, error);
    if (import.schema.release)
        import.schema.release(&import.schema);
    stream->release(stream);
    return status;
}
