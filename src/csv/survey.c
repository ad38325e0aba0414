/* Decides each column's type and notation from its first values, and searches the rest of the file
 * for what those leave open. */
#include "base/buffer.h"
#include "base/hash.h"
#include "csv/csv.h"

typedef struct {
    int values; /* cells that are not missing */
    int evidence[UNCLEAR_COMMA + 1];
    int styles[DATE_STYLES];
    int numbers, dates;
    unsigned shown;
    int percentages, amounts; /* among the numbers other than 0 */
    NumberSymbol currency;
    uint32_t firsts, lasts; /* a bit for each WrittenDate.first and .last */

    int distinct;
    uint32_t *hashes; /* of the distinct words: an open-addressed set */
    int unquoted;

    uint64_t unit;    /* the hash of the first one */
    int measurements; /* with that unit */
    bool fractions;
} Tally;

typedef struct {
    CsvSource *csv;
    Arena *scratch;
    Tally *tallies;
    size_t hash_slots;
} Survey;

static void count_word(const Survey *survey, Tally *tally, Text word) {
    if (!tally->hashes && !(tally->hashes = NEW(survey->scratch, uint32_t, survey->hash_slots)))
        return;
    uint64_t hash = hash_text(0, word);
    uint32_t print = (uint32_t)(hash >> 32) | 1;
    size_t mask = survey->hash_slots - 1;
    size_t slot = hash & mask;
    while (tally->hashes[slot] && tally->hashes[slot] != print)
        slot = (slot + 1) & mask;
    tally->distinct += !tally->hashes[slot];
    tally->hashes[slot] = print;
}

/* With a format such as %Y%m%d, dates look like numbers, and some numbers pass for dates. */
static bool is_recent(Dd seconds) {
    const double year_1900 = -2208988800.0;
    const double year_2100 = 4102444800.0;
    return seconds.high >= year_1900 && seconds.high < year_2100;
}

static bool count_date(const CsvSource *csv, Tally *tally, Text text, bool numeric) {
    WrittenDate date = date_examine(text, csv->date_format);
    if (date.style == NOT_A_DATE || (numeric && !is_recent(date.seconds)))
        return false;
    tally->dates++;
    tally->styles[date.style]++;
    tally->firsts |= 1U << date.first;
    tally->lasts |= 1U << date.last;
    return true;
}

static void count_measurement(Tally *tally, Text text) {
    Text unit = number_unit(text);
    if (unit.length == 0)
        return;
    uint64_t hash = hash_text(0, unit);
    tally->unit = tally->measurements ? tally->unit : hash;
    tally->measurements += hash == tally->unit;
    tally->fractions |= memchr(text.bytes, '.', text.length - unit.length) != NULL;
}

static void count_symbol(const CsvSource *csv, Tally *tally, Text text) {
    NumberSymbol symbol = {0};
    if (tally->shown & (SHOWS_CURRENCY | SHOWS_PERCENT))
        symbol = number_symbol(text);
    bool percent = symbol_is_percent(symbol);
    if (!percent && !*tally->currency.text)
        tally->currency = symbol;
    bool counts = false;
    for (size_t i = 0; i < text.length && !counts; i++)
        counts = is_digit(text.bytes[i]) && text.bytes[i] != '0';
    Dd value;
    if (counts && csv->missing.value_count && number_read(text, '.', &value))
        counts = !missing_tokens_have_value(&csv->missing, value.high);
    *(percent ? &tally->percentages : &tally->amounts) += counts;
}

static void count_cell(const Survey *survey, Tally *tally, Text field) {
    const CsvSource *csv = survey->csv;
    Cell cell = cell_of(field);
    Text text = trim_blanks(cell.text);
    if (text.length == 0 || missing_tokens_have_word(&csv->missing, text))
        return;
    MarkEvidence evidence = number_examine(text, &tally->shown);
    bool numeric = evidence != NOT_A_NUMBER;
    if (!numeric && is_missing_word(text))
        return;
    tally->values++;
    tally->numbers += numeric;
    tally->evidence[evidence]++;
    tally->unquoted += !cell.quoted;
    if (numeric)
        count_symbol(csv, tally, text);
    bool dated = (!numeric || csv->date_format) && count_date(csv, tally, text, numeric);
    if (!numeric && !dated)
        count_measurement(tally, text);
    /* Text may have numbers among it, but a column of nothing else needs no set. */
    if (tally->hashes || (!numeric && !dated))
        count_word(survey, tally, text);
}

static bool is_decided(const Tally *tally) {
    bool numbers = 2 * tally->numbers > SAMPLE_VALUES && tally->dates == 0;
    return numbers || tally->values == SAMPLE_VALUES;
}

/* A column with few values may need the whole file. One without a name cannot be used, so the
 * first rows must do for it. */
