/* A run of one column's cells in someone else's memory, laid out as C, NumPy or Arrow has them. */
#pragma once

#include "base/dd.h"
#include "base/text.h"

/* These carry on from taut_element. */
enum {
    STORED_OFFSETS32 = TAUT_STRING + 1, /* text: where each cell starts in buffers[0] */
    STORED_OFFSETS64,
    STORED_VIEWS, /* text: Arrow's 16 bytes that hold a short cell, or point into `buffers` */
    STORED_BITS,
    STORED_FLOAT16,
    STORED_INT128,
    STORED_INT256,
    STORED_NOTHING, /* every cell is missing */
    STORED_UNKNOWN,
};

typedef struct Vector {
    int storage; /* a taut_element, or one of the above */
    const char *data;
    ptrdiff_t stride;
    size_t first_row, length;
    const char *const *buffers;

    const uint8_t *missing;  /* optional: a byte for each cell */
    const uint8_t *validity; /* optional: a bit for each cell, set if it has a value */
    size_t first_bit;        /* of the first cell, in `validity` and in STORED_BITS */

    /* If set, the cells are integers that stand for this text, and negative ones are missing. */
    const struct Vector *dictionary;

    /* If not 0, the cells count in this fraction of a unit: of a day if they are `dates`. */
    double ticks_per_unit;
    bool dates;
    double utc_offset; /* of the dates' own clock, in seconds; NaN for a named zone */
} Vector;

/* The bytes of one cell in `data`; 0 if that is not a whole number. */
size_t storage_size(int storage);

static inline bool vector_holds_text(const Vector *vector) {
    return vector->dictionary ||
           (vector->storage >= TAUT_STRING && vector->storage <= STORED_VIEWS);
}

/* Whether the cells are aligned doubles that mean what they say. */
static inline bool vector_is_plain(const Vector *vector) {
    return vector->storage == TAUT_FLOAT64 && !vector->missing && !vector->validity &&
           vector->ticks_per_unit == 0 &&
           ((uintptr_t)vector->data | (uintptr_t)vector->stride) % sizeof(double) == 0;
}

static inline bool vector_needs_low_words(const Vector *vector) {
    return vector->storage == TAUT_INT64 || vector->storage == TAUT_UINT64 ||
           vector->ticks_per_unit != 0;
}

typedef struct {
    size_t first, count;
} Span;

/* Numbers, dates as seconds, or indices into a dictionary. A missing cell is NaN. `low` may be
 * NULL, which never changes the high words. */
void vector_numbers(const Vector *vector, Span cells, double *high, double *low);

static inline double vector_number(const Vector *vector, size_t index) {
    double number = 0;
    if (vector_is_plain(vector))
        memcpy(&number, vector->data + (ptrdiff_t)index * vector->stride, sizeof number);
    else
        vector_numbers(vector, (Span){index, 1}, &number, NULL);
    return number;
}

/* Stored text as it stands. A missing cell is empty. */
void vector_texts(const Vector *vector, Span cells, Text *texts);
