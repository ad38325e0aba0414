#include "csv/value.h"

#include "table/date.h"
#include "table/label.h"
#include "table/truth.h"

enum { QUOTED_BYTES = 60 }; /* of a cell, in a message */

/* Text in another encoding is the likelier fault, and could not be quoted in a message. */
static taut_status clip_for_message(const ValueReader *reader, Text *text) {
    TRY(label_normalise(reader->scratch, *text, text, reader->error));
    *text = text_clip(*text, QUOTED_BYTES);
    return TAUT_OK;
}

/* What goes around a word to pass it through a shell, or a name through a formula. */
static const char *quote_unless_plain(Text text, const char *quote) {
    for (size_t i = 0; i < text.length; i++)
        if (!is_letter(text.bytes[i]) &&
            (i == 0 || (!is_digit(text.bytes[i]) && text.bytes[i] != '_')))
            return quote;
    return "";
}

static taut_status refuse_second_header(const ValueReader *reader, Text text) {
    const char *name = reader->csv->source.schema.columns[reader->request->column].name;
    if (!text_equal(text, text_of(name)))
        return TAUT_OK;
    return FAIL(reader->error, TAUT_BAD_DATA,
                "this cell is its column's name, \"%s\", so the header seems to be repeated\n"
                "delete the line; when joining files, keep only the first one's header",
                name);
}

static taut_status fail_not_a_number(const ValueReader *reader, Text text) {
    const char *name = reader->request->name;
    char mark = reader->notation.mark;
    bool other_mark = number_examine(text, &(unsigned){0}) != NOT_A_NUMBER;
    TRY(refuse_second_header(reader, text));
    TRY(clip_for_message(reader, &text));
    if (other_mark)
        return FAIL(reader->error, TAUT_BAD_DATA,
                    "column \"%s\" is read with a decimal %s, but this cell is \"%.*s\"\n"
                    "correct the cell, or name the file's decimal mark: --decimal %c",
                    name, mark == ',' ? "comma" : "point", TEXT_ARGS(text),
                    mark == ',' ? '.' : ',');
    const char *quote = quote_unless_plain(text, "'");
    const char *tick = quote_unless_plain(text_of(name), "`");
    if (number_unit(text).length > 0)
        return FAIL(
            reader->error, TAUT_BAD_DATA,
            "column \"%s\" holds numbers, but this cell has a unit too: \"%.*s\"\n"
            "take the units out of the cells; factor(%s%s%s) treats the column as categories",
            name, TEXT_ARGS(text), tick, name, tick);
    return FAIL(
        reader->error, TAUT_BAD_DATA,
        "column \"%s\" holds numbers, but this cell is \"%.*s\"\n"
        "--na %s%.*s%s treats it as missing; factor(%s%s%s) treats the column as categories",
        name, TEXT_ARGS(text), quote, TEXT_ARGS(text), quote, tick, name, tick);
}

/* The mark to read `text` with, sought in the rest of the file if it matters and is not known. */
static taut_status choose_mark(ValueReader *reader, Text text, char *mark) {
    *mark = reader->notation.mark;
    if (*mark)
        return TAUT_OK;
    MarkEvidence evidence = number_examine(text, &(unsigned){0});
    if (evidence != NOT_A_NUMBER && evidence != NEEDS_NO_MARK)
        TRY(csv_seek_mark(reader->csv, &reader->notation.mark, reader->error));
    *mark = reader->notation.mark;
    if (!*mark && (evidence == UNCLEAR_POINT || evidence == UNCLEAR_COMMA))
        return FAIL(reader->error, TAUT_BAD_DATA,
                    "in column \"%s\", the %s in \"%.*s\" may be a decimal mark or separate "
                    "thousands, and the file does not show which\n"
                    "name the decimal mark: --decimal . or --decimal ,",
                    reader->request->name, evidence == UNCLEAR_POINT ? "point" : "comma",
                    TEXT_ARGS(text_clip(text, QUOTED_BYTES)));
    if (!*mark)
        *mark = evidence == NEEDS_COMMA ? ',' : '.';
    return TAUT_OK;
}

