/* Names the columns, from one row of the header or from several. */
#include "base/buffer.h"
#include "csv/head.h"

typedef struct {
    CsvSource *csv;
    Arena *scratch;
    taut_error *error;
} Namer;

static taut_status read_name(const Namer *namer, Text field, const char **name) {
    Text text;
    TRY(cell_text(cell_of(field), namer->scratch, &text, namer->error));
    TRY(label_normalise(namer->scratch, text, &text, namer->error));
    *name = arena_text(&namer->csv->source.arena, text);
    return arena_check(&namer->csv->source.arena, namer->error);
}

/* Joins the words that a column has in each row. A group's name stands above its first column. */
static taut_status read_full_name(const Namer *namer, const Header *header, size_t field,
                                  const char **name) {
    Buffer joined = {.arena = &namer->csv->source.arena};
    const char *previous = "";
    for (const HeadRecord *row = header->first; row < header->end; row++) {
        const char *part = "";
        bool spans = row + 1 < header->end && field < row[1].width &&
                     field_content(record_field(&row[1].record, field)).length > 0;
        for (size_t i = field + 1; i-- > 0 && !*part && (i == field || spans);)
            if (i < row->record.fields)
                TRY(read_name(namer, record_field(&row->record, i), &part));
        if (*part && strcmp(part, previous) != 0)
            buffer_print(&joined, "%s%s", joined.length ? "_" : "", part);
        previous = *part ? part : previous;
    }
    *name = buffer_string(&joined);
    return TAUT_OK;
}

/* The other rows are asked only where the main one gives no name, or one that another column has.
 */
static taut_status complete_names(const Namer *namer, const Header *header) {
    Schema *schema = &namer->csv->source.schema;
    bool *lacking = NEW(namer->scratch, bool, schema->count);
    TRY(arena_check(namer->scratch, namer->error));
    for (size_t i = 0; i < schema->count; i++) {
        const ColumnInfo *column = schema->by_name[i];
        lacking[column - schema->columns] |= !*column->name;
        if (i > 0 && strcmp(column->name, schema->by_name[i - 1]->name) == 0)
            lacking[column - schema->columns] = lacking[schema->by_name[i - 1] - schema->columns] =
                true;
    }
    /* pandas puts a level's own name, such as Price or Ticker, above the name of the index. */
    const HeadRecord *last = header->end - 1;
    if (last > header->main + 1 && last->width == 1)
        TRY(read_name(namer, record_field(&last->record, 0), &schema->columns[0].name));
    for (size_t i = header->first_named + (last > header->main + 1 && last->width == 1);
         i < schema->count; i++) {
        bool heads_group = i + 1 < schema->count && header->end > header->main + 1 &&
                           i + 1 - header->first_named < header->main[1].width &&
                           !*schema->columns[i + 1].name;
        if (lacking[i] || heads_group)
            TRY(read_full_name(namer, header, i - header->first_named, &schema->columns[i].name));
    }
    return schema_index(&namer->csv->source.arena, schema, namer->error);
}

taut_status csv_name_columns(CsvSource *csv, const Header *header, Arena *scratch,
                             taut_error *error) {
    const Namer *namer = &(Namer){csv, scratch, error};
    size_t count = csv->grid.columns;
    if (count > MOST_COLUMNS) {
        error_set(error, TAUT_BAD_DATA,
                  "the table has %s columns, and the limit is %s\n"
                  "if each of its rows is a variable, transpose it",
                  grouped((int64_t)count).text, grouped(MOST_COLUMNS).text);
        return source_locate(&csv->source, csv->header_line, 0, error);
    }
    ColumnInfo *columns = NEW(&csv->source.arena, ColumnInfo, count);
    TRY(arena_check(&csv->source.arena, error));
    for (size_t i = 0; i < count; i++) {
        columns[i].name = header ? "" : arena_print(&csv->source.arena, "V%zu", i + 1);
        if (header && i >= header->first_named &&
            read_name(namer, record_field(&header->main->record, i - header->first_named),
                      &columns[i].name))
            return source_locate(&csv->source, csv->header_line, i + 1, error);
    }
    csv->source.schema = (Schema){.columns = columns, .count = count};
    TRY(schema_index(&csv->source.arena, &csv->source.schema, error));
    if (header && header->end - header->first > 1 && complete_names(namer, header))
        return source_locate(&csv->source, csv->header_line, 0, error);
    return TAUT_OK;
}
