/* Which levels the cells have, in what order they came, and which of them are singletons.
 *
 * A singleton is a row that is alone in some level, or is left alone once other singletons are set
 * aside. Its level's effect fits it exactly, so it says nothing about the slopes. Counting it would
 * make clustered errors too small (Correia 2015). */
#pragma once

#include "estimators/absorbed/cells.h"

/* The levels of all the absorbed factors are numbered in one run: a factor's first, plus a code. */
typedef struct {
    size_t factor_count;
    size_t *firsts; /* for each factor, and then the end */
    size_t seen;    /* how many of the levels the fitted rows are in */
} Numbering;

static inline size_t numbering_end(Numbering numbering) {
    return numbering.firsts[numbering.factor_count];
}

typedef struct {
    uint32_t *order; /* of the levels that rows are in: by their first rows, which codes are not */
    size_t count;
    size_t informative; /* those that have rows other than singletons */
} FactorCensus;

typedef struct {
    Numbering numbering;
    FactorCensus *factors;
    int64_t singletons;
    bool *set_aside;       /* for each level: it has only singletons. NULL if there are none. */
    uint32_t *cell_counts; /* for each level */
} Census;

taut_status census_take(Arena *arena, Team *team, const Design *design, const Cells *cells,
                        Census *census, taut_error *error);
