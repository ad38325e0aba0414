#include "table/source.h"

#include <inttypes.h>

taut_source *source_new(const SourceKind *kind, size_t size) {
    Arena arena = {0};
    taut_source *source = arena_zeroed(&arena, 1, size);
    if (source)
        *source = (taut_source){.kind = kind, .arena = arena, .unit_count = 1};
    return source;
}

Place source_place(const taut_source *source, int64_t line) {
    return source->kind->place ? source->kind->place(source, line) : (Place){source->name, line};
}

taut_status source_locate(const taut_source *source, int64_t line, size_t column,
                          taut_error *error) {
    Place place = source_place(source, line);
    if (place.name && place.line)
        error_prefix(error, "%s:%" PRId64 ": ", place.name, place.line);
    else if (place.name)
        error_prefix(error, "%s: ", place.name);
    else if (place.line)
        error_prefix(error, "row %" PRId64 ": ", place.line);
    error->line = place.line;
    error->column = (int64_t)column;
    return error->status;
}

int64_t taut_source_rows(const taut_source *source) {
    return source->unit_rows ? source->row_estimate : -1;
}

void taut_source_free(taut_source *source) {
    if (source)
        arena_free(&source->arena);
}
