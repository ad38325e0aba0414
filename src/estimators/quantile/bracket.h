/* The target's own quantile, by Floyd and Rivest's method: a sample gives a bracket that very
 * probably holds the answer, and a pass keeps the targets in it. That costs so little that it can
 * share a scan of the fit. On the rare miss, scan/select.h takes over. */
#pragma once

#include "numeric/ranking.h"
#include "scan/pass.h"

typedef struct {
    Subset rows;
    double low, high;
} BracketRequest;

typedef struct {
    BracketRequest request;
    double share; /* of the weight, that the answer is the least value to reach */
    double value; /* NaN unless it has been found */
} Bracket;

/* `sample` holds some of the targets with their weights, or none. It is reordered. */
Bracket bracket_start(Subset rows, double share, Ranked *sample, size_t count);

/* Takes the outcome of a pass made with the bracket's request. */
void bracket_conclude(Bracket *bracket, void *outcome);

extern const PassKind quantile_bracket_pass;
