/* A length of time, as formulas and options write it: 3h, 7d, 52w, 12m, or a bare count of steps.
 */
#pragma once

#include "base/text.h"

typedef enum { IN_STEPS, IN_SECONDS, IN_MONTHS } SpanUnit;

typedef struct {
    SpanUnit unit;
    double length;
} TimeSpan;

/* False unless it is positive, and whole if it counts steps or months. */
bool span_read(Text text, TimeSpan *span);
