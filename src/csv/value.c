#include "csv/value.h"

#include "table/date.h"
#include "table/label.h"
#include "table/truth.h"

enum { QUOTED_BYTES = 60 }; /* of a cell, in a message */

/* A model reads two-digit years within some hundred years. Whether a file's run lies inside them.
 */
static bool holds_years(const Convention *convention, YearRun run) {
    return year_of_two_digits(run.first % 100, convention) <=
           year_of_two_digits(run.last % 100, convention);
}

taut_status value_reader_start(ValueReader *reader, Arena *arena, taut_error *error) {
    const CsvSource *csv = reader->csv;
    const Convention *own = &csv->source.schema.columns[reader->request->column].convention;
    const Convention *trained = reader->request->trained;
    reader->notation = csv->notations[reader->request->column];
    reader->convention = convention_settle(own, trained);
    reader->missing = &csv->missing;
    if (!trained)
        return TAUT_OK;
    if (!csv->mark_shown && trained->mark && trained->mark != reader->notation.mark)
        reader->notation.mark = 0;
    if (reader->convention.abbreviated)
        reader->notation.unit = (NumberSymbol){0};
    if (!holds_years(trained, reader->notation.short_years))
        reader->convention.first_year = own->first_year;
    reader->notation.year_unclear &= !trained->first_year;
    if (trained->missing_count == 0)
        return TAUT_OK;
    MissingTokens *missing = NEW_COPY(arena, MissingTokens, &csv->missing, 1);
    reader->missing = missing;
    return missing
               ? missing_tokens_add(missing, trained->missing, trained->missing_count, arena, error)
               : FAIL_MEMORY(error);
}

/* ---- Numbers -------------------------------------------------------------------------------- */

/* Text in another encoding is the likelier fault, and could not be quoted in a message. */
static taut_status clip_for_message(const ValueReader *reader, Text *text) {
    TRY(label_normalise(reader->scratch, *text, text, reader->error));
    *text = text_clip(*text, QUOTED_BYTES);
    return TAUT_OK;
}

taut_status value_prepare_refusal(const ValueReader *reader, Text *text) {
    const char *name = reader->csv->source.schema.columns[reader->request->column].name;
    if (!text_equal(*text, text_of(name)))
        return clip_for_message(reader, text);
    return FAIL(reader->error, TAUT_BAD_DATA,
                "this cell is its column's name, \"%s\", so the header seems to be repeated\n"
                "delete the line or, if another table starts here, save that in a file of its own",
                name);
}

static taut_status fail_not_a_number(const ValueReader *reader, Text text) {
    const char *name = reader->request->name;
    char mark = reader->notation.mark;
    bool other_mark = number_examine(text, &(unsigned){0}) != NOT_A_NUMBER && mark &&
                      !number_read(text, mark, &(Dd){0});
    TRY(value_prepare_refusal(reader, &text));
    if (other_mark)
        return FAIL(reader->error, TAUT_BAD_DATA,
                    "column \"%s\" is read with a decimal %s, but this cell is \"%.*s\"\n"
                    "correct the cell, or name the file's decimal mark: --decimal %c",
                    name, mark == ',' ? "comma" : "point", TEXT_ARGS(text),
                    mark == ',' ? '.' : ',');
    const char *quote = quote_unless_plain(text, "'");
    const char *tick = quote_unless_plain(text_of(name), "`");
    const char *unit = reader->convention.unit;
    if (is_clock_unit(unit) && text.length > 0 && is_digit(text.bytes[0]))
        return FAIL(reader->error, TAUT_BAD_DATA,
                    "column \"%s\" holds durations as %s, but this cell is \"%.*s\"\n"
                    "write all of its cells as h:mm:ss",
                    name, unit, TEXT_ARGS(text));
    if (quantity_split(text, &(Quantity){0}) || *number_symbol(text).text)
        return FAIL(
            reader->error, TAUT_BAD_DATA,
            "column \"%s\" holds %s%s, but this cell is \"%.*s\"\n"
            "write all of its cells in one unit; factor(%s%s%s) treats the column as categories",
            name, *unit ? "numbers in " : "numbers without a unit", unit, TEXT_ARGS(text), tick,
            name, tick);
    /* After a space, a dash would start another option. */
    return FAIL(
        reader->error, TAUT_BAD_DATA,
        "column \"%s\" holds numbers, but this cell is \"%.*s\"\n"
        "%s--na%c%s%.*s%s treats it as missing; factor(%s%s%s) treats the column as categories",
        name, TEXT_ARGS(text),
        is_bound(text) ? "write a number in its place, such as the limit or half of it; " : "",
        starts_with_word(text, "-") ? '=' : ' ', quote, TEXT_ARGS(text), quote, tick, name, tick);
}

