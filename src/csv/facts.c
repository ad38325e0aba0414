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
    const SourceFact all[] = {
        {"compression", csv->packing.gzip ? "gzip" : NULL},
        {"encoding", csv->packing.encoding},
        {"delimiter", csv->delimiter_given ? NULL : name_of_character(csv->grid.delimiter, arena)},
        {"decimal mark", describe_mark(csv, arena)},
        {"title", count_lines(csv->title_lines, arena)},
        {"header", csv->header_line ? name_line(csv->header_line, arena) : "none"},
        {"units", name_line(csv->units_line, arena)},
        {"totals", csv->totals_label ? "left out" : NULL},
        {"footer", count_lines(csv->footer_lines, arena)},
    };
    SourceFact *facts = NEW(arena, SourceFact, COUNT_OF(all));
    TRY(arena_check(arena, error));
    csv->source.facts = facts;
    csv->source.fact_count = 0;
    for (size_t i = 0; i < COUNT_OF(all); i++)
        if (all[i].value)
            facts[csv->source.fact_count++] = all[i];

    for (size_t i = 0; i < csv->grid.columns; i++)
        if (csv->findings->columns[i].order_sought)
            csv->source.schema.columns[i].notation =
                date_style_name(csv->findings->columns[i].order);
    return TAUT_OK;
}

/* One note for each word, with its columns. */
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
        const char *quote = strpbrk(word, "?#<") ? "'" : "";
        notes_add(notes, NOTE_NA_LEVEL,
                  "\"%s\" is read as a category of %s; --na %s%s%s would treat it as missing.",
                  word, listing_end(&names, "more"), quote, word, quote);
        done = word;
    }
}

void csv_add_notes(const taut_source *source, Notes *notes) {
    const CsvSource *csv = (const CsvSource *)source;
    if (csv->title_lines)
        notes_add(notes, NOTE_SKIPPED_LINES,
                  "The header of %s was found on line %" PRId64
                  ", and what is above it was skipped; --skip overrules that.",
                  source->name, csv->header_line);
    if (csv->units_line)
        notes_add(
            notes, NOTE_SKIPPED_LINES,
            "Line %" PRId64
            " of %s has words where the rows have numbers, so it was skipped as a row of units.",
            csv->units_line, source->name);
    if (csv->footer_lines)
        notes_add(notes, NOTE_SKIPPED_LINES,
                  "%" PRId64 " %s of text below the table in %s %s skipped.", csv->footer_lines,
                  plural(csv->footer_lines, "line", "lines"), source->name,
                  plural(csv->footer_lines, "was", "were"));
    if (csv->totals_label)
        notes_add(notes, NOTE_TOTALS_ROW,
                  "The row \"%s\" at the end of %s sums up the others, and was left out.",
                  csv->totals_label, source->name);
    note_na_levels(csv, notes);
}
