/* Decides each column's type and notation from its first values. */
#include "base/buffer.h"
#include "base/hash.h"
#include "csv/shape.h"
#include "csv/sweep.h"
#include "kernels/kernels.h"

typedef struct {
    int values; /* cells that are not missing */
    int evidence[UNCLEAR_COMMA + 1];
    int styles[DATE_STYLES];
    int numbers, dates, seasons;
    unsigned shown;
    int percentages, amounts; /* among the numbers other than 0 */
    NumberSymbol currency, separator;
    uint32_t firsts, lasts; /* a bit for each WrittenDate.first and .last */

    int distinct;
    uint32_t *hashes; /* of the distinct words: an open-addressed set */
    int unquoted;

    uint64_t unit;    /* the hash of the first one */
    int measurements; /* with that unit */
    bool fractions;
} Sample;

typedef struct {
    CsvSource *csv;
    Arena *scratch;
    Sample *samples;
    size_t hash_slots;
    RowReader reader;
} Survey;

static void count_word(const Survey *survey, Sample *sample, Text word) {
    if (!sample->hashes && !(sample->hashes = NEW(survey->scratch, uint32_t, survey->hash_slots)))
        return;
    uint64_t hash = hash_text(0, word);
    uint32_t print = (uint32_t)(hash >> 32) | 1;
    size_t mask = survey->hash_slots - 1;
    size_t slot = hash & mask;
    while (sample->hashes[slot] && sample->hashes[slot] != print)
        slot = (slot + 1) & mask;
    sample->distinct += !sample->hashes[slot];
    sample->hashes[slot] = print;
}

/* With a format such as %Y%m%d, dates look like numbers, and some numbers pass for dates. */
static bool is_recent(Dd seconds) {
    const double year_1900 = -2208988800.0;
    const double year_2100 = 4102444800.0;
    return seconds.high >= year_1900 && seconds.high < year_2100;
}

static bool count_date(const CsvSource *csv, Sample *sample, Text text, bool numeric) {
    WrittenDate date = date_examine(text, csv->date_format);
    if (date.style == NOT_A_DATE || (numeric && !is_recent(date.seconds)))
        return false;
    sample->dates++;
    sample->seasons += date.season;
    sample->styles[date.style]++;
    sample->firsts |= 1U << date.first;
    sample->lasts |= 1U << date.last;
    return true;
}

static void count_measurement(Sample *sample, Text text) {
    Text unit = number_unit(text);
    if (unit.length == 0)
        return;
    uint64_t hash = hash_text(0, unit);
    sample->unit = sample->measurements ? sample->unit : hash;
    sample->measurements += hash == sample->unit;
    sample->fractions |= memchr(text.bytes, '.', text.length - unit.length) != NULL;
}

static void count_symbol(const CsvSource *csv, Sample *sample, Text text) {
    NumberSymbol symbol = {0};
    if (sample->shown & (SHOWS_CURRENCY | SHOWS_PERCENT))
        symbol = number_symbol(text);
    bool percent = symbol_is_percent(symbol);
    if (!percent && !*sample->currency.text)
        sample->currency = symbol;
    if ((sample->shown & SHOWS_THOUSANDS) && !*sample->separator.text)
        sample->separator = number_separator(text);
    bool counts = false;
    for (size_t i = 0; i < text.length && !counts; i++)
        counts = is_digit(text.bytes[i]) && text.bytes[i] != '0';
    Dd value;
    if (counts && csv->missing.value_count && number_read(text, '.', &value))
        counts = !missing_tokens_have_value(&csv->missing, value.high);
    *(percent ? &sample->percentages : &sample->amounts) += counts;
}

