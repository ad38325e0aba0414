#include "csv/sample.h"

#include "csv/prescan.h"
#include "csv/shape.h"
#include "kernels/kernels.h"

typedef struct {
    const CsvSource *csv;
    SampleRules rules;
    Sample *samples;
    RowReader reader;
} Sampler;

/* Yields whether the cell has a value. */
static bool count_presence(const CsvSource *csv, Sample *sample, Text text) {
    bool empty = text.length == 0 || missing_tokens_have_word(&csv->missing, text);
    bool missing_word = !empty && is_missing_word(text);
    sample->cells++;
    sample->empty += empty;
    sample->missing_words += missing_word;
    return !empty && !missing_word;
}

static void count_cell(const Sampler *sampler, Sample *sample, Text field) {
    Cell cell = cell_of(field);
    Text text = trim_blanks(cell.text);
    if (!count_presence(sampler->csv, sample, text))
        return;
    sample->unquoted += !cell.quoted;
    sample_add(sample, text, &sampler->rules);
}

static bool is_decided(const Sample *sample) {
    bool numbers = 2 * sample->numbers > SAMPLE_VALUES && !sample->dates;
    return numbers || sample->values >= SAMPLE_VALUES;
}

/* After its first few, a column's bare numbers show nothing new, and the kernel can count them. */
static bool count_bare_numbers(const CsvSource *csv, Sample *sample, const Fields *fields) {
    if (sample->values == 0 || sample->numbers < sample->values || csv->date_format ||
        csv->missing.word_count)
        return false;
    NumberShape shape = BARE_NUMBERS;
    shape.words = SHORT_NUMBER_WORDS + (fields_at(fields, 0).length > 12);
    shape.mark = own_mark(sample);
    double values[TILE_FIELDS + 8];
    if (kernels()->scanning->convert(fields, &shape, values, NULL))
        return false;
    for (size_t i = 0; i < fields->count && !tally_is_settled(&sample->tally); i++)
        if (!isnan(values[i]))
            tally_add(&sample->tally, values[i]);
    int numbers = 0;
    int zeros = 0;
    for (size_t i = 0; i < fields->count; i++) {
        numbers += !isnan(values[i]);
        zeros += values[i] == 0;
    }
    sample->cells += (int)fields->count;
    sample->empty += (int)fields->count - numbers;
    sample->values += numbers;
    sample->numbers += numbers;
    sample->unquoted += numbers;
    sample->amounts += numbers - zeros;
    sample->evidence[shape.mark == ',' ? NEEDS_COMMA : NEEDS_POINT] += shape.mark ? numbers : 0;
    return true;
}

static void count_fields(const Sampler *sampler, Sample *sample, Fields fields) {
    if (is_decided(sample) || count_bare_numbers(sampler->csv, sample, &fields))
        return;
    for (size_t i = 0; i < fields.count && !is_decided(sample); i++)
        count_cell(sampler, sample, fields_at(&fields, i));
}

static void count_block(const Sampler *sampler, const RowBlock *block) {
    enum { FIRST_FEW = 8 };
    for (size_t row = 0; row < block->rows; row += TILE_FIELDS) {
        size_t rows = size_min(block->rows - row, TILE_FIELDS);
        for (size_t column = 0; column < sampler->csv->grid.columns; column++) {
            Sample *sample = &sampler->samples[column];
            size_t few = sample->values == 0 ? size_min(rows, FIRST_FEW) : 0;
            if (few > 0)
                count_fields(sampler, sample, block_column(block, column, row, few));
            if (few < rows)
                count_fields(sampler, sample, block_column(block, column, row + few, rows - few));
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
    RowReader rest = row_reader(&csv->source, &csv->grid, sampler->rules.arena);
    rest.next = reader->next;
    if (any_needs_more(sampler))
        TRY(prescan_rows(&(Prescan){sampler, find_needed_rows, count_needed_rows, csv->team}, &rest,
                         error));
    return arena_check(sampler->rules.arena, error);
}

static void count_probed_rows(const Sampler *sampler, const RowBlock *block) {
    for (size_t column = 0; column < sampler->csv->grid.columns; column++) {
        Sample *sample = &sampler->samples[column];
        bool dated = sample->numbers == 0 && sample_type(sample) == COLUMN_DATE;
        for (size_t row = 0; row < block->rows; row++) {
            Text text = block_field(block, row, column);
            if (!dated && sampler->csv->missing.word_count == 0 && text.length > 0 &&
                is_digit(text.bytes[text.length - 1])) {
                sample->cells++;
                continue;
            }
            text = field_content(text);
            if (count_presence(sampler->csv, sample, text) && dated &&
                date_examine(text, sampler->csv->date_format).style != NOT_A_DATE)
                sample_add(sample, text, &sampler->rules);
        }
    }
}

/* The first rows of a long table show neither how empty a column is nor all that its dates span, so
 * a few are taken from each of many places. Their faults are left for a pass to report. */
static void probe(Sampler *sampler) {
    enum { PLACES = 24, ROWS = 5, AMPLE_BYTES = 1 << 10 };
    const Grid *grid = &sampler->csv->grid;
    RowReader *reader = &sampler->reader;
    for (Sample *sample = sampler->samples; sample < sampler->samples + grid->columns; sample++)
        sample->cells = sample->empty = sample->missing_words = 0;
    uint64_t size = grid->end - grid->start.offset;
    uint64_t length = size_min(ROWS * grid->row_bytes, size_max(grid->row_bytes, AMPLE_BYTES));
    length = length < size ? length : size;
    for (uint64_t place = 0; place < PLACES; place++) {
        uint64_t from = grid->start.offset + (size - length) * place / (PLACES - 1);
        reader->stop = from + length;
        RowBlock block;
        taut_error unreported;
        if (row_reader_guess(reader, from, &unreported) == TAUT_OK &&
            row_reader_next(reader, &block, &unreported) == TAUT_OK)
            count_probed_rows(sampler, &block);
    }
}

taut_status csv_take_samples(const CsvSource *csv, Sample *samples, Arena *scratch,
                             taut_error *error) {
    const Grid *grid = &csv->grid;
    Sampler sampler = {csv,
                       {&csv->missing, csv->date_format, scratch, 2},
                       samples,
                       row_reader(&csv->source, grid, scratch)};
    uint64_t most_rows = (grid->end - grid->start.offset) / grid->columns + 1;
    while (sampler.rules.hash_slots < 2 * (most_rows < SAMPLE_VALUES ? most_rows : SAMPLE_VALUES))
        sampler.rules.hash_slots *= 2;
    TRY(count_cells(&sampler, error));
    if (2 * sampler.reader.next.row > SAMPLE_VALUES || sampler.reader.next.offset < grid->end)
        probe(&sampler);
    return arena_check(scratch, error);
}
