/* Decides each column's type and notation from its first values. */
#include "base/buffer.h"
#include "csv/sample.h"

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
static void decide_file_mark(CsvSource *csv, const Sample *samples) {
    bool points = false;
    bool commas = false;
    bool unclear_points = false;
    bool unclear_commas = false;
    for (size_t i = 0; i < csv->grid.columns; i++) {
        const Sample *sample = &samples[i];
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

taut_status csv_find_types(CsvSource *csv, Arena *scratch, taut_error *error) {
    const Grid *grid = &csv->grid;
    Sample *samples = NEW(scratch, Sample, grid->columns);
    csv->notations = NEW(&csv->source.arena, Notation, grid->columns);
    if (!samples || !csv->notations)
        return FAIL_MEMORY(error);
    TRY(csv_take_samples(csv, samples, scratch, error));
    if (!csv->mark)
        decide_file_mark(csv, samples);
    for (size_t i = 0; i < grid->columns; i++)
        decide_column(csv, i, &samples[i]);
    return arena_check(&csv->source.arena, error);
}
