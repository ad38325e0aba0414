#include "xlsx/xlsx.h"

#include "csv/derived.h"
#include "xlsx/table.h"

typedef struct {
    DerivedSource derived;
    const char *name_with_sheet; /* if Taut chose among several */
} SheetSource;

typedef struct {
    SheetSource *source;
    const taut_options *options;
    Arena scratch;
    Team team;
    Book book;
    const Sheet *sheet, *other;
    Draft draft;
    const TextNumbers *marks;
    Input spool, text;
} Opening;

bool xlsx_is(const Input *input) {
    char magic[4];
    taut_error error;
    return input->size >= sizeof magic &&
           input_read(input, 0, magic, sizeof magic, &error) == TAUT_OK &&
           memcmp(magic, "PK\3\4", sizeof magic) == 0;
}

/* A column that is not found may well be on another sheet. */
static Place place(const taut_source *source, int64_t line) {
    const char *with_sheet = ((const SheetSource *)source)->name_with_sheet;
    return (Place){line == 0 && with_sheet ? with_sheet : source->name, line};
}

static taut_status make_text(Opening *opening, taut_error *error) {
    const taut_options *options = opening->options;
    Arena *scratch = &opening->scratch;
    Book *book = &opening->book;
    MissingTokens missing = {0};
    TRY(missing_tokens_add(&missing, options->na, TAUT_MOST_NA_TOKENS, scratch, error));
    TRY(book_read(book, scratch, error));
    TRY(book_choose_sheet(book, options->sheet, scratch, &opening->sheet, &opening->other, error));

    Drafting drafting = {book, opening->sheet, &missing, book->archive.most_bytes};
    opening->draft = draft_new(scratch, &opening->spool);
    if (!draft_sheet_in_pieces(&drafting, &opening->draft)) {
        TRY(team_check(&opening->team, error));
        input_close(&opening->spool);
        opening->draft = draft_new(scratch, &opening->spool);
        TRY(draft_sheet(&drafting, &opening->draft, error));
    }
    opening->marks =
        table_judge_marks(&opening->draft, options->decimal ? *options->decimal : '\0', scratch);
    TRY(arena_check(scratch, error));
    return table_write(&opening->draft, opening->marks, &book->archive, &opening->text, error);
}

/* One of the tally's rows that lies below the header, or 0. */
static int row_in_table(const CsvSource *csv, RowTally tally) {
    if (tally.first >= csv->grid.start.line)
        return tally.first;
    return tally.last >= csv->grid.start.line ? tally.last : 0;
}

/* Libraries that cannot calculate save a 0 with each formula, and ask the spreadsheet to calculate
 * on opening. One that was given true values shows some other. */
static int find_uncalculated_row(const Opening *opening, const ColumnTally *tally) {
    const CsvSource *csv = &opening->source->derived.csv;
    int row = row_in_table(csv, tally->empty_formulas);
    if (!row && opening->book.awaits_calculation && !row_in_table(csv, tally->other_formulas))
        row = row_in_table(csv, tally->blank_formulas);
    return row;
}

static void judge_column(const Opening *opening, size_t index) {
    DerivedSource *derived = &opening->source->derived;
    ColumnInfo *info = &derived->csv.source.schema.columns[index];
    int column = opening->draft.extent.left + (int)index;
    const ColumnTally *tally = &opening->draft.columns[column - 1];
    if (info->type == COLUMN_NUMBER && tally->clocks)
        info->notation = "times, in days";

    taut_error fault;
    int row = find_uncalculated_row(opening, tally);
    if (row) {
        error_set(&fault, TAUT_BAD_DATA,
                  "in column \"%s\", the formula in %s was never calculated, so it has no value\n"
                  "open the workbook in a spreadsheet and save it; in LibreOffice, first "
                  "recalculate with Ctrl+Shift+F9",
                  info->name, cell_name(row, column).text);
    } else if (opening->marks[column - 1] == WITH_EITHER && info->type == COLUMN_NUMBER &&
               (row = row_in_table(&derived->csv, tally->unclear))) {
        error_set(
            &fault, TAUT_BAD_DATA,
            "in column \"%s\", the number in %s is typed as text, and the sheet does not show "
            "whether its mark is a decimal one or separates thousands\n"
            "name the decimal mark: --decimal . or --decimal ,",
            info->name, cell_name(row, column).text);
    }
    if (row) {
        source_locate(&derived->csv.source, row, index + 1, &fault);
        derived_refuse_column(derived, index, &fault);
    }
}

