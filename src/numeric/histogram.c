#include "numeric/histogram.h"

#include "kernels/kernels.h"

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

/* A kept number is a bin of its own. */
static Bin bin_at(const Histogram *histogram, size_t index) {
    if (histogram->bins)
        return histogram->bins[index];
    Ranked number = histogram->kept[index];
    return (Bin){number.key, number.key, number.weight};
}

static void place_all(const Histogram *histogram, const Histogram *from) {
    for (size_t i = 0; i < from->count; i++)
        if (bin_at(from, i).weight > 0)
            place(histogram, bin_at(from, i));
}

/* Makes the bins cover `whole`, and at least as wide as `shift` says. The range leaves
 * room on both sides, so that rising or falling numbers seldom make it happen again. */
static bool cover(Histogram *histogram, unsigned shift) {
    uint64_t least = ordered_bits(histogram, histogram->whole.least);
    uint64_t greatest = ordered_bits(histogram, histogram->whole.greatest);
    if (histogram->bins && shift <= histogram->shift &&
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
    histogram->count = BIN_COUNT;
    for (size_t i = 0; i < BIN_COUNT; i++)
        histogram->bins[i] = EMPTY;
    place_all(histogram, &old);
    histogram->spare = old.bins;
    return true;
}

/* Readies the histogram for `count` more bins that together are `whole`. */
static bool make_room(Histogram *histogram, Bin whole, size_t count, const Histogram *coarser) {
    if (histogram->whole.weight == 0)
        histogram->whole = EMPTY;
    widen(&histogram->whole, whole);
    if (coarser || histogram->bins || histogram->count + count > histogram->most_kept)
        return cover(histogram, coarser ? coarser->shift : 0);
    return RESERVE(histogram->arena, histogram->kept, histogram->capacity,
                   histogram->count + count);
}

static Bin bin_of(const double *values, const double *weights, size_t at) {
    return (Bin){values[at], values[at], weights ? weights[at] : 1};
}

static Bin whole_of(const double *values, const double *weights, size_t count) {
    ValueRange range = NO_RANGE;
    kernels()->algebra->widen_range(values, count, &range, 0, NULL);
    double weight = weights ? 0 : (double)count;
    for (size_t i = 0; weights && i < count; i++)
        weight += weights[i];
    return (Bin){range.least, range.greatest, weight};
}

void histogram_add(Histogram *histogram, const double *values, const double *weights,
                   size_t count) {
    if (count == 0 || !make_room(histogram, whole_of(values, weights, count), count, NULL))
        return;
    const Histogram fixed = *histogram; /* which stores to the bins cannot alias */
    for (size_t i = 0; fixed.bins && i < count; i++)
        place(&fixed, bin_of(values, weights, i));
    for (size_t i = 0; !fixed.bins && i < count; i++)
        histogram->kept[histogram->count++] = (Ranked){values[i], weights ? weights[i] : 1, 0};
}

void histogram_merge(Histogram *total, const Histogram *part) {
    if (part->count == 0 || !make_room(total, part->whole, part->count, part->bins ? part : NULL))
        return;
    if (total->bins) {
        place_all(total, part);
    } else {
        memcpy(total->kept + total->count, part->kept, part->count * sizeof(Ranked));
        total->count += part->count;
    }
}

Bin histogram_locate(Histogram *histogram, double *rank) {
    if (!histogram->bins) {
        size_t at = rank_by_weight(histogram->kept, histogram->count, *rank);
        double value = at < histogram->count ? histogram->kept[at].key : histogram->whole.greatest;
        for (size_t i = 0; i < at; i++)
            *rank -= histogram->kept[i].key < value ? histogram->kept[i].weight : 0;
        return (Bin){value, value, 0};
    }
    const Bin *bin = histogram->bins;
    while (bin->weight == 0 || (*rank > bin->weight && bin->greatest < histogram->whole.greatest))
        *rank -= bin++->weight;
    return *bin;
}

Division histogram_divide(const Histogram *histogram, double value) {
    Division division = {EMPTY, EMPTY, EMPTY};
    for (size_t i = 0; i < histogram->count; i++) {
        Bin bin = bin_at(histogram, i);
        if (bin.weight > 0)
            widen(bin.greatest < value ? &division.below
                  : bin.least >= value ? &division.rest
                                       : &division.across,
                  bin);
    }
    return division;
}

void histogram_transfer(Wire *wire, Histogram *histogram) {
    WIRE(wire, histogram->most_kept);
    WIRE(wire, histogram->offset);
    WIRE(wire, histogram->whole);
    WIRE(wire, histogram->count);
    WIRE(wire, histogram->shift);
    WIRE(wire, histogram->first);
    WIRE_ARRAY(wire, histogram->bins, histogram->count);
    if (!histogram->bins)
        WIRE_ARRAY(wire, histogram->kept, histogram->count);
    if (wire->reading) {
        histogram->arena = wire->arena;
        histogram->capacity = histogram->count;
    }
}