static void count_cell(const Survey *survey, Sample *sample, Text field) {
    const CsvSource *csv = survey->csv;
    Cell cell = cell_of(field);
    Text text = trim_blanks(cell.text);
    if (is_missing(&csv->missing, text))
        return;
    MarkEvidence evidence = number_examine(text, &sample->shown);
    bool numeric = evidence != NOT_A_NUMBER;
    sample->values++;
    sample->numbers += numeric;
    sample->evidence[evidence]++;
    sample->unquoted += !cell.quoted;
    if (numeric)
        count_symbol(csv, sample, text);
    bool dated = (!numeric || csv->date_format) && count_date(csv, sample, text, numeric);
    if (!numeric && !dated)
        count_measurement(sample, text);
    /* Text may have numbers among it, but a column of nothing else needs no set. */
    if (sample->hashes || (!numeric && !dated))
        count_word(survey, sample, text);
}

static bool is_decided(const Sample *sample) {
    bool numbers = 2 * sample->numbers > SAMPLE_VALUES && sample->dates == 0;
    return numbers || sample->values == SAMPLE_VALUES;
}

static char own_mark(const Sample *sample) {
    if (sample->evidence[NEEDS_COMMA] > sample->evidence[NEEDS_POINT])
        return ',';
    return sample->evidence[NEEDS_POINT] ? '.' : '\0';
}

/* After its first few, a column's bare numbers show nothing new, and the kernel can count them. */
static bool count_bare_numbers(const CsvSource *csv, Sample *sample, const Fields *fields) {
    if (sample->values == 0 || sample->numbers < sample->values || csv->date_format ||
        csv->missing.word_count)
        return false;
    NumberShape shape = BARE_NUMBERS;
    shape.words = SHORT_NUMBER_WORDS + (fields_at(fields, 0).length > 12);
    shape.mark = own_mark(sample);
    double values[TILE_FIELDS];
    if (kernels()->scanning->convert(fields, &shape, values, NULL))
        return false;
    for (size_t i = 0; i < fields->count && !is_decided(sample); i++) {
        if (isnan(values[i]))
            continue;
        sample->values++;
        sample->numbers++;
        sample->unquoted++;
        sample->amounts += values[i] != 0;
        sample->evidence[shape.mark == ',' ? NEEDS_COMMA : NEEDS_POINT] += shape.mark != 0;
    }
    return true;
}

static void count_block(const Survey *survey, const Block *block) {
    for (size_t row = 0; row < block->rows; row += TILE_FIELDS) {
        for (size_t column = 0; column < survey->csv->grid.columns; column++) {
            Sample *sample = &survey->samples[column];
            Fields fields = block_tile(block, column, row);
            if (is_decided(sample) || count_bare_numbers(survey->csv, sample, &fields))
                continue;
            for (size_t i = 0; i < fields.count && !is_decided(sample); i++)
                count_cell(survey, sample, fields_at(&fields, i));
        }
    }
}

/* A column without a name cannot be used, so the first rows must do for it. */
static bool needs_more(const Survey *survey, size_t column) {
    return !is_decided(&survey->samples[column]) &&
           *survey->csv->source.schema.columns[column].name;
}

static bool any_needs_more(const Survey *survey) {
    size_t column = 0;
    while (column < survey->csv->grid.columns && !needs_more(survey, column))
        column++;
    return column < survey->csv->grid.columns;
}

/* Rows that start from `from` and before `stop`. */
typedef struct {
    uint64_t from, stop;
} RowSpan;

/* Keeps the span of the rows that may hold a value which is needed. */
static void find_needed_rows(const void *context, const RowReader *reader, const Block *block,
                             Buffer *kept) {
    const Survey *survey = context;
    size_t first = block->rows;
    size_t last = 0;
    for (size_t column = 0; column < survey->csv->grid.columns; column++) {
        for (size_t row = needs_more(survey, column) ? 0 : block->rows; row < block->rows; row++) {
            Text field = block_field(block, row, column);
            if (field.length == 0 || is_missing(&survey->csv->missing, field_content(field)))
                continue;
            first = size_min(first, row);
            last = size_max(last, row);
        }
    }
    if (first < block->rows) {
        RowSpan span = {row_offset(reader, block, first), row_offset(reader, block, last) + 1};
        buffer_append(kept, &span, sizeof span);
    }
}

