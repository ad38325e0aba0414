/* The pass that looks for sentinels in a design's columns of numbers. It looks at a sample of the
 * usable rows, so that any scan can afford it. */
#pragma once

#include "checks/sentinel.h"
#include "scan/pass.h"

typedef struct {
    size_t thinning; /* it looks at one batch in so many */
} SentinelRequest;

typedef struct {
    size_t batches;
    Tails *columns; /* for each of the design's column requests */
} SentinelState;

extern const PassKind sentinel_pass;

SentinelRequest sentinel_request(const taut_source *source);

void check_sentinels(const taut_source *source, const Design *design, const SentinelState *state,
                     Notes *notes);
