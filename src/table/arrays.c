/* A source over the caller's own arrays. */
#include "table/memory_source.h"

typedef struct {
    const taut_array *columns;
    size_t column_count, rows;
    bool is_matrix;
} Arrays;

static const char *fault_of(const taut_array *array, size_t rows) {
    bool integers = array->element >= TAUT_INT64 && array->element <= TAUT_UINT8;
    if ((unsigned)array->element > TAUT_STRING)
        return "has an unknown type of element";
    if (!array->data && rows > 0)
        return "has no data";
    if (array->labels && (!integers || array->ticks_per_day != 0))
        return "has labels, which only plain integers can stand for";
    if (!(array->ticks_per_day >= 0 && isfinite(array->ticks_per_day)) ||
        (array->ticks_per_day > 0 && array->element == TAUT_STRING))
        return "cannot be dates: they need numbers, and a positive count of ticks per day";
    return NULL;
}

static Vector vector_of(const taut_array *array, size_t rows, Arena *arena) {
    Vector vector = {
        .storage = (int)array->element,
        .data = array->data,
        .stride = array->stride ? array->stride : (ptrdiff_t)storage_size((int)array->element),
        .length = rows,
        .missing = array->missing,
        .ticks_per_unit = array->ticks_per_day,
        .dates = array->ticks_per_day != 0,
    };
    if (array->labels) {
        Vector labels = {.storage = TAUT_STRING,
                         .data = (const char *)array->labels,
                         .stride = sizeof *array->labels,
                         .length = array->label_count};
        vector.dictionary = NEW_COPY(arena, Vector, &labels, 1);
    }
    return vector;
}

static taut_status store_array(MemorySource *source, size_t index, const taut_array *array,
                               taut_error *error) {
    Arena *arena = &source->head.arena;
    if (array->stream)
        return arrow_import_column(source, index, array->stream, error);
    const char *fault = fault_of(array, source->rows);
    if (fault)
        return FAIL(error, TAUT_BAD_USAGE, "column %zu %s", index + 1, fault);
    Vector vector = vector_of(array, source->rows, arena);
    source->columns[index] =
        (StoredColumn){.vectors = NEW_COPY(arena, Vector, &vector, 1), .count = 1};
    return arena_check(arena, error);
}

taut_status arrays_fetch_local(MemorySource *source, size_t index, taut_error *error) {
    StoredColumn *column = &source->columns[index];
    taut_array array = {0};
    int number = column->clock.describe(column->clock.context, &array);
    if (number)
        return FAIL_SYSTEM(error, "cannot find the local times", number);
    /* They are stored in the column's own place, so that a fault in them names it. */
    StoredColumn instants = *column;
    *column = (StoredColumn){0};
    taut_status status = store_array(source, index, &array, error);
    StoredColumn local = *column;
    *column = instants;
    TRY(status);
    column->local = NEW_COPY(&source->head.arena, StoredColumn, &local, 1);
    return arena_check(&source->head.arena, error);
}

static taut_status fill_from_arrays(MemorySource *source, void *context, taut_error *error) {
    const Arrays *arrays = context;
    Arena *arena = &source->head.arena;
    source->rows = arrays->rows;
    source->is_matrix = arrays->is_matrix;
    TRY(memory_source_allot(source, arrays->column_count, error));
    for (size_t i = 0; i < arrays->column_count; i++) {
        const taut_array *array = &arrays->columns[i];
        source->head.schema.columns[i].name = array->name ? arena_string(arena, array->name) : "";
        TRY(store_array(source, i, array, error));
        source->columns[i].clock = array->local;
        source->head.schema.columns[i].is_index = array->index;
        if (array->ordered)
            TRY(memory_source_order_levels(source, i, error));
    }
    return arena_check(arena, error);
}

taut_status taut_source_from_arrays(const taut_array *columns, size_t column_count, size_t rows,
                                    taut_source **source, taut_error *error) {
    Arrays arrays = {columns, column_count, rows, false};
    return memory_source_new(fill_from_arrays, &arrays, source, error);
}

taut_status matrix_source_new(const taut_array *columns, size_t column_count, size_t rows,
                              taut_source **source, taut_error *error) {
    Arrays arrays = {columns, column_count, rows, true};
    return memory_source_new(fill_from_arrays, &arrays, source, error);
}
