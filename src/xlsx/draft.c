#include "xlsx/draft.h"

#include "xlsx/field.h"

#include <limits.h>

enum { SPOOL_BYTES = 256 << 10 };

typedef enum { NUMBER, BOOLEAN, TEXT, SHARED_TEXT } CellType;

typedef struct {
    int column;
    CellType type;
    Display display;
    bool has_value;
    int last_formula_column; /* that its formula fills; 0 if it has none */
} SheetCell;

typedef enum { SAVED_EMPTY, SAVED_BLANK, SAVED_OTHER } Saved;

typedef struct {
    int column;
    Saved saved;
} Formula;

typedef struct {
    int number;
    int fields, cells, first_column;
    int numbers, typed_numbers; /* the typed ones are no formula's result */
    bool hidden, summarises;
} SheetRow;

typedef struct {
    const Drafting *drafting;
    Draft *draft;
    taut_error *error;
    XmlReader reader;
    int last_row; /* that held anything */

    SheetRow row;
    Buffer line;
    Buffer formulas; /* of the row, each a Formula */

    SheetCell cell;
    Buffer value, formula;
    bool phonetic;
} Drafter;

void row_tally_merge(RowTally *tally, RowTally later) {
    if (later.count)
        *tally = (RowTally){tally->count + later.count, tally->count ? tally->first : later.first,
                            later.last};
}

static void count_row(RowTally *tally, int row) {
    row_tally_merge(tally, (RowTally){1, row, row});
}

/* ---- Cells ---------------------------------------------------------------------------------- */

static CellType type_of(const char *name) {
    if (xml_is(name, "s"))
        return SHARED_TEXT;
    if (xml_is(name, "b"))
        return BOOLEAN;
    return !*name || xml_is(name, "n") ? NUMBER : TEXT;
}

static taut_status start_cell(Drafter *drafter, const char **attributes) {
    int column = 0;
    size_t style = 0;
    CellType type = NUMBER;
    for (; *attributes; attributes += 2) {
        const char *value = attributes[1];
        if (xml_is(attributes[0], "r"))
            column = take_column(&value);
        else if (xml_is(attributes[0], "s"))
            style = xml_index(value);
        else if (xml_is(attributes[0], "t"))
            type = type_of(value);
    }
    const Buffer *displays = &drafter->drafting->book->displays;
    drafter->cell = (SheetCell){
        .column = column ? column : drafter->cell.column + 1,
        .type = type,
        .display = style < displays->length ? (Display)displays->bytes[style] : AS_NUMBER,
    };
    drafter->value.length = drafter->formula.length = 0;
    if (drafter->cell.column > SHEET_COLUMNS)
        return FAIL_DAMAGED(drafter->error, "a cell lies beyond the last column");
    return TAUT_OK;
}

/* An array formula is written in its first cell alone. */
static void start_formula(Drafter *drafter, const char **attributes) {
    SheetCell *cell = &drafter->cell;
    const char *filled = xml_attribute(attributes, "ref");
    Range range;
    bool array = xml_is(xml_attribute(attributes, "t"), "array") && take_range(&filled, &range) &&
                 range.right > cell->column && range.right <= SHEET_COLUMNS;
    cell->last_formula_column = array ? range.right : cell->column;
    drafter->reader.collecting = &drafter->formula;
}

/* Puts the commas before a cell that holds something. */
static taut_status place_cell(Drafter *drafter) {
    SheetRow *row = &drafter->row;
    Draft *draft = drafter->draft;
    int column = drafter->cell.column;
    if (column <= row->fields)
        return FAIL_DAMAGED(drafter->error, "its cells are out of order");
    if (row->number <= drafter->last_row || row->number > SHEET_ROWS)
        return FAIL_DAMAGED(drafter->error, "its rows are out of order");
    if (drafter->line.length > MOST_ROW_BYTES)
        return FAIL_TOO_LARGE(drafter->error);
    if (!RESERVE(draft->text.arena, draft->columns, draft->column_capacity, (size_t)column))
        return FAIL_MEMORY(drafter->error);
    for (; row->fields < column; row->fields++)
        if (row->fields > 0)
            buffer_append(&drafter->line, ",", 1);
    if (row->cells++ == 0)
        row->first_column = column;
    return TAUT_OK;
}

