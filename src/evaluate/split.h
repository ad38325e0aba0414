/* Deciding which rows train and which are held out. */
#pragma once

#include "evaluate/result.h"
#include "scan/select.h"

/* Memory grows with the folds: each has sums and a fit of its own. */
enum { MOST_FOLDS = 100 };

typedef struct {
    Subset train, test;
} Fold;

/* How much to hold out, as --test gives it. */
typedef struct {
    enum { SIZE_SHARE, SIZE_ROWS, SIZE_SPAN } kind;
    Dd amount; /* of the first two */
    TimeSpan span;
} TestSize;

typedef struct {
    SplitSummary summary;
    KeySpec key, second_key;
    TestSize size;
    Dd test_from;
    size_t fold_count; /* 1 for a single split, and for leave-one-out */

    /* Found by split_cut */
    Fold *folds;    /* in the order of their test rows' keys; no row is tested twice */
    Selection keys; /* begun, unless the key is KEY_NONE */
} Split;

/* Checks the split's options and chooses its key, which the design then needs. */
taut_status split_choose(const Job *job, Split *split);

/* For a job that cuts its rows only to tune a penalty: see tuning_key. */
taut_status check_tuning_split(const Job *job);

/* Finds the folds, by passes over a design that has the split's keys. If those turn out to be
 * integers too long for a double, it only gives the key an origin, and must be called again with
 * a design that has it. */
taut_status split_cut(Job *job, const Design *design, Split *split);
