/* The pass behind select.h: a histogram of the keys, or the targets, in each of some ranges. */
#pragma once

#include "numeric/histogram.h"
#include "scan/pass.h"

typedef enum {
    SELECT_KEYS,   /* of the rows that count in a split: see STAGE_KEYS */
    SELECT_TARGET, /* of the usable rows, scaled, with their weights */
} Selected;

typedef struct {
    Selected selected;
    Subset rows;
    Bin *ranges;
    size_t count;
} SelectRequest;

typedef struct {
    Histogram *histograms; /* one for each range */
} SelectState;

extern const PassKind select_pass;

/* The first pass of a selection, whose one range holds every number. */
static inline bool select_is_overview(const SelectRequest *request) {
    return request->count > 0 && request->ranges[0].least == -INFINITY;
}

/* What the pass does with a batch's keys or targets. `weights` may be NULL. */
void select_add_numbers(const SelectRequest *request, SelectState *state, const Rows *rows,
                        const double *numbers, const double *weights);