static void add_notes(const Opening *opening) {
    DerivedSource *derived = &opening->source->derived;
    const char *name = derived->csv.source.name;
    RowTally hidden = opening->draft.hidden;
    RowTally sums = opening->draft.summaries;
    if (opening->other)
        notes_add(&derived->notes, NOTE_SHEET,
                  "The sheet \"%s\" of %s was read; --sheet chooses another, such as \"%s\".",
                  opening->sheet->name, name, opening->other->name);
    if (row_in_table(&derived->csv, hidden))
        notes_add(&derived->notes, NOTE_HIDDEN_ROWS,
                  "%s %s of %s that %s hidden or filtered out (from row %d) %s read like the rest. "
                  "To use only what the sheet shows, give the filter's condition with --where, or "
                  "copy the visible rows to a new sheet.",
                  grouped(hidden.count).text, plural(hidden.count, "row", "rows"), name,
                  plural(hidden.count, "is", "are"), hidden.first,
                  plural(hidden.count, "was", "were"));
    if (sums.count == 1)
        notes_add(&derived->notes, NOTE_TOTALS_ROW,
                  "Row %d of %s has formulas that sum up other rows, and was left out.", sums.first,
                  name);
    else if (sums.count)
        notes_add(&derived->notes, NOTE_TOTALS_ROW,
                  "%s rows of %s, the first of them row %d and the last row %d, have formulas that "
                  "sum up other rows, and were left out.",
                  grouped(sums.count).text, name, sums.first, sums.last);
}

static taut_status open_sheet(Opening *opening, taut_error *error) {
    DerivedSource *derived = &opening->source->derived;
    taut_source *source = &derived->csv.source;
    if (make_text(opening, error) != TAUT_OK) {
        input_close(&opening->text);
        return error->status == TAUT_BAD_DATA || error->status == TAUT_IO_ERROR
                   ? source_locate(source, 0, 0, error)
                   : error->status;
    }
    const char *sheet = arena_string(&source->arena, opening->sheet->name);
    derived->origin = (SourceFact){"sheet", sheet};
    derived->kind.place = place;
    if (opening->other)
        opening->source->name_with_sheet =
            arena_print(&source->arena, "%s, sheet \"%s\"", source->name, opening->sheet->name);

    taut_options options = *opening->options;
    options.delimiter = ",";
    options.encoding = NULL;
    /* Any other value is left for the CSV reader to refuse. */
    if (!options.decimal || strcmp(options.decimal, ",") == 0)
        options.decimal = ".";
    TRY(derived_open(derived, opening->text, &options, error));
    Range extent = opening->draft.extent;
    for (size_t i = 0; i < source->schema.count && extent.left + (int)i <= extent.right; i++)
        judge_column(opening, i);
    add_notes(opening);
    return arena_check(&source->arena, error);
}

taut_status xlsx_open(const Input *input, const char *name, const taut_options *options,
                      taut_source **source, taut_error *error) {
    Opening opening = {
        .source = (SheetSource *)derived_new(name, sizeof(SheetSource)),
        .options = options,
        .team.options = options,
        .book.archive = {.input = input, .team = &opening.team},
        .spool = EMPTY_INPUT,
        .text = EMPTY_INPUT,
    };
    *source = (taut_source *)opening.source;
    if (!*source || (*source)->arena.failed)
        return FAIL_MEMORY(error);
    taut_status status = open_sheet(&opening, error);
    input_close(&opening.spool);
    arena_free(&opening.scratch);
    return status;
}
