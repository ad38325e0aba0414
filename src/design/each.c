#include "design/each.h"

#include "design/order.h"

#include <stdlib.h>

/* Until they are bound, `requests` holds the columns. */
taut_status each_resolve(Binder *binder, bool *reserved) {
    Design *design = binder->design;
    EachColumns *each = &design->each;
    if (!design->spec.each)
        return TAUT_OK;
    Text rest = text_of(design->spec.each);
    each->requests = NEW(binder->arena, size_t, rest.length + 1);
    for (Text name; text_split(&rest, ',', &name); each->count++) {
        const char *terminated = arena_text(binder->arena, name);
        TRY(arena_check(binder->arena, binder->error));
        size_t *column = &each->requests[each->count];
        TRY(schema_find(&design->spec.schema, terminated, column, binder->error));
        reserved[*column] = design->mentioned[*column] = true;
        const char *spelt = design->spec.schema.columns[*column].name;
        each->label =
            each->label ? arena_print(binder->arena, "%s and %s", each->label, spelt) : spelt;
    }
    if (each->count == 0)
        return FAIL(binder->error, TAUT_BAD_USAGE, "--each needs a column");
    return arena_check(binder->arena, binder->error);
}

/* Dates are told apart by their text, as any other column's cells are by their labels. */
taut_status each_bind(Binder *binder) {
    Design *design = binder->design;
    EachColumns *each = &design->each;
    for (size_t *request = each->requests; each->count && request < each->requests + each->count;
         request++) {
        TRY(bind_codes(binder, *request, MOST_EACH_LEVELS, request));
        if (design->program.requests[*request].type == COLUMN_DATE)
            design->program.requests[*request].type = COLUMN_TEXT;
    }
    if (each->count > 0)
        each->levels = each->count == 1 ? each_column_levels(design, 0)
                                        : levels_new(binder->arena, each->label, MOST_EACH_LEVELS);
    return arena_check(binder->arena, binder->error);
}

Text each_level_label(const Design *design, int32_t code, size_t column) {
    return label_in_cell(design->each.levels, code, column);
}

const char *each_level_name(Arena *arena, const Design *design, int32_t code) {
    Text rest = levels_label(design->each.levels, code);
    if (design->each.count == 1)
        return rest.length > 0 ? rest.bytes : "(missing)";
    Buffer name = {.arena = arena};
    for (Text part; text_split(&rest, *CELL_SEPARATOR, &part);)
        buffer_print(&name, "%s%.*s", name.length ? ", " : "",
                     TEXT_ARGS(part.length > 0 ? part : text_of("(missing)")));
    return buffer_string(&name);
}

const char *each_level_words(Arena *arena, const Design *design, int32_t code) {
    Text rest = levels_label(design->each.levels, code);
    Buffer words = {.arena = arena};
    Text part;
    for (size_t i = 0; i < design->each.count && text_split(&rest, *CELL_SEPARATOR, &part); i++)
        buffer_print(&words, "%s%s = \"%.*s\"", i ? " with " : "", each_column_name(design, i),
                     TEXT_ARGS(part));
    return buffer_string(&words);
}

/* ---- Order ---------------------------------------------------------------------------------- */

/* A level, as far as one of the columns and those after it place it. */
typedef struct {
    Dd value; /* its number, or its place among the categories; infinite for any other word */
    Text label;
    int32_t code;
    int32_t rank; /* by the later columns */
} Placed;

static int compare_placed(const void *first, const void *second) {
    const Placed *a = first;
    const Placed *b = second;
    int order = dd_less(b->value, a->value) - dd_less(a->value, b->value);
    order = order ? order : text_compare(a->label, b->label);
    return order ? order : a->rank - b->rank;
}

/* For each of a column's codes, its place among the categories, from 1, or else 0. */
static int32_t *place_categories(Arena *arena, Levels *levels, const ColumnInfo *info) {
    int32_t *places = NEW(arena, int32_t, levels_count(levels));
    for (size_t place = info->category_count; places && place > 0; place--) {
        int32_t code = levels_find(levels, text_of(info->categories[place - 1]));
        if (code != LEVEL_MISSING)
            places[code] = (int32_t)place;
    }
    return places;
}

static taut_status sort_by_column(Arena *arena, const Design *design, size_t column, int32_t *codes,
                                  size_t count, taut_error *error) {
    const ColumnRequest *request = &design->program.requests[design->each.requests[column]];
    const ColumnInfo *info = &design->spec.schema.columns[request->column];
    const int32_t *places = place_categories(arena, request->levels, info);
    Placed *levels = NEW_RAW(arena, Placed, count);
    TRY(arena_check(arena, error));
    for (size_t i = 0; i < count; i++) {
        Placed *level = &levels[i];
        *level = (Placed){.code = codes[i], .rank = (int32_t)i};
        level->label = each_level_label(design, codes[i], column);
        int32_t code =
            info->category_count ? levels_find(request->levels, level->label) : LEVEL_MISSING;
        if (code != LEVEL_MISSING && places[code])
            level->value = dd(places[code]);
        else if (request->type == COLUMN_TEXT || !decimal_read(level->label, &level->value))
            level->value = dd(INFINITY);
    }
    qsort(levels, count, sizeof *levels, compare_placed);
    for (size_t i = 0; i < count; i++)
        codes[i] = levels[i].code;
    return TAUT_OK;
}

taut_status each_sort(const Design *design, int32_t *codes, size_t count, taut_error *error) {
    taut_status status = TAUT_OK;
    for (size_t column = design->each.count; status == TAUT_OK && column-- > 0;) {
        Arena scratch = {0};
        status = sort_by_column(&scratch, design, column, codes, count, error);
        arena_free(&scratch);
    }
    return status;
}
