/* Proof that every scan of a partition meets the same rows.
 *
 * A lazy table is computed afresh for each scan, and a join may return its rows in any order. A
 * split by row number would then train on rows that it later tests. */
#pragma once

#include "table/source.h"

/* Hashes of a column's cells, and a count. Those of several columns add up. */
typedef struct {
    uint64_t in_order, in_any_order;
    int64_t missing;
} Fingerprint;

taut_status fingerprint_column(taut_source *partition, size_t column, Fingerprint *fingerprint,
                               taut_error *error);

/* What a request expects of the columns that it reads. */
typedef struct {
    const char **columns; /* on the driver, they end with NULL */
    size_t column_count;
    Fingerprint *partitions;
    size_t partition_count;
    bool order_matters;
} Fingerprints;

void fingerprints_transfer(Wire *wire, Fingerprints *expected);

/* Fails if `partition` is not what the one at `index` was. */
taut_status fingerprints_check(const Fingerprints *expected, taut_source *partition, size_t index,
                               taut_error *error);

/* `what` the partition has now, such as "other rows". */
taut_status fail_changed(size_t index, const char *what, taut_error *error);

static inline void fingerprint_add(Fingerprint *total, Fingerprint part) {
    total->in_order += part.in_order;
    total->in_any_order += part.in_any_order;
    total->missing += part.missing;
}
