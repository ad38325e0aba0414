#include "table/schema.h"

#include "table/label.h"
#include "table/quantity.h"

#include <stdlib.h>
#include <utf8proc.h>

taut_status column_check_readable(const ColumnInfo *column, taut_error *error) {
    if (!column->unreadable)
        return TAUT_OK;
    return FAIL(error, TAUT_BAD_DATA,
                "column \"%s\" is %s, which cannot be read\n"
                "convert it to numbers, dates or text, or leave it out of the formula",
                column->name, column->notation);
}

const char *column_type_name(ColumnType type) {
    static const char *const names[] = {
        [COLUMN_NUMBER] = "number",
        [COLUMN_DATE] = "date",
        [COLUMN_TEXT] = "text",
        [COLUMN_EMPTY] = "empty",
    };
    return names[type];
}

static bool is_percentage(const Convention *convention) {
    return strcmp(convention->unit, "%") == 0;
}

/* A unit may be left unsaid, but plain numbers that are all small may be fractions of 1. */
taut_status column_check_scale(const ColumnInfo *column, const Convention *trained,
                               taut_error *error) {
    const Convention *own = &column->convention;
    if (is_percentage(trained) && own->small)
        return FAIL(error, TAUT_BAD_DATA,
                    "the model has column \"%s\" in %%, but here its cells may be fractions\n"
                    "write them with a percent sign: 12%% for 0.12",
                    column->name);
    if (is_percentage(own) && trained->small)
        return FAIL(error, TAUT_BAD_DATA,
                    "column \"%s\" is in %%, but the model has it as small numbers, which may be "
                    "fractions\nwrite its cells as in the training data, without a percent sign: "
                    "0.12 for 12%%, if those were fractions",
                    column->name);
    const char *unit = own->abbreviated && !*own->unit ? "full numbers" : own->unit;
    if (*unit && *trained->unit && !units_agree(text_of(unit), text_of(trained->unit)) &&
        !(trained->abbreviated && (unit_magnitude(text_of(unit)) || !*own->unit)))
        return FAIL(error, TAUT_BAD_DATA,
                    "column \"%s\" is in %s, but the model has it in %s\nconvert its cells to %s",
                    column->name, unit, trained->unit, trained->unit);
    if (unit_magnitude(text_of(unit)) && !*trained->unit && !trained->abbreviated)
        return FAIL(error, TAUT_BAD_DATA,
                    "column \"%s\" is in %s, but the model has it as plain numbers\n"
                    "write its cells as in the training data",
                    column->name, unit);
    return TAUT_OK;
}

/* ---- Finding a column ----------------------------------------------------------------------- */

/* `name` without letter case, in `arena`. A name that is not UTF-8 stays as it is. */
static const char *fold_case(Arena *arena, const char *name) {
    if (strlen(name) > LONGEST_NORMALISED)
        return name;
    uint8_t *folded = NULL;
    utf8proc_ssize_t length =
        utf8proc_map((const uint8_t *)name, 0, &folded,
                     UTF8PROC_NULLTERM | UTF8PROC_STABLE | UTF8PROC_COMPOSE | UTF8PROC_CASEFOLD);
    arena->failed |= length == UTF8PROC_ERROR_NOMEM;
    const char *copy = length < 0 ? name : arena_string(arena, (const char *)folded);
    free(folded);
    return copy;
}

/* Levenshtein's distance between the first bytes of two names. */
static size_t edit_distance(const char *a, const char *b) {
    enum { MOST_BYTES = 128 };
    size_t a_length = strnlen(a, MOST_BYTES);
    size_t b_length = strnlen(b, MOST_BYTES);
    size_t distances[MOST_BYTES + 1];
    for (size_t j = 0; j <= b_length; j++)
        distances[j] = j;
    for (size_t i = 0; i < a_length; i++) {
        size_t diagonal = distances[0]++;
        for (size_t j = 0; j < b_length; j++) {
            size_t replaced = diagonal + (a[i] != b[j]);
            diagonal = distances[j + 1];
            distances[j + 1] = size_min(replaced, 1 + size_min(diagonal, distances[j]));
        }
    }
    return distances[b_length];
}

