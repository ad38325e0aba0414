/* A source over Arrow record batches. */
#include "table/date.h"
#include "table/label.h"
#include "table/memory_source.h"
#include "taut_arrow.h"

#include <errno.h>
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
    {"e", STORED_FLOAT16, false, 0},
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
    else if (strcmp(bits, ",256") == 0)
        type.storage = STORED_INT256;
    else if (strcmp(bits, ",64") == 0)
        type.storage = TAUT_INT64;
    else if (strcmp(bits, ",32") == 0)
        type.storage = TAUT_INT32;
    return type;
}

/* Of a format such as "tsu:+02:00" or "tsu:Europe/Berlin". */
static double utc_offset_of(const char *format) {
    const char *colon = strchr(format, ':');
    const char *zone = colon ? colon + 1 : "";
    int offset = 0;
    if (strcmp(zone, "Etc/UTC") == 0)
        return 0;
    return date_read_offset(text_of(zone), &offset) ? (double)offset : NAN;
}

/* A vector with no cells yet. */
static Vector type_of(const char *format) {
    if (strncmp(format, "d:", 2) == 0)
        return decimal_type(format);
    for (const Format *known = formats; known < formats + COUNT_OF(formats); known++)
        if (strncmp(format, known->format, strlen(known->format)) == 0)
            return (Vector){.storage = known->storage,
                            .ticks_per_unit = known->ticks_per_day,
                            .dates = known->dates,
                            .utc_offset = utc_offset_of(format)};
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

/* Chunks often share a dictionary. Keeping the `previous` one saves translating it again. */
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

/* ---- Streams -------------------------------------------------------------------------------- */

/* A stream of either a whole table's record batches, or one column's arrays. */
typedef struct {
    struct ArrowArrayStream *stream;
    bool whole_table;
    bool in_records; /* as a whole table is, and as one column may be */
    bool one_batch;  /* is all that is to be taken */
    size_t first_column;

    MemorySource *source;
    struct ArrowSchema schema;
    Vector *types; /* of each column that the stream holds */
    size_t width, rows;
} Import;

taut_status arrow_failure(int number, const char *reason, taut_error *error) {
    if (number == ECANCELED)
        return FAIL(error, TAUT_CANCELLED, "cancelled");
    return reason ? FAIL(error, TAUT_IO_ERROR, "the table could not be read: %s", reason)
                  : FAIL_SYSTEM(error, "the table could not be read", number);
}

static taut_status stream_failed(struct ArrowArrayStream *stream, int number, taut_error *error) {
    return arrow_failure(number, stream->get_last_error(stream), error);
}

static const struct ArrowSchema *field_at(const Import *import, size_t index) {
    return import->in_records ? import->schema.children[index] : &import->schema;
}

static Vector field_type(const struct ArrowSchema *field, ColumnInfo *column, Arena *arena) {
    Vector type = type_of(field->format);
    if (field->dictionary) {
        field = field->dictionary;
        Vector values = type_of(field->format);
        if (values.storage == STORED_UNKNOWN || field->dictionary)
            type.storage = STORED_UNKNOWN;
        else
            type.dictionary = NEW_COPY(arena, Vector, &values, 1);
    }
    column->unreadable = type.storage == STORED_UNKNOWN;
    if (column->unreadable)
        column->notation = arena_print(arena, "of the Arrow type \"%s\"", field->format);
    return type;
}

static taut_status import_types(Import *import, taut_error *error) {
    const struct ArrowSchema *schema = &import->schema;
    /* A table's records cannot be null, and so differ from a column of structs. */
    bool lone_field = schema->n_children == 1 && !(schema->flags & ARROW_FLAG_NULLABLE);
    import->in_records = strcmp(schema->format, "+s") == 0 && (import->whole_table || lone_field);
    if (import->whole_table && !import->in_records)
        return FAIL(error, TAUT_BAD_DATA,
                    "this is a single column, not a table\npass a table whose columns have names");
    import->width = import->whole_table ? (size_t)schema->n_children : 1;
    if (import->whole_table)
        TRY(memory_source_allot(import->source, import->width, error));

    Arena *arena = &import->source->head.arena;
    import->types = NEW(arena, Vector, import->width);
    for (size_t i = 0; import->types && i < import->width; i++) {
        const struct ArrowSchema *field = field_at(import, i);
        ColumnInfo *info = &import->source->head.schema.columns[import->first_column + i];
        if (import->whole_table)
            info->name = field->name ? arena_string(arena, field->name) : "";
        import->types[i] = field_type(field, info, arena);
    }
    return arena_check(arena, error);
}

static taut_status import_batch(Import *import, const struct ArrowArray *batch, taut_error *error) {
    bool in_records = import->in_records;
    if (in_records && (batch->n_children != import->schema.n_children || batch->null_count > 0))
        return FAIL(error, TAUT_BAD_DATA, "a record batch has null rows, or the wrong columns");
    Arena *arena = &import->source->head.arena;
    Span cells = {in_records ? (size_t)batch->offset : 0, (size_t)batch->length};
    for (size_t i = 0; i < import->width; i++) {
        const struct ArrowArray *array = in_records ? batch->children[i] : batch;
        StoredColumn *column = &import->source->columns[import->first_column + i];
        if (!RESERVE(arena, column->vectors, column->capacity, column->count + 1))
            return FAIL_MEMORY(error);
        Vector *vector = &column->vectors[column->count++];
        *vector = with_cells(import->types[i], array, cells);
        vector->first_row = import->rows;
        if (vector->dictionary)
            vector->dictionary = dictionary_of(*vector->dictionary, array->dictionary,
                                               import->rows ? vector[-1].dictionary : NULL, arena);
    }
    import->rows += cells.count;
    return arena_check(arena, error);
}

static void release_batch(void *object) {
    struct ArrowArray *batch = object;
    if (batch->release)
        batch->release(batch);
}

static taut_status import_batches(Import *import, taut_error *error) {
    TRY(import_types(import, error));
    Arena *arena = &import->source->head.arena;
    while (!import->one_batch || import->rows == 0) {
        struct ArrowArray *batch = NEW(arena, struct ArrowArray, 1);
        if (!batch || !arena_defer(arena, release_batch, batch))
            return FAIL_MEMORY(error);
        int number = import->stream->get_next(import->stream, batch);
        if (number)
            return stream_failed(import->stream, number, error);
        if (!batch->release)
            break;
        if (batch->length > 0)
            TRY(import_batch(import, batch, error));
    }
    for (size_t i = 0; import->rows == 0 && i < import->width; i++)
        import->source->columns[import->first_column + i] =
            (StoredColumn){.vectors = &import->types[i], .count = 1};
    for (size_t i = 0; !import->one_batch && i < import->width; i++)
        if (field_at(import, i)->flags & ARROW_FLAG_DICTIONARY_ORDERED)
            TRY(memory_source_order_levels(import->source, import->first_column + i, error));
    return TAUT_OK;
}

static taut_status import_stream(Import *import, taut_error *error) {
    if (!import->stream->release)
        return FAIL(error, TAUT_BAD_USAGE, "the Arrow stream has already been consumed");
    int number = import->stream->get_schema(import->stream, &import->schema);
    if (number)
        return stream_failed(import->stream, number, error);
    taut_status status = import_batches(import, error);
    import->schema.release(&import->schema);
    return status;
}

taut_status arrow_import_column(MemorySource *source, size_t column,
                                struct ArrowArrayStream *stream, taut_error *error) {
    Import import = {.stream = stream, .first_column = column, .source = source};
    TRY(import_stream(&import, error));
    if (import.rows != source->rows)
        return FAIL(error, TAUT_BAD_DATA, "column %zu has %zu rows, but the table has %zu",
                    column + 1, import.rows, source->rows);
    return TAUT_OK;
}

static taut_status fill_from_stream(MemorySource *source, void *context, taut_error *error) {
    Import *import = context;
    import->source = source;
    TRY(import_stream(import, error));
    source->rows = import->rows;
    return TAUT_OK;
}

taut_status arrow_next_batch(struct ArrowArrayStream *stream, taut_source **source,
                             taut_error *error) {
    Import import = {.stream = stream, .whole_table = true, .one_batch = true};
    return memory_source_new(fill_from_stream, &import, source, error);
}

taut_status taut_source_from_arrow(struct ArrowArrayStream *stream, taut_source **source,
                                   taut_error *error) {
    Import import = {.stream = stream, .whole_table = true};
    taut_status status = memory_source_new(fill_from_stream, &import, source, error);
    if (stream->release)
        stream->release(stream);
    return status;
}
