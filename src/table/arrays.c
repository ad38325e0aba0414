/* A source over the caller's own arrays. */
#include "table/memory_source.h"

typedef struct {
    const taut_array *columns;
    size_t column_count, rows;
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

/* Local dates are stored in their column's place first, so that a fault in them names it. */
static taut_status store_column(MemorySource *source, size_t index, const taut_array *array,
                                taut_error *error) {
    Arena *arena = &source->head.arena;
    StoredColumn *column = &source->columns[index];
    const StoredColumn *local = NULL;
    if (array->local) {
        TRY(store_array(source, index, array->local, error));
        if (!column->vectors->dates)
            return FAIL(error, TAUT_BAD_USAGE, "column %zu has a `local` that is not dates",
                        index + 1);
        local = NEW_COPY(arena, StoredColumn, column, 1);
        *column = (StoredColumn){0};
    }
    TRY(store_array(source, index, array, error));
    column->local = local;
    source->head.schema.columns[index].name = array->name ? arena_string(arena, array->name) : "";
    return arena_check(arena, error);
}

static taut_status fill_from_arrays(MemorySource *source, void *context, taut_error *error) {
    const Arrays *arrays = context;
    source->rows = arrays->rows;
    TRY(memory_source_allot(source, arrays->column_count, error));
    for (size_t i = 0; i < arrays->column_count; i++)
        TRY(store_column(source, i, &arrays->columns[i], error));
    return TAUT_OK;
}

taut_status taut_source_from_arrays(const taut_array *columns, size_t column_count, size_t rows,
                                    taut_source **source, taut_error *error) {
    Arrays arrays = {columns, column_count, rows};
    return memory_source_new(fill_from_arrays, &arrays, source, error);
}
