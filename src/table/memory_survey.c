/* The types of columns in memory. Their storage mostly says it all. But libraries leave two kinds
 * of column as text when they read a file: dates, and numbers with a stray word among them. Both
 * are recognised here, so that neither is quietly fitted as a factor. */
#include "table/date.h"
#include "table/label.h"
#include "table/memory_source.h"

enum { SAMPLE_VALUES = 1000, LEAST_IDENTIFIERS = 20 };

typedef struct {
    size_t values, dates, numbers;
    LevelCache distinct;
} Sample;

static bool has_a_number(const MemorySource *source, size_t column) {
    for (const Chunk *chunk = source->chunks; chunk < source->chunks + source->chunk_count; chunk++)
        for (size_t row = 0; row < chunk->rows; row++) {
            double value = 0;
            vector_numbers(&chunk->vectors[column], (Span){row, 1}, &value, NULL);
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

static taut_status survey_text(const MemorySource *source, size_t column, Arena *scratch,
                               taut_error *error) {
    Sample sample = {.distinct = {.arena = scratch}};
    for (const Chunk *chunk = source->chunks; chunk < source->chunks + source->chunk_count; chunk++)
        for (size_t row = 0; row < chunk->rows && sample.values < SAMPLE_VALUES; row++)
            TRY(sample_add(&sample, cell_text(&chunk->vectors[column], row), error));
    ColumnInfo *info = &source->head.schema.columns[column];
    info->type = type_of_sample(&sample, source->chunks->vectors[column].dictionary != NULL);
    info->identifies_rows = info->type == COLUMN_TEXT && sample.values >= LEAST_IDENTIFIERS &&
                            2 * sample.distinct.count > sample.values;
    return TAUT_OK;
}

taut_status memory_source_survey(MemorySource *source, taut_error *error) {
    for (size_t column = 0; column < source->head.schema.count; column++) {
        const Vector *vector = &source->chunks->vectors[column];
        ColumnInfo *info = &source->head.schema.columns[column];
        if (vector_holds_text(vector)) {
            Arena scratch = {0};
            taut_status status = survey_text(source, column, &scratch, error);
            arena_free(&scratch);
            TRY(status);
        } else if (vector->storage != STORED_UNKNOWN && !has_a_number(source, column)) {
            info->type = COLUMN_EMPTY;
        } else {
            info->type = vector->dates ? COLUMN_DATE : COLUMN_NUMBER;
        }
    }
    return TAUT_OK;
}
