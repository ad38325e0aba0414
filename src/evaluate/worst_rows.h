/* The few held-out rows that have the greatest losses. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { WORST_ROW_COUNT = 5 };

/* Both figures are multiplied by the row's weight. */
typedef struct {
    double loss, squared_error;
    int64_t line;
} WorstRow;

/* The worst first and, among equals, the first added. A loss of 0 marks a place that is free. */
typedef struct {
    WorstRow rows[WORST_ROW_COUNT];
} WorstRows;

/* The loss that a row must exceed to be kept. */
static inline double worst_rows_floor(const WorstRows *worst) {
    return worst->rows[WORST_ROW_COUNT - 1].loss;
}

static inline void worst_rows_add(WorstRows *worst, WorstRow row) {
    if (!(row.loss > worst_rows_floor(worst)))
        return;
    size_t place = WORST_ROW_COUNT - 1;
    for (; place > 0 && worst->rows[place - 1].loss < row.loss; place--)
        worst->rows[place] = worst->rows[place - 1];
    worst->rows[place] = row;
}
