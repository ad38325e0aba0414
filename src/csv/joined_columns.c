#include "csv/joined_columns.h"

#include <strings.h>

/* A column of that name which `file` has not taken yet, or the count. Files are mostly in one
 * order, so the search starts at the file's own index. */
static size_t find_column(const JoinedColumns *columns, const char *name, size_t own,
                          const char *file, int (*compare)(const char *, const char *)) {
    for (size_t step = 0; step < columns->count; step++) {
        size_t i = (own + step) % columns->count;
        if (columns->items[i].last_file != file && compare(columns->items[i].name, name) == 0)
            return i;
    }
    return columns->count;
}

static bool add_column(JoinedColumns *columns, const char *name, const char *file) {
    name = arena_string(columns->arena, name);
    if (!name || !RESERVE(columns->arena, columns->items, columns->capacity, columns->count + 1))
        return false;
    columns->items[columns->count++] =
        (JoinedColumn){.name = name, .first_file = file, .lacked_by = columns->first_file};
    return true;
}

/* Exact names go first, so that "price" cannot take the place of "Price" if a file has both. */
static bool match_names(JoinedColumns *columns, const Schema *schema, const char *file,
                        size_t *places) {
    size_t known = columns->count;
    for (size_t own = 0; own < schema->count; own++) {
        places[own] = find_column(columns, schema->columns[own].name, own, file, strcmp);
        if (places[own] < known)
            columns->items[places[own]].last_file = file;
    }
    for (size_t own = 0; own < schema->count; own++) {
        const char *name = schema->columns[own].name;
        if (places[own] < known)
            continue;
        places[own] = known ? find_column(columns, name, own, file, strcasecmp) : columns->count;
        if (places[own] == columns->count && !add_column(columns, name, file))
            return false;
        columns->items[places[own]].last_file = file;
    }
    return true;
}

void joined_columns_add(JoinedColumns *columns, Member *member, const taut_source *file) {
    const Schema *schema = &file->schema;
    size_t *places = NEW(columns->arena, size_t, schema->count);
    bool *numeric = NEW(columns->arena, bool, schema->count);
    if (!places || !numeric || !match_names(columns, schema, member->name, places))
        return;
    for (size_t own = 0; own < schema->count; own++) {
        JoinedColumn *column = &columns->items[places[own]];
        const taut_error *fault = derived_fault(file, own);
        if (fault && !column->fault)
            column->fault = NEW_COPY(columns->arena, taut_error, fault, 1);
        numeric[own] = schema->columns[own].type == COLUMN_NUMBER;
    }
    for (size_t i = 0; i < columns->count; i++)
        if (columns->items[i].last_file != member->name && !columns->items[i].lacked_by)
            columns->items[i].lacked_by = member->name;
    member->columns = places;
    member->numeric = numeric;
    if (!columns->first_file)
        columns->first_file = member->name;
}

Text joined_columns_header(const JoinedColumns *columns, char delimiter, bool quoted,
                           Arena *arena) {
    Buffer header = {.arena = arena};
    for (size_t i = 0; i < columns->count; i++) {
        const char *name = columns->items[i].name;
        if (quoted || strpbrk(name, "\"\r\n") || strchr(name, delimiter))
            add_quoted(&header, text_of(name));
        else
            buffer_add(&header, name);
        buffer_append(&header, i + 1 < columns->count ? &delimiter : "\n", 1);
    }
    return (Text){header.bytes, header.length};
}

void joined_columns_refuse(const JoinedColumns *columns, DerivedSource *derived) {
    Listing partial = {.text.arena = columns->arena, .separator = ", ", .most = 3};
    for (size_t i = 0; i < size_min(columns->count, derived->csv.source.schema.count); i++) {
        const JoinedColumn *column = &columns->items[i];
        if (column->fault)
            derived_refuse_column(derived, i, column->fault);
        if (!column->lacked_by || !*column->name)
            continue;
        taut_error fault;
        error_set(&fault, TAUT_BAD_DATA,
                  "%s: there is no column \"%s\", though %s has one\n"
                  "give it the same name in every file, leave the column out of the job, or leave "
                  "the file out of the pattern",
                  column->lacked_by, column->name, column->first_file);
        derived_refuse_column(derived, i, &fault);
        listing_add(&partial, "%s (not in %s)", column->name, column->lacked_by);
    }
    if (partial.count)
        notes_add(&derived->notes, NOTE_FILES,
                  "Only columns that every file has can be used, which leaves out %s.",
                  listing_end(&partial, "more"));
}
