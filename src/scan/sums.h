/* The pass behind every fit: a Gram state for each part of the rows. Parts lie between cuts on the
 * two keys, so any number of folds cost one pass, and each training set is a merge of parts. */
#pragma once

#include "numeric/gram.h"
#include "scan/pass.h"

typedef struct {
    Subset rows;
    size_t readers; /* how many of the subsets have it */
} SumsPart;

typedef struct {
    SumsPart *parts;
    size_t part_count;
    size_t expected_rows;
    bool precise;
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
GramShape *sums_shape(const Design *design, bool precise, size_t most_staged, Arena *arena);

/* Roughly what the sums take, if the rows are all in one part. */
size_t sums_part_bytes(const Design *design);

/* Merges the parts that make up one of the request's subsets. Call it once for each. */
taut_status sums_of_subset(Arena *arena, const Pass *pass, Subset subset, Gram *gram,
                           taut_error *error);
