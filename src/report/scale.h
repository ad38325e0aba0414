/* An axis: from data to pixels, with round ticks. */
#pragma once

#include "report/figures.h"

#include <math.h>

typedef enum {
    SCALE_NUMBERS,
    SCALE_COUNTS, /* ticks are whole numbers */
    SCALE_DATES,  /* of seconds */
    SCALE_POWERS, /* logarithmic; what is not positive lies at the foot */
} ScaleKind;

typedef struct {
    double value;
    Figure label;
} Tick;

enum { MOST_TICKS = 16 };

/* Set the first two fields, include the data, set the pixels, then choose ticks. */
typedef struct {
    ScaleKind kind;
    const char *title;
    bool has_data;
    double least, greatest;
    double from, to; /* the pixels of its ends */
    Tick ticks[MOST_TICKS];
    size_t tick_count;
} Scale;

/* Ignores what is not finite. */
void scale_include(Scale *scale, double value);

/* Leaves a margin around the data, and gives a single value some room. Call it once. */
void scale_pad(Scale *scale);

/* At most `most` ticks, or at least two if that allows too few. */
void scale_choose_ticks(Scale *scale, size_t most);

/* Never beyond the ends. */
double scale_pixel(const Scale *scale, double value);

/* The least of 1, 2 and 5 times a power of ten that reaches `size`. */
double round_step(double size);
