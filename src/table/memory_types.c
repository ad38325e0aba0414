/* The types of columns in memory. Their storage mostly says it all. But libraries leave two kinds
 * of column as text when they read a file: dates, and numbers with a stray word among them. Both
 * are recognised here, so that neither is quietly fitted as a factor. */
#include "table/date.h"
#include "table/label.h"
#include "table/memory_source.h"

typedef struct {
    size_t values, dates, numbers;
    LevelCache distinct;
} Sample;

static bool has_a_number(const StoredColumn *column) {
    for (const Vector *vector = column->vectors; vector < column->vectors + column->count; vector++)
        for (size_t row = 0; row < vector->length; row++) {
            double value = 0;
            vector_numbers(vector, (Span){row, 1}, &value, NULL);
            if (!isnan(value))
                return true;
        }
    return false;
}

/* Faults in a cell are left for the pass that reads it, if any does. */
static Text cell_text(const Vector *vector, size_t row) {
    Text text = text_of("");
    double index = 0;
    if (!vector->dictionary) {
        vector_texts(vector, (Span){row, 1}, &text);
        return text;
    }
    vector_numbers(vector, (Span){row, 1}, &index, NULL);
    if (index >= (double)vector->dictionary->length)
        return text_of("?");
    if (index >= 0)
        vector_texts(vector->dictionary, (Span){(size_t)index, 1}, &text);
    return text;
}

static taut_status sample_add(Sample *sample, Text text, taut_error *error) {
    Text label = text;
    if (label_normalise(sample->distinct.arena, text, &label, error) == TAUT_NO_MEMORY)
        return TAUT_NO_MEMORY;
    if (label.length == 0)
        return TAUT_OK;
    Dd value;
    sample->values++;
    if (decimal_read(label, &value))
        sample->numbers++;
    else if (date_read_iso(label, &value))
        sample->dates++;
    LevelKey key = level_key(label);
    int32_t code = 0;
    return level_cache_find(&sample->distinct, key, &code)
               ? TAUT_OK
               : level_cache_add(&sample->distinct, key, 0, error);
}

static ColumnType type_of_sample(const Sample *sample, bool categorical) {
    if (sample->values == 0)
        return COLUMN_EMPTY;
    if (categorical)
        return COLUMN_TEXT;
    if (2 * sample->dates > sample->values)
        return COLUMN_DATE;
    /* Text that is nothing but numbers was kept as text on purpose, as postcodes are. */
    if (2 * sample->numbers > sample->values && sample->numbers < sample->values)
        return COLUMN_NUMBER;
    return COLUMN_TEXT;
}

static taut_status survey_text(const StoredColumn *column, ColumnInfo *info, Arena *scratch,
                               taut_error *error) {
    Sample sample = {.distinct = {.arena = scratch}};
    for (const Vector *vector = column->vectors; vector < column->vectors + column->count; vector++)
        for (size_t row = 0; row < vector->length && sample.values < SAMPLE_VALUES; row++)
            TRY(sample_add(&sample, cell_text(vector, row), error));
    info->type = type_of_sample(&sample, column->vectors->dictionary != NULL);
    info->identifies_rows =
        info->type == COLUMN_TEXT && sample_identifies_rows(sample.values, sample.distinct.count);
    return TAUT_OK;
}

taut_status memory_source_find_types(MemorySource *source, taut_error *error) {
    for (size_t i = 0; i < source->head.schema.count; i++) {
        const StoredColumn *column = &source->columns[i];
        const Vector *vector = column->vectors;
        ColumnInfo *info = &source->head.schema.columns[i];
        if (vector_holds_text(vector)) {
            Arena scratch = {0};
            taut_status status = survey_text(column, info, &scratch, error);
            arena_free(&scratch);
            TRY(status);
        } else if (vector->storage != STORED_UNKNOWN && !has_a_number(column)) {
            info->type = COLUMN_EMPTY;
        } else {
            info->type = vector->dates ? COLUMN_DATE : COLUMN_NUMBER;
        }
    }
    return TAUT_OK;
}
