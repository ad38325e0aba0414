/* The ways in which rows are put together for standard errors: by one column, by each of two and by
 * both at once, or by time.
 *
 * A cluster is known by its code, or by a 64-bit hash of its label. Of a million clusters, two are
 * taken for one with a chance of 3 in 100 million, and the standard errors would barely show it. */
#pragma once

#include "base/hash.h"
#include "design/bind.h"
#include "design/rows.h"
#include "numeric/keyed_sums.h"

enum { BY_BOTH = 2, MOST_CLUSTERINGS };

/* Finds the columns of the spec's `cluster`, and marks them as reserved. */
taut_status clusters_resolve(Binder *binder, bool *reserved);

/* Then requests them. */
taut_status clusters_bind(Binder *binder);

static inline size_t clustering_count(const Design *design) {
    return design->cluster_count == 2 ? MOST_CLUSTERINGS : design->cluster_count;
}

static inline const char *cluster_column(const Design *design, size_t way) {
    return design->program.requests[design->clusters[way]].name;
}

/* A key for each of the selected rows. */
void cluster_keys(const Rows *rows, size_t way, const RowIndex *selected, size_t count,
                  uint64_t *keys);

/* A usable row's weight, or 0 if it lacks a cluster, as only the rows of an applied design may. */
double row_fitted_weight(const Rows *rows, size_t row);

static inline uint64_t cluster_key_of_both(uint64_t first, uint64_t second) {
    return hash_number(first, second);
}

/* Later times have greater keys. */
static inline uint64_t key_of_time(double time) {
    const uint64_t sign = UINT64_C(1) << 63;
    uint64_t bits = 0;
    time += 0.0; /* never -0 */
    memcpy(&bits, &time, sizeof bits);
    return bits & sign ? ~bits : bits | sign;
}

/* The rows of a table whose keys are times, earliest first; or NULL. */
size_t *rows_by_time(Arena *arena, const KeyedSums *table);