/* A formula with no value becomes a 0, so that its column is still typed as numbers. A job that
 * uses the column is refused. */
static void take_formula(Drafter *drafter, const char **text) {
    SheetCell *cell = &drafter->cell;
    Formula formula = {cell->column, !**text || xml_is(*text, "0") ? SAVED_BLANK : SAVED_OTHER};
    if (!**text && (cell->type == NUMBER || !cell->has_value)) {
        formula.saved = SAVED_EMPTY;
        cell->type = NUMBER;
        *text = "0";
    }
    for (; formula.column <= cell->last_formula_column; formula.column++)
        buffer_append(&drafter->formulas, &formula, sizeof formula);
    drafter->row.summarises |= formula_summarises_column(buffer_string(&drafter->formula),
                                                         drafter->row.number, cell->column);
}

static void add_number(Drafter *drafter, const char *stored) {
    const SheetCell *cell = &drafter->cell;
    ColumnTally *tally = &drafter->draft->columns[cell->column - 1];
    tally->numbers++;
    tally->clocks += cell->display == AS_TIME || cell->display == AS_DURATION;
    drafter->row.numbers++;
    drafter->row.typed_numbers += !cell->last_formula_column;
    field_add_number(&drafter->line, drafter->drafting->book, stored, cell->display);
}

static void add_text(Drafter *drafter, const char *text) {
    ColumnTally *tally = &drafter->draft->columns[drafter->cell.column - 1];
    Text content = trim_blanks(text_of(text));
    if (!is_missing(drafter->drafting->missing, content)) {
        MarkEvidence evidence = number_examine(content, &(unsigned){0});
        tally->texts[evidence]++;
        if (evidence == UNCLEAR_COMMA || evidence == UNCLEAR_POINT)
            count_row(&tally->unclear, drafter->row.number);
    }
    field_add_text(&drafter->line, text);
}

static taut_status end_cell(Drafter *drafter) {
    const SheetCell *cell = &drafter->cell;
    const char *text = buffer_string(&drafter->value);
    if (*text && cell->type == SHARED_TEXT)
        text = book_string(drafter->drafting->book, xml_index(text));
    else if (*text && cell->type == BOOLEAN)
        text = *text == '0' || *text == 'f' ? "FALSE" : "TRUE";
    if (!text)
        return FAIL_DAMAGED(drafter->error, "a cell refers to text that is not there");
    if (drafter->formulas.length > MOST_ROW_BYTES)
        return FAIL_TOO_LARGE(drafter->error);
    if (cell->last_formula_column)
        take_formula(drafter, &text);
    if (!*text)
        return TAUT_OK;
    TRY(place_cell(drafter));
    if (cell->type == NUMBER)
        add_number(drafter, text);
    else
        add_text(drafter, text);
    return TAUT_OK;
}

/* ---- Rows ----------------------------------------------------------------------------------- */

static void start_row(Drafter *drafter, const char **attributes) {
    size_t stated = xml_index(xml_attribute(attributes, "r"));
    int next = drafter->row.number + (drafter->row.number <= SHEET_ROWS);
    drafter->row = (SheetRow){
        .number = stated == SIZE_MAX ? next : (int)size_min(stated, SHEET_ROWS + 1),
        .hidden = xml_is_true(xml_attribute(attributes, "hidden")),
    };
    drafter->cell.column = 0;
    drafter->line.length = drafter->formulas.length = 0;
}

static taut_status count_formulas(Drafter *drafter) {
    Draft *draft = drafter->draft;
    const Formula *formulas = (const Formula *)drafter->formulas.bytes;
    for (size_t i = 0; i < drafter->formulas.length / sizeof *formulas; i++) {
        size_t column = (size_t)formulas[i].column;
        if (!RESERVE(draft->text.arena, draft->columns, draft->column_capacity, column))
            return FAIL_MEMORY(drafter->error);
        ColumnTally *tally = &draft->columns[column - 1];
        RowTally *kinds[] = {[SAVED_EMPTY] = &tally->empty_formulas,
                             [SAVED_BLANK] = &tally->blank_formulas,
                             [SAVED_OTHER] = &tally->other_formulas};
        count_row(kinds[formulas[i].saved], drafter->row.number);
    }
    return TAUT_OK;
}

