/* Double-double arithmetic in lanes: base/dd.h for kernels. */
#pragma once

#include "base/dd.h"
#include "kernels/lanes.h"

typedef struct {
    Lanes high, low;
} DdLanes;

/* a + b, exactly. */
KERNEL_INLINE DdLanes lanes_exact_sum(Lanes a, Lanes b) {
    Lanes sum = a + b;
    Lanes from_b = sum - a;
    return (DdLanes){sum, (a - (sum - from_b)) + (b - from_b)};
}

/* The low words of these two may outgrow half a unit of their high words: see dd_lanes_normal. */
KERNEL_INLINE DdLanes dd_lanes_add(DdLanes a, DdLanes b) {
    DdLanes sum = lanes_exact_sum(a.high, b.high);
    return (DdLanes){sum.high, a.low + (sum.low + b.low)};
}

KERNEL_INLINE DdLanes dd_lanes_multiply(DdLanes a, DdLanes b) {
    Lanes product = a.high * b.high;
    Lanes error = lanes_product_error(a.high, b.high, product);
    return (DdLanes){product,
                     lanes_multiply_add(a.high, b.low, lanes_multiply_add(a.low, b.high, error))};
}

KERNEL_INLINE DdLanes dd_lanes_normal(DdLanes a) {
    return lanes_exact_sum(a.high, a.low);
}

KERNEL_INLINE DdLanes dd_lanes_all(Dd value) {
    return (DdLanes){lanes_all(value.high), lanes_all(value.low)};
}

KERNEL_INLINE DdLanes dd_lanes_negate(DdLanes a) {
    return (DdLanes){-a.high, -a.low};
}

KERNEL_INLINE DdLanes dd_lanes_shift(DdLanes a, double shift) {
    return dd_lanes_normal(dd_lanes_add(a, dd_lanes_all(dd(-shift))));
}

/* These three take `count` numbers if that is fewer than LANES. */
KERNEL_INLINE DdLanes load_numbers(Numbers from, size_t at, size_t count) {
    return (DdLanes){lanes_load_some(from.high + at, count),
                     from.low ? lanes_load_some(from.low + at, count) : (Lanes){0}};
}

KERNEL_INLINE void store_numbers(NumbersOut to, size_t at, DdLanes value, size_t count) {
    lanes_store_some(to.high + at, value.high, count);
    if (to.low)
        lanes_store_some(to.low + at, value.low, count);
}

KERNEL_INLINE void add_to_numbers(NumbersOut to, size_t at, DdLanes value, size_t count) {
    DdLanes old = load_numbers(numbers_of(to), at, count);
    if (to.low)
        store_numbers(to, at, dd_lanes_normal(dd_lanes_add(old, value)), count);
    else
        lanes_store_some(to.high + at, old.high + value.high, count);
}