/* Sets `is_number` to false for a word that does not mean missing. */
static taut_status try_number(ValueReader *reader, Text text, Dd *value, bool *is_number) {
    *value = dd(NAN);
    *is_number = true;
    if (is_missing(&reader->csv->missing, text))
        return TAUT_OK;
    ColumnType own_type = reader->csv->source.schema.columns[reader->request->column].type;
    if (own_type == COLUMN_TEXT && truth_of_word(text) != NO_TRUTH) {
        *value = dd(truth_of_word(text));
        return TAUT_OK;
    }
    char mark = 0;
    TRY(choose_mark(reader, text, &mark));
    *is_number = number_read(text, mark, value);
    if (*is_number && missing_tokens_have_value(&reader->csv->missing, value->high))
        *value = dd(NAN);
    return TAUT_OK;
}

/* If the first rows showed no currency, a column's is the first that any cursor meets. */
static void adopt_currency(ValueReader *reader, NumberSymbol currency) {
    Findings *findings = reader->csv->findings;
    NumberSymbol *known = &findings->columns[reader->request->column].currency;
    monitor_enter(&findings->monitor);
    if (!*known->text)
        *known = currency;
    reader->notation.symbol = *known;
    monitor_leave(&findings->monitor);
}

/* 5% beside 0.07, or $5 beside €7, are on different scales. A currency may be left unsaid. */
static taut_status check_symbol(ValueReader *reader, Text text) {
    const NumberSymbol *own = &reader->notation.symbol;
    NumberSymbol symbol = number_symbol(text);
    bool percent = symbol_is_percent(symbol);
    if (*symbol.text && !percent && !*own->text)
        adopt_currency(reader, symbol);
    if (strcmp(symbol.text, own->text) == 0)
        return TAUT_OK;
    bool percentages = symbol_is_percent(*own);
    if (!percentages && (percent ? !reader->notation.has_amounts : !*symbol.text))
        return TAUT_OK;
    TRY(clip_for_message(reader, &text));
    if (percent || percentages)
        return FAIL(reader->error, TAUT_BAD_DATA,
                    "column \"%s\" holds %s, but this cell is \"%.*s\"\n"
                    "write all of its cells with a percent sign, or none: 5%% is read as 5",
                    reader->request->name,
                    percent ? "numbers without a percent sign" : "percentages", TEXT_ARGS(text));
    return FAIL(reader->error, TAUT_BAD_DATA,
                "column \"%s\" holds amounts in %s, but this cell is \"%.*s\"\n"
                "convert its cells to one currency, written one way",
                reader->request->name, own->text, TEXT_ARGS(text));
}

taut_status value_read_number(ValueReader *reader, Text field, Dd *value) {
    Text text = field_content(field);
    bool is_number = false;
    TRY(try_number(reader, text, value, &is_number));
    if (!is_number)
        return fail_not_a_number(reader, text);
    return isnan(value->high) || value->high == 0 ? TAUT_OK : check_symbol(reader, text);
}

/* ---- Dates ---------------------------------------------------------------------------------- */

static taut_status fail_not_a_date(const ValueReader *reader, Text text) {
    TRY(refuse_second_header(reader, text));
    TRY(clip_for_message(reader, &text));
    const char *quote = quote_unless_plain(text, "'");
    return FAIL(reader->error, TAUT_BAD_DATA,
                "column \"%s\" holds dates, but this cell is \"%.*s\"\n"
                "--na %s%.*s%s treats it as missing; --date-format says how dates are written",
                reader->request->name, TEXT_ARGS(text), quote, TEXT_ARGS(text), quote);
}

/* Suggests the two formats that `text` may be in. */
static taut_status fail_unclear_order(const ValueReader *reader, Text text) {
    char gap = text.bytes[is_digit(text.bytes[1]) ? 2 : 1];
    size_t digits = 0;
    size_t longest = 0;
    size_t colons = 0;
    for (size_t i = 0; i < text.length; i++) {
        digits = is_digit(text.bytes[i]) ? digits + 1 : 0;
        longest = digits > longest && colons == 0 ? digits : longest;
        colons += text.bytes[i] == ':';
    }
    const char *clocks[] = {"", " %H:%M", " %H:%M:%S"};
    const char *clock = clocks[colons < 2 ? colons : 2];
    char year = longest == 4 ? 'Y' : 'y';
    bool year_unclear = reader->notation.year_unclear;
    return FAIL(
        reader->error, TAUT_BAD_DATA,
        "in column \"%s\", \"%.*s\" may start with the day or the %s, and no cell shows which\n"
        "say which: --date-format '%%d%c%%m%c%%%c%s' or --date-format '%%%c%c%%%c%c%%%c%s'",
        reader->request->name, TEXT_ARGS(text), year_unclear ? "year" : "month", gap, gap, year,
        clock, year_unclear ? year : 'm', gap, year_unclear ? 'm' : 'd', gap,
        year_unclear ? 'd' : year, clock);
}

