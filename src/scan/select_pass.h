/* The pass behind select.h: a histogram for each of some probes. */
#pragma once

#include "numeric/histogram.h"
#include "scan/pass.h"

typedef enum {
    SELECT_KEYS,    /* of the rows that count in a split: see STAGE_KEYS */
    SELECT_TARGET,  /* of the usable rows, scaled, with their weights */
    SELECT_SPLINES, /* their arguments in the usable rows, unweighted, where they are known */
} Selected;

/* Asks for the numbers that some rows have within a range. */
typedef struct {
    Subset rows;
    double least, greatest;
    size_t spline; /* for SELECT_SPLINES */
} Probe;

typedef struct {
    Selected selected;
    Probe *probes;
    size_t count;
} SelectRequest;

typedef struct {
    Histogram *histograms; /* one for each probe */
} SelectState;

extern const PassKind select_pass;

/* The first pass of a selection, whose probes take every number. */
static inline bool select_is_overview(const SelectRequest *request) {
    return request->count > 0 && request->probes[0].least == -INFINITY;
}

/* What the pass does with a batch. For SELECT_KEYS it reads only the rows' count and keys. */
void select_add_rows(const SelectRequest *request, SelectState *state, const Rows *rows);
