/* The target's own quantile, by Floyd and Rivest's method: one pass samples the targets, and a
 * second keeps those in a bracket that very probably holds the answer. Both cost so little that
 * they can ride the scans of a fit. On the rare miss, pass/select.h takes over. */
#pragma once

#include "pass/pass.h"
#include "solve/ranking.h"

typedef struct {
    Subset rows;
    size_t stride; /* to sample about one row in so many; 0 to keep the bracket */
    double low, high;
    size_t limit; /* on the targets kept */
} BracketRequest;

typedef enum { BRACKET_RUNNING, BRACKET_FOUND, BRACKET_MISSED } BracketState;

typedef struct {
    BracketRequest request;
    double share; /* of the weight, that the answer is the least value to reach */
    BracketState state;
    double value;
} Bracket;

Bracket bracket_start(Subset subset, int64_t rows, double share);

/* Takes the outcome of a pass made with the bracket's request. */
void bracket_advance(Bracket *bracket, void *outcome);

extern const PassKind quantile_bracket_pass;
