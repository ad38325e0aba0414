/* Fills one requested column of a batch from fields, a tile at a time. */
#pragma once

#include "csv/value.h"
#include "table/many_levels.h"

typedef struct {
    ValueReader reader;
    NumberShape shape; /* widens as the column's numbers turn out to need it */
    bool iso_dates;    /* some date has looked like one for the kernel */
    LevelCache cache;  /* from a field as written to its level's code, its day, or a place in: */
    Text *labels;
    size_t label_capacity;
    LevelReader many; /* in place of the cache, for an unlimited dictionary */

    double *high, *low;
    int32_t *codes;
    Text *texts;
} Converter;

/* Readies a converter whose `reader` has all but its notation, for batches of up to `rows`.
 * A failure to allocate stays with the arena. */
Column converter_start(Converter *converter, size_t rows, bool precise, Arena *arena);

/* Converts up to TILE_FIELDS fields into the batch's rows from `row`. On failure, `failed` is the
 * index of the first field at fault. */
taut_status converter_run(Converter *converter, const Fields *fields, size_t row, size_t *failed);

/* ---- Shared by convert.c and convert_dates.c ------------------------------------------------ */

taut_status converter_run_dates(Converter *converter, const Fields *fields, size_t row,
                                size_t *failed);
taut_status converter_remember(Converter *converter, Text field, int32_t code);

static inline void converter_store(const Converter *converter, size_t row, Dd value) {
    converter->high[row] = value.high;
    if (converter->low)
        converter->low[row] = value.low;
}
