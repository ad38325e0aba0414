/* Deciding which rows train and which are held out. */
#pragma once

#include "evaluate/result.h"

typedef struct {
    Subset train, test;
} Fold;

/* How much to hold out, as --test gives it. */
typedef struct {
    enum { SIZE_SHARE, SIZE_ROWS, SIZE_SPAN } kind;
    Dd amount; /* a span is in seconds */
} TestSize;

typedef struct {
    SplitSummary summary;
    KeySpec key;
    TestSize size;
    Fold *folds;
    size_t fold_count;
} Split;

/* Checks the split's options and chooses its key, which the design then needs. */
taut_status split_choose(const Job *job, Split *split);

/* Finds the cuts, by passes over the job's design. */
taut_status split_cut(Job *job, Split *split);
