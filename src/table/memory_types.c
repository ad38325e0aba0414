/* The types of columns in memory. Their storage mostly says it all. But libraries leave dates and
 * numbers as text if they are written at all unusually, and some numbers stand for dates. Those are
 * recognised as in a file, so that none is quietly fitted as something else. */
#include "table/label.h"
#include "table/memory_source.h"
#include "table/sample.h"

static bool has_a_number(const StoredColumn *column) {
    for (const Vector *vector = column->vectors; vector < column->vectors + column->count; vector++)
        for (size_t row = 0; row < vector->length; row++)
            if (!isnan(vector_number(vector, row)))
                return true;
    return false;
}

/* Faults in a cell are left for the pass that reads it, if any does. */
static Text cell_text(const Vector *vector, size_t row) {
    Text text = text_of("");
    if (!vector->dictionary) {
        vector_texts(vector, (Span){row, 1}, &text);
        return text;
    }
    double index = vector_number(vector, row);
    if (index >= (double)vector->dictionary->length)
        return text_of("?");
    if (index >= 0)
        vector_texts(vector->dictionary, (Span){(size_t)index, 1}, &text);
    return text;
}

/* Judged by rows from all over the column. */
static bool is_mostly_empty(const StoredColumn *column, size_t rows, bool words_are_missing) {
    enum { PLACES = 127 };
    size_t count = size_min(rows, PLACES);
    size_t empty = 0;
    const Vector *vector = column->vectors;
    for (size_t i = 0; i < count && 2 * (i - empty) < count; i++) {
        size_t row = count < PLACES ? i : (size_t)((uint64_t)rows * i / PLACES);
        while (row >= vector->first_row + vector->length)
            vector++;
        row -= vector->first_row;
        if (vector_holds_text(vector)) {
            Text text = trim_blanks(cell_text(vector, row));
            empty += text.length == 0 || (words_are_missing && is_missing_word(text));
        } else {
            empty += isnan(vector_number(vector, row)) != 0;
        }
    }
    return 2 * empty > count;
}

/* Text that is nothing but bare numbers was kept as text on purpose, as postcodes are. Dates that
 * need the whole column to be read, such as 01/02/25, are left for the frame's own library. */
static bool stays_text(const Sample *sample, const ColumnInfo *info) {
    if (info->type == COLUMN_EMPTY)
        return sample->missing_words > 0;
    if (info->type == COLUMN_DATE)
        return sample->dates && (info->convention.order || info->convention.first_year ||
                                 sample_count_style(sample, EITHER_FIRST));
    return sample->numbers == sample->values && sample->missing_words == 0 &&
           !(sample->shown & (SHOWS_THOUSANDS | SHOWS_CURRENCY | SHOWS_PERCENT));
}

static taut_status type_text(const StoredColumn *column, ColumnInfo *info, Arena *scratch,
                             taut_error *error) {
    static const MissingTokens none = {0};
    enum { HASH_SLOTS = 2048 };
    SampleRules rules = {.missing = &none, .arena = scratch, .hash_slots = HASH_SLOTS};
    /* The set is made at once, because numbers and dates may yet count as text. */
    Sample sample = {.hashes = NEW(scratch, uint32_t, HASH_SLOTS)};
    for (const Vector *vector = column->vectors; vector < column->vectors + column->count; vector++)
        for (size_t row = 0; row < vector->length && sample.values < SAMPLE_VALUES; row++) {
            Text text = trim_blanks(cell_text(vector, row));
            if (is_missing_word(text))
                sample.missing_words++;
            else if (text.length > 0)
                sample_add(&sample, text, &rules);
        }
    sample_decide(&sample, info);
    info->convention.mark = own_mark(&sample);
    if (stays_text(&sample, info) || (column->vectors->dictionary && info->type != COLUMN_EMPTY)) {
        info->type = COLUMN_TEXT;
        info->identifies_rows =
            sample_identifies_rows((size_t)sample.values, (size_t)sample.distinct);
        info->counts_rows = info->holds_codes = info->holds_years = false;
    }
    return arena_check(scratch, error);
}

static void type_numbers(const StoredColumn *column, ColumnInfo *info) {
    enum { STEP = 16, ENOUGH = 256 };
    NumberTally tally = {0};
    size_t seen = 0;
    for (const Vector *vector = column->vectors; vector < column->vectors + column->count; vector++)
        for (size_t row = 0; row < vector->length && seen < ENOUGH && !tally_is_settled(&tally);
             row += STEP) {
            double values[STEP];
            size_t count = size_min(vector->length - row, STEP);
            vector_numbers(vector, (Span){row, count}, values, NULL);
            for (size_t i = 0; i < count; i++)
                if (isfinite(values[i]))
                    tally_add(&tally, values[i]);
            seen += tally.count ? count : 0;
        }
    info->type = COLUMN_NUMBER;
    column_find_role(info, &tally);
}

taut_status memory_source_find_types(MemorySource *source, taut_error *error) {
    for (size_t i = 0; i < source->head.schema.count; i++) {
        const StoredColumn *column = &source->columns[i];
        const Vector *vector = column->vectors;
        ColumnInfo *info = &source->head.schema.columns[i];
        if (vector->storage == STORED_UNKNOWN ||
            (source->is_matrix && !vector_holds_text(vector))) {
            info->type = vector->dates ? COLUMN_DATE : COLUMN_NUMBER;
            continue;
        }
        if (vector_holds_text(vector)) {
            Arena scratch = {0};
            taut_status status = type_text(column, info, &scratch, error);
            arena_free(&scratch);
            TRY(status);
        } else if (!has_a_number(column)) {
            info->type = COLUMN_EMPTY;
        } else if (vector->dates) {
            info->type = COLUMN_DATE;
        } else {
            type_numbers(column, info);
        }
        info->mostly_empty = is_mostly_empty(column, source->rows, info->type != COLUMN_TEXT);
    }
    return TAUT_OK;
}