static taut_status spool_rows(Drafter *drafter) {
    Draft *draft = drafter->draft;
    TRY(input_append(draft->spool, buffer_string(&draft->text), draft->text.length,
                     drafter->error));
    draft->text.length = 0;
    return TAUT_OK;
}

static taut_status end_row(Drafter *drafter) {
    Draft *draft = drafter->draft;
    const SheetRow *row = &drafter->row;
    if (row->cells == 0)
        return TAUT_OK;
    drafter->last_row = row->number;
    if (row->summarises && row->typed_numbers == 0) {
        count_row(&draft->summaries, row->number);
        return TAUT_OK;
    }
    TRY(count_formulas(drafter));
    if (row->hidden)
        count_row(&draft->hidden, row->number);
    range_include(&draft->extent,
                  (Range){row->number, row->first_column, row->number, row->fields});
    buffer_append(&drafter->line, "\n", 1);
    DraftRow head = {row->number, (uint32_t)drafter->line.length,
                     row->cells > 1 && row->numbers > 0};
    buffer_append(&draft->text, &head, sizeof head);
    buffer_append(&draft->text, drafter->line.bytes, drafter->line.length);
    TRY(arena_check(draft->text.arena, drafter->error));
    if ((draft->spool ? draft->spool->size : 0) + draft->text.length >
        drafter->drafting->most_bytes)
        return FAIL_TOO_LARGE(drafter->error);
    return draft->spool && draft->text.length > SPOOL_BYTES ? spool_rows(drafter) : TAUT_OK;
}

/* ---- The sheet ------------------------------------------------------------------------------ */

static void add_merge(Draft *draft, const char *reference) {
    Range range;
    if (take_range(&reference, &range))
        buffer_append(&draft->merges, &range, sizeof range);
}

static taut_status start_in_sheet(void *context, const char *name, const char **attributes) {
    Drafter *drafter = context;
    if (xml_is(name, "c"))
        return start_cell(drafter, attributes);
    if (xml_is(name, "v")) {
        drafter->cell.has_value = true;
        drafter->reader.collecting = &drafter->value;
    } else if (xml_is(name, "f")) {
        start_formula(drafter, attributes);
    } else if (xml_is(name, "row")) {
        start_row(drafter, attributes);
    } else if (xml_is(name, "mergeCell")) {
        add_merge(drafter->draft, xml_attribute(attributes, "ref"));
    }
    follow_rich_text(&drafter->reader, &drafter->value, &drafter->phonetic, name, true);
    return TAUT_OK;
}

static taut_status end_in_sheet(void *context, const char *name) {
    Drafter *drafter = context;
    drafter->reader.collecting = NULL;
    if (xml_is(name, "c"))
        return end_cell(drafter);
    if (xml_is(name, "row"))
        return end_row(drafter);
    follow_rich_text(&drafter->reader, NULL, &drafter->phonetic, name, false);
    return TAUT_OK;
}

static void start_drafter(Drafter *drafter, const Drafting *drafting, Draft *draft,
                          taut_error *error) {
    *drafter = (Drafter){drafting, draft, error,
                         .reader = {drafter, .start = start_in_sheet, .end = end_in_sheet}};
    drafter->line = drafter->formulas = drafter->value = drafter->formula =
        (Buffer){.arena = draft->text.arena};
}

taut_status draft_sheet(const Drafting *drafting, Draft *draft, taut_error *error) {
    Drafter drafter;
    start_drafter(&drafter, drafting, draft, error);
    TRY(xml_read_part(&drafting->book->archive, drafting->sheet->part, &drafter.reader, error));
    TRY(arena_check(draft->text.arena, error));
    return spool_rows(&drafter);
}

taut_status draft_piece(const Drafting *drafting, Text document, Draft *draft, taut_error *error) {
    Drafter drafter;
    start_drafter(&drafter, drafting, draft, error);
    /* A row that only follows on from those of another piece is then out of order. */
    drafter.row.number = INT_MIN;
    TRY(xml_read(document, &drafter.reader, error));
    return arena_check(draft->text.arena, error);
}