/* The mark to read `text` with, sought in the rest of the file if it matters and is not known. */
static taut_status choose_mark(ValueReader *reader, Text text, char *mark) {
    *mark = reader->notation.mark;
    if (*mark)
        return TAUT_OK;
    MarkEvidence evidence = number_examine(text, &(unsigned){0});
    if (evidence != NOT_A_NUMBER && evidence != NEEDS_NO_MARK)
        TRY(csv_seek_mark(reader->csv, &reader->notation.mark, reader->error));
    if (!reader->notation.mark && reader->request->trained &&
        (evidence == UNCLEAR_POINT || evidence == UNCLEAR_COMMA))
        reader->notation.mark = reader->request->trained->mark;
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
    if (is_missing(reader->missing, text))
        return TAUT_OK;
    ColumnType own_type = reader->csv->source.schema.columns[reader->request->column].type;
    if (own_type == COLUMN_TEXT && truth_of_word(text) != NO_TRUTH) {
        *value = dd(truth_of_word(text));
        return TAUT_OK;
    }
    char mark = 0;
    TRY(choose_mark(reader, text, &mark));
    *is_number = number_read(text, mark, value);
    if (*is_number && missing_tokens_have_value(reader->missing, value->high))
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
    const char *unit = reader->convention.unit;
    if (*symbol.text && !percent && !*own->text && *unit && !*reader->notation.unit.text &&
        !units_agree(text_of(symbol.text), text_of(unit)))
        return fail_not_a_number(reader, text);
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

static taut_status read_quantity(ValueReader *reader, Text text, Dd *value, Text *number) {
    Quantity quantity;
    char mark = '.';
    if (quantity_split(text, &quantity))
        TRY(choose_mark(reader, quantity.number, &mark));
    if (!quantity_read(text, mark, &reader->convention, value, number))
        return fail_not_a_number(reader, text);
    if (missing_tokens_have_value(reader->missing, value->high))
        *value = dd(NAN);
    return TAUT_OK;
}

taut_status value_read_number(ValueReader *reader, Text field, Dd *value) {
    Text text = field_content(field);
    bool is_number = false;
    TRY(try_number(reader, text, value, &is_number));
    if (is_number && !isnan(value->high) && is_clock_unit(reader->convention.unit))
        return fail_not_a_number(reader, text);
    Text number = text;
    if (!is_number)
        TRY(read_quantity(reader, text, value, &number));
    return isnan(value->high) || value->high == 0 ? TAUT_OK : check_symbol(reader, number);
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
    if (bare_na || missing_tokens_have_word(reader->missing, *label))
        label->length = 0;
    else if (is_missing_word(*label))
        remember_na_level(reader, *label);
    return TAUT_OK;
}

/* 2, 2.0 and 02 are plainly one level, but 1.1 and 1.10 may be two sections or versions. */
static taut_status remember_spelling(const ValueReader *reader, Text text, double value) {
    Findings *findings = reader->csv->findings;
    LevelCache *spellings = &findings->columns[reader->request->column].spellings;
    double *respelt = &findings->columns[reader->request->column].respelt;
    LevelKey key = {0};
    memcpy(&key.first, &value, sizeof value);
    int32_t places = 0;
    while ((size_t)places < text.length && is_digit(text.bytes[text.length - 1 - (size_t)places]))
        places++;
    int32_t known = 0;
    taut_status status = TAUT_OK;
    monitor_enter(&findings->monitor);
    spellings->arena = &findings->arena;
    if (!level_cache_find(spellings, key, &known))
        status = level_cache_add(spellings, key, places, reader->error);
    else if (known != places && (*respelt == 0 || value < *respelt))
        *respelt = value;
    monitor_leave(&findings->monitor);
    return status;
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
    if (type == COLUMN_NUMBER && reader->request->form == FORM_CODES &&
        value.high > floor(value.high))
        TRY(remember_spelling(reader, field_content(field), value.high));

    char *room = NEW_RAW(reader->scratch, char, DECIMAL_CAPACITY);
    if (!room)
        return FAIL_MEMORY(reader->error);
    *label = isnan(value.high) ? (Text){room, 0} : value_label(value, type == COLUMN_DATE, room);
    return TAUT_OK;
}