static taut_status count_cells(const Survey *survey, taut_error *error) {
    const CsvSource *csv = survey->csv;
    RowReader reader = row_reader(&csv->head, &csv->grid, survey->scratch);
    for (bool more = true; more;) {
        Block block;
        TRY(row_reader_next(&reader, &block, error));
        more = false;
        for (size_t column = 0; column < csv->grid.columns && block.rows > 0; column++) {
            Tally *tally = &survey->tallies[column];
            for (size_t row = 0; row < block.rows && !is_decided(tally); row++) {
                Text field = block_field(&block, row, column);
                if (field.length > 0)
                    count_cell(survey, tally, field);
            }
            more |= !is_decided(tally) &&
                    (*csv->head.schema.columns[column].name || reader.next.row < SAMPLE_VALUES);
        }
    }
    return arena_check(survey->scratch, error);
}

/* "36 months" and "60 months" may well be levels. Many or fractional amounts are numbers that were
 * typed with their unit, and must draw an error instead of becoming a factor. */
static bool has_measurements(const Tally *tally) {
    enum { MOST_LEVELS = 12 };
    return tally->fractions || tally->distinct > MOST_LEVELS;
}

static ColumnType type_of(const Tally *tally) {
    bool numbers =
        2 * (tally->numbers + (has_measurements(tally) ? tally->measurements : 0)) > tally->values;
    if (tally->values == 0)
        return COLUMN_EMPTY;
    if (numbers ? tally->dates == tally->values : 2 * tally->dates > tally->values)
        return COLUMN_DATE;
    return numbers ? COLUMN_NUMBER : COLUMN_TEXT;
}

static char own_mark(const Tally *tally) {
    if (tally->evidence[NEEDS_COMMA] > tally->evidence[NEEDS_POINT])
        return ',';
    return tally->evidence[NEEDS_POINT] ? '.' : '\0';
}

/* Between commas, the mark is a point unless the file shows otherwise, and there "1,2" beside 1.5
 * is a list rather than a number. Between other delimiters each column may go its own way. */
static void decide_file_mark(const Survey *survey) {
    CsvSource *csv = survey->csv;
    bool points = false;
    bool commas = false;
    bool unclear_points = false;
    bool unclear_commas = false;
    for (size_t i = 0; i < csv->grid.columns; i++) {
        const Tally *tally = &survey->tallies[i];
        if (type_of(tally) != COLUMN_NUMBER)
            continue;
        points |= own_mark(tally) == '.';
        commas |= own_mark(tally) == ',';
        unclear_points |= tally->evidence[UNCLEAR_POINT] > 0;
        unclear_commas |= tally->evidence[UNCLEAR_COMMA] > 0;
    }
    if (csv->grid.delimiter == ',')
        points |= !commas && (unclear_points || !unclear_commas);
    csv->marks_conflict = points && commas && csv->grid.delimiter != ',';
    if (!csv->marks_conflict && (points || commas))
        csv->mark = points ? '.' : ',';
}

static Notation notation_of(const CsvSource *csv, const Tally *tally) {
    Notation notation = {.mark = csv->marks_conflict ? own_mark(tally) : csv->mark,
                         .order = EITHER_FIRST};
    if (tally->styles[DAY_FIRST] || tally->styles[MONTH_FIRST])
        notation.order =
            tally->styles[MONTH_FIRST] > tally->styles[DAY_FIRST] ? MONTH_FIRST : DAY_FIRST;
    /* Days vary more than years. */
    notation.year_unclear = notation.order != MONTH_FIRST && !(tally->firsts & 1) &&
                            __builtin_popcount(tally->firsts) < __builtin_popcount(tally->lasts);
    notation.quoted_text = tally->values ? tally->unquoted == 0 : csv->quoted_header;
    notation.symbol = tally->percentages > tally->amounts ? (NumberSymbol){"%"} : tally->currency;
    notation.has_amounts = tally->amounts > 0;
    return notation;
}

static void add_remark(Buffer *remarks, bool applies, const char *remark) {
    if (applies && remark)
        buffer_print(remarks, "%s%s", remarks->length ? ", " : "", remark);
}

static const char *describe(const Tally *tally, Notation notation, ColumnType type, Arena *arena) {
    Buffer remarks = {.arena = arena};
    if (type == COLUMN_NUMBER) {
        bool commas = tally->evidence[NEEDS_COMMA] || tally->evidence[UNCLEAR_COMMA];
        bool points = tally->evidence[UNCLEAR_POINT];
        add_remark(&remarks, notation.mark == ',' && commas, "decimal comma");
        add_remark(&remarks,
                   (tally->shown & SHOWS_THOUSANDS) || (notation.mark == ',' && points) ||
                       (notation.mark == '.' && tally->evidence[UNCLEAR_COMMA]),
                   "thousands separators");
        add_remark(&remarks, tally->shown & SHOWS_CURRENCY, "currency");
        add_remark(&remarks, tally->shown & SHOWS_PERCENT, "percentages as shown");
        add_remark(&remarks, tally->shown & SHOWS_ACCOUNTING, "accounting negatives");
    } else if (type == COLUMN_DATE) {
        bool numeric =
            tally->styles[DAY_FIRST] || tally->styles[MONTH_FIRST] || tally->styles[EITHER_FIRST];
        add_remark(&remarks, numeric, date_style_name(notation.order));
        add_remark(&remarks, tally->styles[YEAR_FIRST], date_style_name(YEAR_FIRST));
        add_remark(&remarks, tally->styles[MONTH_NAMED], date_style_name(MONTH_NAMED));
        add_remark(&remarks, tally->styles[AS_FORMATTED], date_style_name(AS_FORMATTED));
    }
    return remarks.length ? buffer_string(&remarks) : NULL;
}