/* The column whose name is a likely slip for `name`, or else starts with it; or NULL. */
static const char *nearest_name(const Schema *schema, const Schema *folded, const char *name) {
    size_t length = strlen(name);
    size_t best = size_min(length, 2 + (length + 1) / 4);
    const char *nearest = NULL;
    for (size_t i = 0; i < folded->count; i++) {
        const char *candidate = folded->columns[i].name;
        size_t distance = edit_distance(name, candidate);
        if (*candidate && distance < best) {
            best = distance;
            nearest = schema->columns[i].name;
        }
    }
    for (size_t i = 0; i < folded->count && !nearest && length > 1; i++)
        if (strncmp(folded->columns[i].name, name, length) == 0)
            nearest = schema->columns[i].name;
    return nearest;
}

static const char *list_names(Arena *arena, const Schema *schema) {
    enum { MOST_BYTES = 300 };
    Buffer list = {.arena = arena};
    size_t listed = 0;
    for (; listed < schema->count && list.length < MOST_BYTES; listed++)
        buffer_print(&list, "%s\"%s\"", listed ? ", " : "", schema->columns[listed].name);
    if (listed < schema->count)
        buffer_print(&list, " and %zu more", schema->count - listed);
    return buffer_string(&list);
}

static int compare_columns(const void *a, const void *b) {
    const ColumnInfo *first = *(const ColumnInfo *const *)a;
    const ColumnInfo *second = *(const ColumnInfo *const *)b;
    int order = strcmp(first->name, second->name);
    return order ? order : (first > second) - (first < second);
}

taut_status schema_index(Arena *arena, Schema *schema, taut_error *error) {
    const ColumnInfo **sorted = NEW_RAW(arena, const ColumnInfo *, schema->count);
    TRY(arena_check(arena, error));
    for (size_t i = 0; i < schema->count; i++)
        sorted[i] = &schema->columns[i];
    qsort((void *)sorted, schema->count, sizeof *sorted, compare_columns);
    schema->by_name = sorted;
    return TAUT_OK;
}

