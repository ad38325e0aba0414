/* Decides each column's type and notation from its first values. */
#include "base/buffer.h"
#include "csv/sample.h"

/* In a comma-separated file the decimal mark is a point unless only commas are seen: a cell "1,2"
 * beside 1.5 is then a list, not a number. With other delimiters, each column may have its own. */
static void decide_file_mark(CsvSource *csv, const Sample *samples) {
    bool points = false;
    bool commas = false;
    bool unclear_points = false;
    bool unclear_commas = false;
    for (size_t i = 0; i < csv->grid.columns; i++) {
        const Sample *sample = &samples[i];
        if (sample_type(sample) != COLUMN_NUMBER)
            continue;
        points |= own_mark(sample) == '.';
        commas |= own_mark(sample) == ',';
        unclear_points |= sample->evidence[UNCLEAR_POINT] > 0;
        unclear_commas |= sample->evidence[UNCLEAR_COMMA] > 0;
    }
    csv->mark_shown = points || commas;
    if (csv->grid.delimiter == ',')
        points |= !commas && (unclear_points || !unclear_commas);
    csv->marks_conflict = points && commas && csv->grid.delimiter != ',';
    if (!csv->marks_conflict && (points || commas))
        csv->mark = points ? '.' : ',';
}

static Notation notation_of(const CsvSource *csv, const Sample *sample,
                            const Convention *convention) {
    Notation notation = {.mark = csv->marks_conflict ? own_mark(sample) : csv->mark,
                         .order = style_of_order(convention->order),
                         .short_years = sample_short_years(sample),
                         .swapped = sample_has_swapped_dates(sample)};
    notation.year_unclear = notation.order != MONTH_FIRST && sample_has_unclear_years(sample);
    notation.quoted_text = sample->values ? sample->unquoted == 0 : csv->quoted_header;
    notation.symbol =
        sample->percentages > sample->amounts ? (NumberSymbol){"%"} : sample->currency;
    if (strcmp(convention->unit, notation.symbol.text) != 0)
        print_to(notation.unit.text, sizeof notation.unit.text, "%s", convention->unit);
    notation.separator = sample->separator;
    notation.has_amounts = sample->amounts > 0;
    notation.has_days = sample->dates && sample->dates->count > sample->dates->styles[WHOLE_MONTH];
    return notation;
}

static void add_remark(Buffer *remarks, bool applies, const char *remark) {
    if (applies && remark)
        buffer_print(remarks, "%s%s", remarks->length ? ", " : "", remark);
}

static const char *describe(const Sample *sample, Notation notation, const ColumnInfo *column,
                            Arena *arena) {
    static const char *const numberings[] = {[NUMBERED_DAYS] = "serial numbers",
                                             [NUMBERED_DIGITS] = "digits, year first",
                                             [NUMBERED_SECONDS] = "Unix time"};
    const Convention *convention = &column->convention;
    ColumnType type = column->type;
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
        add_remark(&remarks, convention->abbreviated, "K, M and B in full");
        add_remark(&remarks, *notation.unit.text,
                   is_clock_unit(convention->unit) ? "durations in days" : convention->unit);
    } else if (type == COLUMN_DATE) {
        bool numeric = convention->order || sample_count_style(sample, EITHER_FIRST);
        add_remark(&remarks, numeric, date_style_name(notation.order));
        add_remark(&remarks, true, numberings[convention->numbering]);
        for (DateStyle style = ISO_DATE; style < DATE_STYLES; style++)
            add_remark(&remarks, sample_count_style(sample, style) && !date_needs_order(style),
                       date_style_name(style));
        add_remark(&remarks, notation.swapped, "day and month put right");
        if (notation.short_years.first && notation.short_years.first < USUAL_FIRST_YEAR)
            add_remark(&remarks, true,
                       arena_print(arena, "years from %d", notation.short_years.first));
    }
    return remarks.length ? buffer_string(&remarks) : NULL;
}

static void decide_column(CsvSource *csv, size_t index, const Sample *sample,
                          const Convention *common) {
    ColumnInfo *column = &csv->source.schema.columns[index];
    Convention *convention = &column->convention;
    *column = (ColumnInfo){.name = column->name, .convention = *common};
    sample_decide(sample, column);
    Notation notation = csv->notations[index] = notation_of(csv, sample, convention);
    column->notation = describe(sample, notation, column, &csv->source.arena);

    bool marked =
        csv->mark_shown || sample->evidence[UNCLEAR_POINT] || sample->evidence[UNCLEAR_COMMA];
    if (column->type == COLUMN_NUMBER && marked)
        convention->mark = notation.mark;
    if (!convention->numbering)
        convention->date_format = csv->date_format;
    bool words_are_levels = column->type == COLUMN_TEXT && !notation.quoted_text;
    column->mostly_empty =
        2 * (sample->empty + (words_are_levels ? 0 : sample->missing_words)) > sample->cells;
}

/* What all the columns' conventions share. */
static Convention common_convention(CsvSource *csv) {
    size_t count = csv->missing.word_count;
    const char **words = NEW(&csv->source.arena, const char *, count);
    for (size_t i = 0; words && i < count; i++)
        words[i] = arena_text(&csv->source.arena, csv->missing.words[i]);
    return (Convention){.missing = words, .missing_count = count};
}

taut_status csv_find_types(CsvSource *csv, Arena *scratch, taut_error *error) {
    const Grid *grid = &csv->grid;
    Sample *samples = NEW(scratch, Sample, grid->columns);
    csv->notations = NEW(&csv->source.arena, Notation, grid->columns);
    if (!samples || !csv->notations)
        return FAIL_MEMORY(error);
    TRY(csv_take_samples(csv, samples, scratch, error));
    Convention common = common_convention(csv);
    if (!csv->mark)
        decide_file_mark(csv, samples);
    for (size_t i = 0; i < grid->columns; i++)
        decide_column(csv, i, &samples[i], &common);
    return arena_check(&csv->source.arena, error);
}
