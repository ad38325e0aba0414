#include "numeric/histogram.h"

#include "base/hash.h"

#include <math.h>

enum { BIN_COUNT = 4096 };

static const Bin EMPTY = {INFINITY, -INFINITY, 0};

/* An integer that orders as the double does, with both zeros alike: adding 0 drops the sign. */
static uint64_t ordered_bits(const Histogram *histogram, double value) {
    uint64_t bits = 0;
    value += histogram->offset;
    memcpy(&bits, &value, sizeof bits);
    return bits ^ (-(bits >> 63) | UINT64_C(1) << 63);
}

static void widen(Bin *bin, Bin other) {
    bin->least = other.least < bin->least ? other.least : bin->least;
    bin->greatest = other.greatest > bin->greatest ? other.greatest : bin->greatest;
    bin->weight += other.weight;
}

static void place(const Histogram *histogram, Bin bin) {
    widen(&histogram
               ->bins[(ordered_bits(histogram, bin.least) >> histogram->shift) - histogram->first],
          bin);
}

static void place_all(const Histogram *histogram, const Bin *bins, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (bins[i].weight > 0)
            place(histogram, bins[i]);
}

/* Makes the bins cover `whole`, and at least as wide as `shift` says. The range leaves
 * room on both sides, so that rising or falling numbers seldom make it happen again. */
static bool cover(Histogram *histogram, unsigned shift) {
    uint64_t least = ordered_bits(histogram, histogram->whole.least);
    uint64_t greatest = ordered_bits(histogram, histogram->whole.greatest);
    if (histogram->binned && shift <= histogram->shift &&
        (least >> histogram->shift) >= histogram->first &&
        (greatest >> histogram->shift) - histogram->first < BIN_COUNT)
        return true;
    Histogram old = *histogram;
    histogram->bins = old.spare ? old.spare : NEW_RAW(histogram->arena, Bin, BIN_COUNT);
    if (!histogram->bins) {
        *histogram = old;
        return false;
    }
    shift = shift > old.shift ? shift : old.shift;
    while ((greatest >> shift) - (least >> shift) >= BIN_COUNT * 3 / 4)
        shift++;
    uint64_t margin = (BIN_COUNT - ((greatest >> shift) - (least >> shift))) / 2;
    histogram->shift = shift;
    histogram->first = (least >> shift) > margin ? (least >> shift) - margin : 0;
    histogram->count = histogram->capacity = BIN_COUNT;
    histogram->binned = true;
    for (size_t i = 0; i < BIN_COUNT; i++)
        histogram->bins[i] = EMPTY;
    place_all(histogram, old.bins, old.count);
    histogram->spare = old.capacity >= BIN_COUNT ? old.bins : NULL;
    return true;
}

/* Readies the histogram for `count` more bins that together are `whole`. */
static bool make_room(Histogram *histogram, Bin whole, size_t count, const Histogram *coarser) {
    if (histogram->whole.weight == 0)
        histogram->whole = EMPTY;
    widen(&histogram->whole, whole);
    if (coarser || histogram->binned || histogram->count + count > histogram->most_kept)
        return cover(histogram, coarser ? coarser->shift : 0);
    return RESERVE(histogram->arena, histogram->bins, histogram->capacity,
                   histogram->count + count);
}

static Bin bin_of(const double *values, const double *weights, size_t at) {
    return (Bin){values[at], values[at], weights ? weights[at] : 1};
}

/* Two halves at once hide the latency of each. */
static Bin whole_of(const double *values, const double *weights, size_t count) {
    Bin whole = count % 2 ? bin_of(values, weights, count - 1) : EMPTY;
    Bin other = EMPTY;
    for (size_t i = 0; i + 1 < count; i += 2) {
        widen(&whole, bin_of(values, weights, i));
        widen(&other, bin_of(values, weights, i + 1));
    }
    widen(&whole, other);
    return whole;
}

void histogram_add(Histogram *histogram, const double *values, const double *weights,
                   size_t count) {
    if (count == 0 || !make_room(histogram, whole_of(values, weights, count), count, NULL))
        return;
    const Histogram fixed = *histogram; /* which stores to the bins cannot alias */
    for (size_t i = 0; fixed.binned && i < count; i++)
        place(&fixed, bin_of(values, weights, i));
    for (size_t i = 0; !fixed.binned && i < count; i++)
        histogram->bins[histogram->count++] = bin_of(values, weights, i);
}

void histogram_merge(Histogram *total, const Histogram *part) {
    if (part->count == 0 || !make_room(total, part->whole, part->count, part->binned ? part : NULL))
        return;
    if (total->binned) {
        place_all(total, part->bins, part->count);
    } else {
        memcpy(total->bins + total->count, part->bins, part->count * sizeof(Bin));
        total->count += part->count;
    }
}

static void swap(Bin *a, Bin *b) {
    Bin kept = *a;
    *a = *b;
    *b = kept;
}

/* Quickselect by weight, with a three-way partition so that ties cost nothing. */
static double select_kept(Bin *kept, size_t count, double *rank) {
    for (uint64_t round = 0;; round++) {
        double pivot = kept[hash_mix(round) % count].least;
        size_t below = 0;
        size_t above = count;
        double weight_below = 0;
        double weight_at = 0;
        for (size_t i = 0; i < above;) {
            if (kept[i].least < pivot) {
                weight_below += kept[i].weight;
                swap(&kept[i++], &kept[below++]);
            } else if (kept[i].least > pivot) {
                swap(&kept[i], &kept[--above]);
            } else {
                weight_at += kept[i++].weight;
            }
        }
        if (below > 0 && *rank <= weight_below) {
            count = below;
        } else if (above == count || *rank <= weight_below + weight_at) {
            *rank -= weight_below;
            return pivot;
        } else {
            *rank -= weight_below + weight_at;
            kept += above;
            count -= above;
        }
    }
}

Bin histogram_locate(Histogram *histogram, double *rank) {
    if (!histogram->binned) {
        double value = select_kept(histogram->bins, histogram->count, rank);
        return (Bin){value, value, 0};
    }
    const Bin *bin = histogram->bins;
    while (bin->weight == 0 || (*rank > bin->weight && bin->greatest < histogram->whole.greatest))
        *rank -= bin++->weight;
    return *bin;
}

Division histogram_divide(const Histogram *histogram, double value) {
    Division division = {EMPTY, EMPTY, EMPTY};
    for (const Bin *bin = histogram->bins; bin < histogram->bins + histogram->count; bin++)
        if (bin->weight > 0)
            widen(bin->greatest < value ? &division.below
                  : bin->least >= value ? &division.rest
                                        : &division.across,
                  *bin);
    return division;
}

void histogram_transfer(Wire *wire, Histogram *histogram) {
    WIRE(wire, histogram->most_kept);
    WIRE(wire, histogram->offset);
    WIRE(wire, histogram->whole);
    WIRE(wire, histogram->count);
    WIRE(wire, histogram->binned);
    WIRE(wire, histogram->shift);
    WIRE(wire, histogram->first);
    WIRE_ARRAY(wire, histogram->bins, histogram->count);
    if (wire->reading) {
        histogram->arena = wire->arena;
        histogram->capacity = histogram->count;
    }
}