static void decide_column(CsvSource *csv, size_t index, const Tally *tally) {
    Notation notation = csv->notations[index] = notation_of(csv, tally);
    ColumnInfo *column = &csv->head.schema.columns[index];
    column->type = type_of(tally);
    column->notation = describe(tally, notation, column->type, &csv->head.arena);
    column->identifies_rows =
        column->type == COLUMN_TEXT &&
        sample_identifies_rows((size_t)tally->values, (size_t)tally->distinct);
}

taut_status csv_survey(CsvSource *csv, Arena *scratch, taut_error *error) {
    const Grid *grid = &csv->grid;
    Survey survey = {csv, scratch, NEW(scratch, Tally, grid->columns), 2};
    csv->notations = NEW(&csv->head.arena, Notation, grid->columns);
    if (!survey.tallies || !csv->notations)
        return FAIL_MEMORY(error);
    uint64_t most_rows = (grid->end - grid->start.offset) / grid->columns + 1;
    while (survey.hash_slots < 2 * (most_rows < SAMPLE_VALUES ? most_rows : SAMPLE_VALUES))
        survey.hash_slots *= 2;

    TRY(count_cells(&survey, error));
    if (!csv->mark)
        decide_file_mark(&survey);
    for (size_t i = 0; i < grid->columns; i++)
        decide_column(csv, i, &survey.tallies[i]);
    return arena_check(&csv->head.arena, error);
}

/* ---- The rest of the file ------------------------------------------------------------------- */

/* What a row shows about the matter at hand, or 0. */
typedef int Witness(const CsvSource *csv, const Block *block, size_t row, size_t column);

static int witness_mark(const CsvSource *csv, const Block *block, size_t row, size_t column) {
    for (column = 0; column < csv->grid.columns; column++) {
        if (csv->head.schema.columns[column].type != COLUMN_NUMBER)
            continue;
        MarkEvidence evidence =
            number_examine(field_content(block_field(block, row, column)), &(unsigned){0});
        if (evidence == NEEDS_POINT || evidence == NEEDS_COMMA)
            return evidence == NEEDS_POINT ? '.' : ',';
    }
    return 0;
}

static int witness_order(const CsvSource *csv, const Block *block, size_t row, size_t column) {
    DateStyle style =
        date_examine(field_content(block_field(block, row, column)), csv->date_format).style;
    return style == DAY_FIRST || style == MONTH_FIRST ? (int)style : 0;
}

static taut_status seek(const CsvSource *csv, Witness *witness, size_t column, int *shown,
                        taut_error *error) {
    Arena arena = {0};
    RowReader reader = row_reader(&csv->head, &csv->grid, &arena);
    taut_status status = TAUT_OK;
    for (Block block = {.rows = 1}; block.rows > 0 && !*shown;) {
        status = row_reader_next(&reader, &block, error);
        for (size_t row = 0; row < block.rows && !*shown; row++)
            *shown = witness(csv, &block, row, column);
    }
    arena_free(&arena);
    /* A malformed row ends the search, and is left for the pass to report. */
    return status == TAUT_BAD_DATA ? TAUT_OK : status;
}

taut_status csv_seek_mark(const CsvSource *csv, char *mark, taut_error *error) {
    Findings *findings = csv->findings;
    taut_status status = TAUT_OK;
    monitor_enter(&findings->monitor);
    if (!findings->mark_sought && !csv->marks_conflict) {
        int shown = 0;
        status = seek(csv, witness_mark, 0, &shown, error);
        findings->fresh = true;
        findings->mark = (char)shown;
        findings->mark_sought = status == TAUT_OK;
    }
    *mark = findings->mark;
    monitor_leave(&findings->monitor);
    return status;
}

taut_status csv_seek_order(const CsvSource *csv, size_t column, DateStyle *order,
                           taut_error *error) {
    Findings *findings = csv->findings;
    taut_status status = TAUT_OK;
    monitor_enter(&findings->monitor);
    if (!findings->columns[column].order_sought) {
        int shown = 0;
        status = seek(csv, witness_order, column, &shown, error);
        findings->fresh = true;
        findings->columns[column].order = shown ? (DateStyle)shown : EITHER_FIRST;
        findings->columns[column].order_sought = status == TAUT_OK;
    }
    *order = findings->columns[column].order;
    monitor_leave(&findings->monitor);
    return status;
}
