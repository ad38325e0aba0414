/* Tells the user what was decided about a file. */
#include "base/buffer.h"
#include "csv/csv.h"

#include <inttypes.h>

static const char *name_of_character(char character, Arena *arena) {
    switch (character) {
    case ',':
        return "comma";
    case ';':
        return "semicolon";
    case '\t':
        return "tab";
    case '|':
        return "pipe";
    case ' ':
        return "space";
    case '.':
        return "point";
    default:
        return arena_print(arena, "%c", character);
    }
}

static const char *describe_mark(const CsvSource *csv, Arena *arena) {
    char mark = csv->mark ? csv->mark : csv->findings->mark;
    if (csv->marks_conflict)
        return "differs between columns";
    return mark ? name_of_character(mark, arena) : "not shown";
}

static const char *count_lines(int64_t count, Arena *arena) {
    return count ? arena_print(arena, "%" PRId64 " %s", count, plural(count, "line", "lines"))
                 : NULL;
}

static const char *name_line(int64_t line, Arena *arena) {
    return line ? arena_print(arena, "line %" PRId64, line) : NULL;
}

taut_status csv_describe(CsvSource *csv, taut_error *error) {
    Arena *arena = &csv->source.arena;
    const char *delimiter =
        csv->aligned ? "runs of spaces" : name_of_character(csv->grid.delimiter, arena);
    const SourceFact all[] = {
        {"compression", csv->packing.gzip ? "gzip" : NULL},
        {"encoding", csv->packing.encoding},
        {"delimiter", csv->delimiter_given ? NULL : delimiter},
        {"decimal mark", describe_mark(csv, arena)},
        {"title", count_lines(csv->title_lines, arena)},
        {"header", csv->header_line ? name_line(csv->header_line, arena) : "none"},
        {"units", name_line(csv->extra_header_lines ? csv->header_line + 1 : 0, arena)},
        {"totals", csv->summary_count ? "left out" : NULL},
        {"another table", name_line(csv->second_table_line, arena)},
        {"footer", count_lines(csv->footer_lines, arena)},
    };
    SourceFact *facts = NEW(arena, SourceFact, COUNT_OF(all));
    TRY(arena_check(arena, error));
    csv->source.facts = facts;
    csv->source.fact_count = 0;
    for (size_t i = 0; i < COUNT_OF(all); i++)
        if (all[i].value)
            facts[csv->source.fact_count++] = all[i];

    for (size_t i = 0; i < csv->grid.columns; i++) {
        ColumnInfo *column = &csv->source.schema.columns[i];
        DateStyle order = csv->findings->columns[i].order;
        if (csv->findings->columns[i].order_sought)
            column->notation = date_style_name(order);
        if (order == DAY_FIRST || order == MONTH_FIRST)
            column->convention.order = order == DAY_FIRST ? ORDER_DAY_FIRST : ORDER_MONTH_FIRST;
        if (column->type == COLUMN_NUMBER && !column->convention.mark)
            column->convention.mark = csv->findings->mark;
    }
    return TAUT_OK;
}

/* One note for each word, with its columns. Each round takes the next word in order. */
static void note_na_levels(const CsvSource *csv, Notes *notes) {
    enum { MOST_NAMED = 3, MOST_NOTES = 4 };
    const Schema *schema = &csv->source.schema;
    const char *done = "";
    for (int round = 0; round < MOST_NOTES; round++) {
        const char *word = NULL;
        for (size_t i = 0; i < schema->count; i++) {
            const char *own = csv->findings->columns[i].na_level;
            if (strcmp(own, done) > 0 && (!word || strcmp(own, word) < 0))
                word = own;
        }
        if (!word)
            return;
        Listing names = {.text.arena = notes->arena, .separator = ", ", .most = MOST_NAMED};
        for (size_t i = 0; i < schema->count; i++)
            if (strcmp(csv->findings->columns[i].na_level, word) == 0)
                listing_add(&names, "%s", schema->columns[i].name);
        const char *quote = strpbrk(word, "?#<!") ? "'" : "";
        notes_add(notes, NOTE_NA_LEVEL,
                  "\"%s\" is read as a category of %s; --na %s%s%s would treat it as missing.",
                  word, listing_end(&names, "more"), quote, word, quote);
        done = word;
    }
}

static void note_summaries(const CsvSource *csv, Notes *notes) {
    int64_t count = csv->summary_count;
    Listing lines = {.text.arena = notes->arena, .separator = ", ", .most = LISTED_SUMMARIES};
    for (int64_t i = 0; i < count && i < LISTED_SUMMARIES; i++)
        listing_add(&lines, "%" PRId64, csv->summary_lines[i]);
    lines.count = (size_t)count;
    const char *label = *csv->summary_label
                            ? arena_print(notes->arena, " (%s\"%s\")",
                                          plural(count, "", "such as "), csv->summary_label)
                            : "";
    notes_add(notes, NOTE_TOTALS_ROW, "%s %s of %s%s %s up other rows, and %s left out.",
              plural(count, "Line", "Lines"), listing_end(&lines, "more"), csv->source.name,
              label ? label : "", plural(count, "sums", "sum"), plural(count, "was", "were"));
}

static void note_column(const CsvSource *csv, size_t column, Notes *notes) {
    const char *name = csv->source.schema.columns[column].name;
    double respelt = csv->findings->columns[column].respelt;
    if (csv->findings->columns[column].swapped)
        notes_add(notes, NOTE_SWAPPED_DATES,
                  "In %s, a spreadsheet seems to have taken the days up to 12 for months, and left "
                  "the other dates as text. Day and month were swapped back.",
                  name);
    if (respelt != 0)
        notes_add(notes, NOTE_SIMILAR_LEVELS,
                  "In %s, cells such as %.15g and %.15g0 are one number, and so one level. If they "
                  "are different codes, put a letter before each.",
                  name, respelt, respelt);
}

void csv_add_notes(const taut_source *source, Notes *notes) {
    const CsvSource *csv = (const CsvSource *)source;
    if (csv->title_lines)
        notes_add(notes, NOTE_SKIPPED_LINES,
                  "The header of %s was found on line %" PRId64
                  ", and what is above it was skipped; --skip overrules that.",
                  source->name, csv->header_line);
    if (csv->extra_header_lines == 1)
        notes_add(notes, NOTE_SKIPPED_LINES,
                  "Line %" PRId64 " of %s has words where the rows have numbers, so it was taken "
                  "as units or more of the header.",
                  csv->header_line + 1, source->name);
    if (csv->extra_header_lines > 1)
        notes_add(notes, NOTE_SKIPPED_LINES,
                  "Lines %" PRId64 " to %" PRId64 " of %s have words where the rows have numbers, "
                  "so they were taken as more of the header.",
                  csv->header_line + 1, csv->header_line + csv->extra_header_lines, source->name);
    if (csv->second_table_line)
        notes_add(notes, NOTE_SKIPPED_LINES,
                  "Another table starts on line %" PRId64
                  " of %s, and only the first was read; --skip %" PRId64 " reads the other.",
                  csv->second_table_line, source->name, csv->second_table_line - 1);
    if (csv->footer_lines)
        notes_add(notes, NOTE_SKIPPED_LINES,
                  "%" PRId64 " %s of text below the table in %s %s skipped.", csv->footer_lines,
                  plural(csv->footer_lines, "line", "lines"), source->name,
                  plural(csv->footer_lines, "was", "were"));
    if (csv->summary_count)
        note_summaries(csv, notes);
    for (size_t i = 0; i < source->schema.count; i++)
        note_column(csv, i, notes);
    note_na_levels(csv, notes);
}
