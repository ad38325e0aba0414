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

static taut_status fill_from_arrays(MemorySource *source, void *context, taut_error *error) {
    const Arrays *arrays = context;
    Arena *arena = &source->head.arena;
    source->rows = arrays->rows;
    Vector *vectors = NEW_RAW(arena, Vector, arrays->column_count);
    TRY(memory_source_allot(source, arrays->column_count, error));
    for (size_t i = 0; i < arrays->column_count; i++) {
        const taut_array *array = &arrays->columns[i];
        source->head.schema.columns[i].name = array->name ? arena_string(arena, array->name) : "";
        if (array->stream) {
            TRY(arrow_import_column(source, i, array->stream, error));
            continue;
        }
        const char *fault = fault_of(array, arrays->rows);
        if (fault)
            return FAIL(error, TAUT_BAD_USAGE, "column %zu %s", i + 1, fault);
        vectors[i] = vector_of(array, arrays->rows, arena);
        source->columns[i] = (StoredColumn){.vectors = &vectors[i], .count = 1};
    }
    return arena_check(arena, error);
}

taut_status taut_source_from_arrays(const taut_array *columns, size_t column_count, size_t rows,
                                    taut_source **source, taut_error *error) {
    Arrays arrays = {columns, column_count, rows};
    return memory_source_new(fill_from_arrays, &arrays, source, error);
}
