/* The pass behind every fit: a Gram state for each part of the rows. Parts lie between cuts on the
 * key, so any number of folds cost one pass, and each training set is a merge of parts. */
#pragma once

#include "numeric/gram.h"
#include "scan/pass.h"

typedef struct {
    double *cuts;    /* ascending; part i has the keys from cuts[i - 1] up to cuts[i] */
    size_t *readers; /* for each part, how many of the subsets have it */
    size_t part_count;
    size_t expected_rows;
} SumsRequest;

typedef struct {
    const GramShape *shape;
    Gram *parts;
    size_t *cell_counts; /* scratch */
} SumsState;

extern const PassKind sums_pass;

/* Cuts the rows so that each of the subsets is made of whole parts. */
taut_status sums_request(Arena *arena, const Subset *subsets, size_t count, SumsRequest *request,
                         taut_error *error);

/* The shape of a design's rows, or NULL. */
GramShape *sums_shape(const Design *design, bool precise, size_t expected_rows, Arena *arena);

size_t sums_state_bytes(const SumsRequest *request, const Design *design);

/* Merges the parts that make up one of the request's subsets. Call it once for each. */
taut_status sums_of_subset(Arena *arena, const Pass *pass, Subset subset, Gram *gram,
                           taut_error *error);
