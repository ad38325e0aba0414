#include "csv/sample.h"

#include "base/hash.h"
#include "csv/prescan.h"
#include "csv/shape.h"
#include "kernels/kernels.h"

typedef struct {
    const CsvSource *csv;
    Arena *scratch;
    Sample *samples;
    size_t hash_slots;
    RowReader reader;
} Sampler;

static void count_word(const Sampler *sampler, Sample *sample, Text word) {
    if (!sample->hashes && !(sample->hashes = NEW(sampler->scratch, uint32_t, sampler->hash_slots)))
        return;
    uint64_t hash = hash_text(0, word);
    uint32_t print = (uint32_t)(hash >> 32) | 1;
    size_t mask = sampler->hash_slots - 1;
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

static void count_cell(const Sampler *sampler, Sample *sample, Text field) {
    const CsvSource *csv = sampler->csv;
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
        count_word(sampler, sample, text);
}

static bool is_decided(const Sample *sample) {
    bool numbers = 2 * sample->numbers > SAMPLE_VALUES && sample->dates == 0;
    return numbers || sample->values == SAMPLE_VALUES;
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

static void count_block(const Sampler *sampler, const RowBlock *block) {
    for (size_t row = 0; row < block->rows; row += TILE_FIELDS) {
        for (size_t column = 0; column < sampler->csv->grid.columns; column++) {
            Sample *sample = &sampler->samples[column];
            Fields fields = block_tile(block, column, row);
            if (is_decided(sample) || count_bare_numbers(sampler->csv, sample, &fields))
                continue;
            for (size_t i = 0; i < fields.count && !is_decided(sample); i++)
                count_cell(sampler, sample, fields_at(&fields, i));
        }
    }
}

/* A column without a name cannot be used, so the first rows must do for it. */
static bool needs_more(const Sampler *sampler, size_t column) {
    return !is_decided(&sampler->samples[column]) &&
           *sampler->csv->source.schema.columns[column].name;
}

static bool any_needs_more(const Sampler *sampler) {
    size_t column = 0;
    while (column < sampler->csv->grid.columns && !needs_more(sampler, column))
        column++;
    return column < sampler->csv->grid.columns;
}

/* Rows that start from `from` and before `stop`. */
typedef struct {
    uint64_t from, stop;
} RowSpan;

/* Keeps the span of the rows that may hold a value which is needed. */
static void find_needed_rows(const void *context, const RowReader *reader, const RowBlock *block,
                             Buffer *kept) {
    const Sampler *sampler = context;
    size_t first = block->rows;
    size_t last = 0;
    for (size_t column = 0; column < sampler->csv->grid.columns; column++) {
        for (size_t row = needs_more(sampler, column) ? 0 : block->rows; row < block->rows; row++) {
            Text field = block_field(block, row, column);
            if (field.length == 0 || is_missing(&sampler->csv->missing, field_content(field)))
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
    Sampler *sampler = context;
    const RowSpan *spans = (const RowSpan *)kept->bytes;
    for (size_t i = 0; i < kept->length / sizeof *spans; i++) {
        sampler->reader.next.offset = spans[i].from;
        sampler->reader.stop = spans[i].stop;
        for (RowBlock block = {.rows = 1}; block.rows > 0; count_block(sampler, &block))
            TRY(row_reader_next(&sampler->reader, &block, error));
    }
    *enough = !any_needs_more(sampler);
    return TAUT_OK;
}

/* A column with few values may need the whole file. */
static taut_status count_cells(Sampler *sampler, taut_error *error) {
    enum { FIRST_ROWS = 2 * SAMPLE_VALUES };
    const CsvSource *csv = sampler->csv;
    RowReader *reader = &sampler->reader;
    for (bool more = true; more;) {
        RowBlock block;
        TRY(row_reader_next(reader, &block, error));
        count_block(sampler, &block);
        more = block.rows > 0 && reader->next.row < FIRST_ROWS && any_needs_more(sampler);
    }
    RowReader rest = row_reader(&csv->source, &csv->grid, sampler->scratch);
    rest.next = reader->next;
    if (any_needs_more(sampler))
        TRY(prescan_rows(&(Prescan){sampler, find_needed_rows, count_needed_rows, csv->threads},
                         &rest, error));
    return arena_check(sampler->scratch, error);
}

taut_status csv_take_samples(const CsvSource *csv, Sample *samples, Arena *scratch,
                             taut_error *error) {
    const Grid *grid = &csv->grid;
    Sampler sampler = {csv, scratch, samples, 2, row_reader(&csv->source, grid, scratch)};
    uint64_t most_rows = (grid->end - grid->start.offset) / grid->columns + 1;
    while (sampler.hash_slots < 2 * (most_rows < SAMPLE_VALUES ? most_rows : SAMPLE_VALUES))
        sampler.hash_slots *= 2;
    return count_cells(&sampler, error);
}
