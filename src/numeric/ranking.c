#include "numeric/ranking.h"

#include "base/hash.h"
#include "kernels/kernels.h"

#include <stdlib.h>

/* Moves the items with keys below `bound` to the front, without a branch that depends on a key. */
static size_t partition(Ranked *items, size_t count, double bound, double *weight) {
    size_t below = 0;
    double total = 0;
    for (size_t i = 0; i < count; i++) {
        Ranked item = items[i];
        int step = item.key < bound;
        items[i] = items[below];
        items[below] = item;
        below += (size_t)step;
        total += step * item.weight;
    }
    *weight = total;
    return below;
}

static double median_of_three(const Ranked *items, size_t count) {
    double a = items[hash_mix(count) % count].key;
    double b = items[count / 2].key;
    double c = items[count - 1].key;
    double least = a < b ? a : b;
    double greatest = a < b ? b : a;
    double capped = c < greatest ? c : greatest;
    return capped > least ? capped : least;
}

size_t rank_by_weight(Ranked *items, size_t count, double need) {
    size_t first = 0;
    size_t end = count;
    while (first < end) {
        double pivot = median_of_three(items + first, end - first);
        double weight = 0;
        size_t below = partition(items + first, end - first, pivot, &weight);
        if (below > 0 && weight >= need) {
            end = first + below;
        } else if (below > 0) {
            first += below;
            need -= weight;
        } else { /* the pivot is the least key */
            size_t equal =
                partition(items + first, end - first, nextafter(pivot, INFINITY), &weight);
            for (size_t stop = equal ? first + equal : end; first < stop; first++) {
                need -= items[first].weight;
                if (need <= 0)
                    return first;
            }
        }
    }
    /* Rounding can leave a shortfall in a range whose total was enough. */
    return end < count ? end - 1 : count;
}

static int compare_ranked(const void *left, const void *right) {
    const Ranked *a = left;
    const Ranked *b = right;
    return a->key == b->key ? (a->row > b->row) - (a->row < b->row) : a->key > b->key ? 1 : -1;
}

void rank_all(Ranked *items, size_t count) {
    qsort(items, count, sizeof *items, compare_ranked);
}

/* From a sample, a bound that is very probably above the `wanted` least values, and few others. */
static double likely_bound(const double *values, size_t count, size_t wanted, Ranked *scratch) {
    enum { EXPECTED_HITS = 6, SAFE_HITS = 14 };
    size_t stride = wanted / EXPECTED_HITS;
    if (stride < 3 || count < 3 * wanted)
        return INFINITY;
    size_t sampled = count / stride;
    for (size_t i = 0; i < sampled; i++)
        scratch[i] = (Ranked){values[i * stride], 1, i};
    return scratch[rank_by_weight(scratch, sampled, SAFE_HITS)].key;
}

double rank_least(const double *values, size_t count, size_t wanted, uint32_t *rows,
                  Ranked *scratch) {
    double bound = likely_bound(values, count, wanted, scratch);
    size_t listed = kernels()->quantile->within(values, count, bound, rows);
    if (listed < wanted)
        for (listed = 0; listed < count; listed++)
            rows[listed] = (uint32_t)listed;
    for (size_t i = 0; i < listed; i++)
        scratch[i] = (Ranked){values[rows[i]], 1, rows[i]};
    double greatest = scratch[rank_by_weight(scratch, listed, (double)wanted)].key;

    /* Keeping the rows in order spares those who gather them some cache misses. */
    size_t equal_left = wanted;
    for (size_t i = 0; i < wanted; i++)
        equal_left -= scratch[i].key < greatest;
    size_t kept = 0;
    for (size_t i = 0; i < listed && kept < wanted; i++) {
        double value = values[rows[i]];
        size_t equal = equal_left > 0 && !(value < greatest || value > greatest);
        equal_left -= equal;
        rows[kept] = rows[i];
        kept += (value < greatest) + equal;
    }
    return greatest;
}

/* A positive double's bits grow like its logarithm. */
double typical_size(const double *values, size_t count) {
    enum { DROPPED_BITS = 40 };
    uint64_t total = 0;
    uint64_t counted = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t bits = 0;
        memcpy(&bits, &values[i], sizeof bits);
        bits = (bits & INT64_MAX) >> DROPPED_BITS;
        total += bits;
        counted += bits != 0;
    }
    double size = 1;
    if (counted) {
        uint64_t bits = total / counted << DROPPED_BITS;
        memcpy(&size, &bits, sizeof size);
    }
    return size;
}