/* Where in the index the columns called `name` start, if there are any. */
static size_t search_index(const Schema *schema, const char *name) {
    size_t low = 0;
    for (size_t high = schema->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (strcmp(schema->by_name[middle]->name, name) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Finds the first two columns called `name`, and returns how many of them there are. */
static size_t find_matches(const Schema *schema, const char *name, size_t matches[2]) {
    size_t first = schema->by_name ? search_index(schema, name) : 0;
    size_t end = schema->by_name ? size_min(first + 2, schema->count) : schema->count;
    size_t count = 0;
    for (size_t i = first; i < end && count < 2; i++) {
        const ColumnInfo *column = schema->by_name ? schema->by_name[i] : &schema->columns[i];
        if (strcmp(column->name, name) == 0)
            matches[count++] = (size_t)(column - schema->columns);
    }
    return count;
}

static Schema fold_names(Arena *arena, const Schema *schema) {
    Schema folded = {.columns = NEW(arena, ColumnInfo, schema->count), .count = schema->count};
    for (size_t i = 0; folded.columns && i < schema->count; i++)
        folded.columns[i].name = fold_case(arena, schema->columns[i].name);
    return folded;
}

const char *schema_nearest(Arena *arena, const Schema *schema, const char *name) {
    Schema folded = fold_names(arena, schema);
    const char *folded_name = fold_case(arena, name);
    return folded_name && !arena->failed ? nearest_name(schema, &folded, folded_name) : NULL;
}

static taut_status find_in_any_case(Arena *arena, const Schema *schema, const char *name,
                                    size_t *index, taut_error *error) {
    Schema folded = fold_names(arena, schema);
    const char *folded_name = fold_case(arena, name);
    if (!folded.columns || !folded_name || arena->failed)
        return FAIL_MEMORY(error);

    size_t matches[2] = {0};
    size_t count = find_matches(&folded, folded_name, matches);
    *index = matches[0];
    if (count == 1)
        return TAUT_OK;
    if (count > 1)
        return FAIL(error, TAUT_BAD_FORMULA,
                    "\"%s\" could be the column \"%s\" or the column \"%s\"\n"
                    "write the name in the column's own letter case",
                    name, schema->columns[matches[0]].name, schema->columns[matches[1]].name);
    const char *nearest = nearest_name(schema, &folded, folded_name);
    if (nearest)
        return FAIL(error, TAUT_BAD_FORMULA, "there is no column \"%s\"\ndid you mean \"%s\"?",
                    name, nearest);
    return FAIL(error, TAUT_BAD_FORMULA, "there is no column \"%s\"\nthe columns are %s", name,
                schema->count ? list_names(arena, schema) : "none");
}

taut_status schema_find(const Schema *schema, const char *name, size_t *index, taut_error *error) {
    size_t matches[2] = {0};
    size_t count = find_matches(schema, name, matches);
    *index = matches[0];
    if (count == 1)
        return TAUT_OK;
    if (count > 1)
        return FAIL(error, TAUT_BAD_DATA,
                    "the name \"%s\" appears more than once, in columns %zu and %zu\n"
                    "give each column a name of its own",
                    name, matches[0] + 1, matches[1] + 1);
    Arena scratch = {0};
    taut_status status = find_in_any_case(&scratch, schema, name, index, error);
    arena_free(&scratch);
    return status;
}

bool schema_has_same_names(const Schema *a, const Schema *b) {
    bool same = a->count == b->count;
    for (size_t i = 0; same && i < a->count; i++)
        same = strcmp(a->columns[i].name, b->columns[i].name) == 0;
    return same;
}

/* ---- Copies --------------------------------------------------------------------------------- */

taut_status schema_copy(Arena *arena, const Schema *schema, Schema *copy, taut_error *error) {
    ColumnInfo *columns = NEW_COPY(arena, ColumnInfo, schema->columns, schema->count);
    for (size_t i = 0; columns && i < schema->count; i++) {
        columns[i].name = arena_string(arena, columns[i].name);
        columns[i].notation = arena_string(arena, columns[i].notation);
        columns[i].convention = convention_copy(arena, &columns[i].convention);
        const char **categories = NEW(arena, const char *, columns[i].category_count);
        for (size_t k = 0; categories && k < columns[i].category_count; k++)
            categories[k] = arena_string(arena, columns[i].categories[k]);
        columns[i].categories = categories;
    }
    *copy = (Schema){.columns = columns, .count = schema->count};
    return schema_index(arena, copy, error);
}

void schema_transfer(Wire *wire, Schema *schema) {
    WIRE(wire, schema->count);
    if (!WIRE_NEW(wire, schema->columns, schema->count))
        return;
    for (size_t i = 0; i < schema->count; i++) {
        ColumnInfo *column = &schema->columns[i];
        wire_string(wire, &column->name);
        WIRE(wire, column->type);
        WIRE(wire, column->identifies_rows);
        WIRE(wire, column->dates_as_text);
        wire_string(wire, &column->notation);
        convention_transfer(wire, &column->convention);
        WIRE(wire, column->mostly_empty);
        WIRE(wire, column->counts_rows);
        WIRE(wire, column->holds_codes);
        WIRE(wire, column->holds_years);
        WIRE(wire, column->is_index);
        WIRE(wire, column->category_count);
        if (WIRE_NEW(wire, column->categories, column->category_count))
            for (size_t k = 0; k < column->category_count; k++)
                wire_string(wire, &column->categories[k]);
    }
}

const char *first_date_column(const Schema *schema) {
    for (size_t c = 0; c < schema->count; c++)
        if (schema->columns[c].type == COLUMN_DATE)
            return schema->columns[c].name;
    return NULL;
}
