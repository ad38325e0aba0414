/* Turns vectors into the form that a scan requests, a batch at a time. */
#pragma once

#include "table/many_levels.h"
#include "table/source.h"
#include "table/vector.h"

typedef struct {
    bool known;
    int32_t code; /* for FORM_CODES */
    Text label;   /* for FORM_LABELS */
} Translation;

/* One thread's room for reading one requested column. Set the first six fields. */
typedef struct {
    const ColumnRequest *request;
    Convention convention;
    bool precise;
    size_t capacity; /* the most cells in one read */
    Arena *arena;
    Arena *scratch; /* for text that need only last until the next batch */

    double *high, *low;
    Text *texts;
    int32_t *codes;
    LevelCache cache;
    LevelReader many; /* in its place, for an unlimited dictionary */

    /* The latest dictionary's entries are translated as rows use them, so that an unused category
     * is no level. */
    const Vector *dictionary;
    Translation *translations;
    size_t translation_capacity;

    size_t culprit; /* after an error: which of the cells was at fault */
} VectorReader;

taut_status vector_read(VectorReader *reader, const Vector *vector, Span cells, Column *column,
                        taut_error *error);