static taut_status count_needed_rows(void *context, const Buffer *kept, bool *enough,
                                     taut_error *error) {
    Survey *survey = context;
    const RowSpan *spans = (const RowSpan *)kept->bytes;
    for (size_t i = 0; i < kept->length / sizeof *spans; i++) {
        survey->reader.next.offset = spans[i].from;
        survey->reader.stop = spans[i].stop;
        for (Block block = {.rows = 1}; block.rows > 0; count_block(survey, &block))
            TRY(row_reader_next(&survey->reader, &block, error));
    }
    *enough = !any_needs_more(survey);
    return TAUT_OK;
}

/* A column with few values may need the whole file. */
static taut_status count_cells(Survey *survey, taut_error *error) {
    enum { FIRST_ROWS = 2 * SAMPLE_VALUES };
    const CsvSource *csv = survey->csv;
    RowReader *reader = &survey->reader;
    for (bool more = true; more;) {
        Block block;
        TRY(row_reader_next(reader, &block, error));
        count_block(survey, &block);
        more = block.rows > 0 && reader->next.row < FIRST_ROWS && any_needs_more(survey);
    }
    RowReader rest = row_reader(&csv->source, &csv->grid, survey->scratch);
    rest.next = reader->next;
    if (any_needs_more(survey))
        TRY(sweep_rows(&(Sweep){survey, find_needed_rows, count_needed_rows, csv->threads}, &rest,
                       error));
    return arena_check(survey->scratch, error);
}

/* "36 months" and "60 months" may well be levels. Many or fractional amounts are numbers that were
 * typed with their unit, and must draw an error instead of becoming a factor. */
static bool has_measurements(const Sample *sample) {
    enum { MOST_LEVELS = 12 };
    return sample->fractions || sample->distinct > MOST_LEVELS;
}

/* Days vary more than years. */
static bool has_unclear_years(const Sample *sample) {
    return !(sample->firsts & 1) &&
           __builtin_popcount(sample->firsts) < __builtin_popcount(sample->lasts);
}

/* 2010-11 and 2011-12 are seasons, and MAR-10 and MAR-11 are codes. */
static bool has_false_months(const Sample *sample) {
    return sample->seasons == sample->dates ||
           (sample->styles[WHOLE_MONTH] == sample->dates && has_unclear_years(sample) &&
            __builtin_popcount(sample->firsts) == 1);
}

static ColumnType type_of(const Sample *sample) {
    bool numbers = 2 * (sample->numbers + (has_measurements(sample) ? sample->measurements : 0)) >
                   sample->values;
    if (sample->values == 0)
        return COLUMN_EMPTY;
    int dates = has_false_months(sample) ? 0 : sample->dates;
    if (numbers ? dates == sample->values : 2 * dates > sample->values)
        return COLUMN_DATE;
    return numbers ? COLUMN_NUMBER : COLUMN_TEXT;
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
        const Sample *sample = &survey->samples[i];
        if (type_of(sample) != COLUMN_NUMBER)
            continue;
        points |= own_mark(sample) == '.';
        commas |= own_mark(sample) == ',';
        unclear_points |= sample->evidence[UNCLEAR_POINT] > 0;
        unclear_commas |= sample->evidence[UNCLEAR_COMMA] > 0;
    }
    if (csv->grid.delimiter == ',')
        points |= !commas && (unclear_points || !unclear_commas);
    csv->marks_conflict = points && commas && csv->grid.delimiter != ',';
    if (!csv->marks_conflict && (points || commas))
        csv->mark = points ? '.' : ',';
}

