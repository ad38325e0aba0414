/* Double-double arithmetic: a number held as the unevaluated sum of two doubles, good to about 32
 * digits. The methods are Dekker's and Knuth's error-free transformations. They rely on every
 * operation being rounded as written, so the build turns contraction off. */
#pragma once

#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    double high, low;
} Dd;

/* A run of numbers, with their low words in a second array. `low` is NULL if they have none. */
typedef struct {
    const double *high, *low;
} Numbers;

/* Room for numbers. Without `low`, what fills it works in doubles. */
typedef struct {
    double *high, *low;
} NumbersOut;

static inline Numbers numbers_of(NumbersOut out) {
    return (Numbers){out.high, out.low};
}

static inline Dd dd(double value) {
    return (Dd){value, 0};
}

static inline Dd numbers_at(Numbers numbers, size_t i) {
    return (Dd){numbers.high[i], numbers.low ? numbers.low[i] : 0};
}

/* a + b, exactly. */
static inline Dd dd_sum(double a, double b) {
    double sum = a + b;
    double from_b = sum - a;
    return (Dd){sum, (a - (sum - from_b)) + (b - from_b)};
}

/* The same when |a| >= |b|. */
static inline Dd dd_ordered_sum(double a, double b) {
    double sum = a + b;
    return (Dd){sum, b - (sum - a)};
}

/* a * b, exactly. */
static inline Dd dd_product(double a, double b) {
    double product = a * b;
    return (Dd){product, fma(a, b, -product)};
}

static inline Dd dd_negate(Dd a) {
    return (Dd){-a.high, -a.low};
}

static inline Dd dd_add(Dd a, Dd b) {
    Dd high = dd_sum(a.high, b.high);
    Dd low = dd_sum(a.low, b.low);
    high = dd_ordered_sum(high.high, high.low + low.high);
    return dd_ordered_sum(high.high, high.low + low.low);
}

static inline Dd dd_subtract(Dd a, Dd b) {
    return dd_add(a, dd_negate(b));
}

static inline Dd dd_multiply(Dd a, Dd b) {
    Dd product = dd_product(a.high, b.high);
    return dd_ordered_sum(product.high, product.low + (a.high * b.low + a.low * b.high));
}

/* sum + a * b */
static inline Dd dd_add_product(Dd sum, Dd a, Dd b) {
    return dd_add(sum, dd_multiply(a, b));
}

static inline Dd dd_divide(Dd a, Dd b) {
    double first = a.high / b.high;
    Dd remainder = dd_subtract(a, dd_multiply(b, dd(first)));
    return dd_ordered_sum(first, remainder.high / b.high);
}

static inline Dd dd_sqrt(Dd a) {
    double root = sqrt(a.high);
    if (!(root > 0))
        return dd(root);
    return dd_ordered_sum(root, dd_subtract(a, dd_product(root, root)).high / (2 * root));
}

static inline bool dd_less(Dd a, Dd b) {
    return a.high < b.high || (a.high == b.high && a.low < b.low);
}

/* Exact for every 64-bit integer. */
static inline Dd dd_from_uint64(uint64_t value) {
    return dd_sum((double)(value >> 32) * 0x1p32, (double)(value & UINT32_MAX));
}

static inline Dd dd_from_int64(int64_t value) {
    return value < 0 ? dd_negate(dd_from_uint64(-(uint64_t)value))
                     : dd_from_uint64((uint64_t)value);
}
