/* Four columns are solved together, so that a level's four numbers come in one visit to memory.
 * The loops wait on memory more than on arithmetic, and need no set of kernels. */
#pragma once

#include <stddef.h>

enum { QUAD_LANES = 4 };

typedef double TwoLanes __attribute__((vector_size(2 * sizeof(double))));

typedef struct {
    TwoLanes first, second;
} Quad;

static inline Quad quad_of(double a, double b, double c, double d) {
    return (Quad){{a, b}, {c, d}};
}

static inline double quad_lane(Quad quad, size_t lane) {
    return lane < 2 ? quad.first[lane] : quad.second[lane - 2];
}

static inline Quad quad_add(Quad a, Quad b) {
    return (Quad){a.first + b.first, a.second + b.second};
}

static inline Quad quad_subtract(Quad a, Quad b) {
    return (Quad){a.first - b.first, a.second - b.second};
}

static inline Quad quad_multiply(Quad a, Quad b) {
    return (Quad){a.first * b.first, a.second * b.second};
}

static inline Quad quad_scale(double factor, Quad quad) {
    return (Quad){factor * quad.first, factor * quad.second};
}

/* *sum += factor * quad */
static inline void quad_accumulate(Quad *sum, double factor, Quad quad) {
    *sum = quad_add(*sum, quad_scale(factor, quad));
}

static inline Quad quad_dot(const Quad *a, const Quad *b, size_t count) {
    Quad sum = {0};
    for (size_t i = 0; i < count; i++)
        sum = quad_add(sum, quad_multiply(a[i], b[i]));
    return sum;
}