static Notation notation_of(const CsvSource *csv, const Sample *sample) {
    Notation notation = {.mark = csv->marks_conflict ? own_mark(sample) : csv->mark,
                         .order = EITHER_FIRST};
    if (sample->styles[DAY_FIRST] || sample->styles[MONTH_FIRST])
        notation.order =
            sample->styles[MONTH_FIRST] > sample->styles[DAY_FIRST] ? MONTH_FIRST : DAY_FIRST;
    notation.year_unclear = notation.order != MONTH_FIRST && has_unclear_years(sample);
    notation.quoted_text = sample->values ? sample->unquoted == 0 : csv->quoted_header;
    notation.symbol =
        sample->percentages > sample->amounts ? (NumberSymbol){"%"} : sample->currency;
    notation.separator = sample->separator;
    notation.has_amounts = sample->amounts > 0;
    notation.has_days = sample->dates > sample->styles[WHOLE_MONTH];
    return notation;
}

static void add_remark(Buffer *remarks, bool applies, const char *remark) {
    if (applies && remark)
        buffer_print(remarks, "%s%s", remarks->length ? ", " : "", remark);
}

static const char *describe(const Sample *sample, Notation notation, ColumnType type,
                            Arena *arena) {
    Buffer remarks = {.arena = arena};
    if (type == COLUMN_NUMBER) {
        bool commas = sample->evidence[NEEDS_COMMA] || sample->evidence[UNCLEAR_COMMA];
        bool points = sample->evidence[UNCLEAR_POINT];
        add_remark(&remarks, notation.mark == ',' && commas, "decimal comma");
        add_remark(&remarks,
                   (sample->shown & SHOWS_THOUSANDS) || (notation.mark == ',' && points) ||
                       (notation.mark == '.' && sample->evidence[UNCLEAR_COMMA]),
                   "thousands separators");
        add_remark(&remarks, sample->shown & SHOWS_CURRENCY, "currency");
        add_remark(&remarks, sample->shown & SHOWS_PERCENT, "percentages as shown");
        add_remark(&remarks, sample->shown & SHOWS_ACCOUNTING, "accounting negatives");
    } else if (type == COLUMN_DATE) {
        bool numeric = sample->styles[DAY_FIRST] || sample->styles[MONTH_FIRST] ||
                       sample->styles[EITHER_FIRST];
        add_remark(&remarks, numeric, date_style_name(notation.order));
        add_remark(&remarks, sample->styles[YEAR_FIRST], date_style_name(YEAR_FIRST));
        add_remark(&remarks, sample->styles[MONTH_NAMED], date_style_name(MONTH_NAMED));
        add_remark(&remarks, sample->styles[WHOLE_MONTH], date_style_name(WHOLE_MONTH));
        add_remark(&remarks, sample->styles[AS_FORMATTED], date_style_name(AS_FORMATTED));
    }
    return remarks.length ? buffer_string(&remarks) : NULL;
}

static void decide_column(CsvSource *csv, size_t index, const Sample *sample) {
    Notation notation = csv->notations[index] = notation_of(csv, sample);
    ColumnInfo *column = &csv->source.schema.columns[index];
    column->type = type_of(sample);
    column->notation = describe(sample, notation, column->type, &csv->source.arena);
    column->identifies_rows =
        column->type == COLUMN_TEXT &&
        sample_identifies_rows((size_t)sample->values, (size_t)sample->distinct);
}

taut_status csv_survey(CsvSource *csv, Arena *scratch, taut_error *error) {
    const Grid *grid = &csv->grid;
    Survey survey = {csv, scratch, NEW(scratch, Sample, grid->columns), 2,
                     row_reader(&csv->source, grid, scratch)};
    csv->notations = NEW(&csv->source.arena, Notation, grid->columns);
    if (!survey.samples || !csv->notations)
        return FAIL_MEMORY(error);
    uint64_t most_rows = (grid->end - grid->start.offset) / grid->columns + 1;
    while (survey.hash_slots < 2 * (most_rows < SAMPLE_VALUES ? most_rows : SAMPLE_VALUES))
        survey.hash_slots *= 2;

    TRY(count_cells(&survey, error));
    if (!csv->mark)
        decide_file_mark(&survey);
    for (size_t i = 0; i < grid->columns; i++)
        decide_column(csv, i, &survey.samples[i]);
    return arena_check(&csv->source.arena, error);
}