static taut_status put_in_order(ValueReader *reader, Text text, const WrittenDate *date,
                                Dd *seconds) {
    DateStyle *order = &reader->notation.order;
    if (reader->notation.year_unclear)
        return fail_unclear_order(reader, text);
    if (date->style == EITHER_FIRST && date->seconds.high == date->month_first_seconds.high)
        return TAUT_OK;
    if (*order == EITHER_FIRST)
        TRY(csv_seek_order(reader->csv, reader->request->column, order, reader->error));
    if (*order == EITHER_FIRST)
        return fail_unclear_order(reader, text);
    if (date->style != EITHER_FIRST && date->style != *order)
        return FAIL(reader->error, TAUT_BAD_DATA,
                    "column \"%s\" has its dates %s, but this cell is \"%.*s\"\n"
                    "write all of its dates one way, best as 2025-01-31",
                    reader->request->name, date_style_name(*order), TEXT_ARGS(text));
    if (*order == MONTH_FIRST)
        *seconds = date->month_first_seconds;
    return TAUT_OK;
}

taut_status value_read_date(ValueReader *reader, Text field, Dd *seconds) {
    Text text = field_content(field);
    *seconds = dd(NAN);
    if (is_missing(&reader->csv->missing, text))
        return TAUT_OK;
    WrittenDate date = date_examine(text, reader->csv->date_format);
    if (date.style == NOT_A_DATE || (date.style == WHOLE_MONTH && reader->notation.has_days))
        return fail_not_a_date(reader, text);
    if (date.style == WHOLE_MONTH && reader->notation.year_unclear)
        return FAIL(reader->error, TAUT_BAD_DATA,
                    "in column \"%s\", \"%.*s\" may end in a year or a day\n"
                    "say which: --date-format '%%b-%%y' or --date-format '%%b-%%d'",
                    reader->request->name, TEXT_ARGS(text));
    *seconds = date.seconds;
    if (date_needs_order(date.style))
        TRY(put_in_order(reader, text, &date, seconds));
    if (reader->request->local)
        *seconds = date_to_local(*seconds, date.offset);
    return TAUT_OK;
}

/* ---- Levels --------------------------------------------------------------------------------- */

static void remember_na_level(const ValueReader *reader, Text label) {
    Findings *findings = reader->csv->findings;
    char *known = findings->columns[reader->request->column].na_level;
    char word[sizeof findings->columns->na_level] = {0};
    memcpy(word, label.bytes, label.length < sizeof word ? label.length : sizeof word - 1);
    monitor_enter(&findings->monitor);
    /* Of several such words the note names the least, whichever thread comes first. */
    if (!*known || strcmp(word, known) < 0)
        memcpy(known, word, sizeof word);
    monitor_leave(&findings->monitor);
}

static taut_status read_word(const ValueReader *reader, Text field, Text *label) {
    Cell cell = cell_of(field);
    TRY(cell_text(cell, reader->scratch, label, reader->error));
    TRY(label_normalise(reader->scratch, *label, label, reader->error));
    bool bare_na =
        reader->notation.quoted_text && !cell.quoted && text_equal(*label, text_of("NA"));
    if (bare_na || missing_tokens_have_word(&reader->csv->missing, *label))
        label->length = 0;
    else if (is_missing_word(*label))
        remember_na_level(reader, *label);
    return TAUT_OK;
}

taut_status value_read_label(ValueReader *reader, Text field, Text *label) {
    ColumnType type = reader->request->type;
    Dd value;
    bool has_value = type == COLUMN_DATE;
    if (type == COLUMN_DATE)
        TRY(value_read_date(reader, field, &value));
    else if (type != COLUMN_TEXT)
        TRY(try_number(reader, field_content(field), &value, &has_value));
    if (!has_value)
        return read_word(reader, field, label);

    char *room = NEW_RAW(reader->scratch, char, DECIMAL_CAPACITY);
    if (!room)
        return FAIL_MEMORY(reader->error);
    *label = isnan(value.high) ? (Text){room, 0} : value_label(value, type == COLUMN_DATE, room);
    return TAUT_OK;
}
