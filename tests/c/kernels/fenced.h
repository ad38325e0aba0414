/* For testing the algebra kernels against plain loops in quadruple precision. Every buffer ends at
 * an unreadable page, and the sizes leave every remainder. */
#pragma once

#include "base/arena.h"
#include "base/hash.h"
#include "kernels/kernels.h"

#include "testing.h"

#include <sys/mman.h>
#include <unistd.h>

#ifdef __SIZEOF_FLOAT128__
typedef __float128 Quadruple;
#else
typedef long double Quadruple;
#endif

static const size_t lengths[] = {0, 1, 2, 3, 4, 5, 7, 8, 9, 15, 17, 31, 64, 67, 131, 512};

/* Each length is tried both ways: with low words and without, say. */
enum { CASES = 2 * COUNT_OF(lengths) };

/* The memory and the random numbers of one test. */
typedef struct {
    Arena arena;
    uint64_t draws;
} Bench;

typedef struct {
    char *start;
    size_t bytes;
} Mapping;

static inline void unmap(void *mapping) {
    munmap(((Mapping *)mapping)->start, ((Mapping *)mapping)->bytes);
}

static inline void *fenced(Bench *bench, size_t bytes) {
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    Mapping *mapping = NEW(&bench->arena, Mapping, 1);
    mapping->bytes = (bytes / page + 2) * page;
    mapping->start =
        mmap(NULL, mapping->bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_true(mapping->start != MAP_FAILED && arena_defer(&bench->arena, unmap, mapping));
    char *fence = mapping->start + mapping->bytes - page;
    assert_int_equal(mprotect(fence, page, PROT_NONE), 0);
    return fence - bytes;
}

static inline double draw(Bench *bench) {
    return 2 * hash_to_unit(hash_number(1, bench->draws++)) - 1;
}

static inline NumbersOut random_numbers(Bench *bench, size_t count, bool precise) {
    NumbersOut numbers = {fenced(bench, count * sizeof(double)),
                          precise ? fenced(bench, count * sizeof(double)) : NULL};
    for (size_t i = 0; i < count; i++) {
        numbers.high[i] = draw(bench);
        if (precise)
            numbers.low[i] = numbers.high[i] * draw(bench) * 0x1p-54;
    }
    return numbers;
}

static inline Quadruple quad(Dd value) {
    return (Quadruple)value.high + value.low;
}

static inline Quadruple quad_at(NumbersOut numbers, size_t i) {
    return quad(numbers_at(numbers_of(numbers), i));
}

static inline Quadruple *quads_of(Bench *bench, NumbersOut numbers, size_t count) {
    Quadruple *quads = NEW(&bench->arena, Quadruple, count);
    for (size_t i = 0; i < count; i++)
        quads[i] = quad_at(numbers, i);
    return quads;
}

/* As near as a sum of `terms` numbers of about 1 should be. */
static inline void assert_near(Quadruple got, Quadruple expected, size_t terms, bool precise) {
    double error = fabs((double)(got - expected)) / fmax(1, fabs((double)expected));
    if (!(error <= (double)(terms + 1) * (precise ? 0x1p-100 : 0x1p-51)))
        fail_msg("%.17g is off by %g", (double)got, error);
}

static inline const AlgebraKernels *algebra(void) {
    return kernels()->algebra;
}

static inline int empty_bench(void **state) {
    arena_free(&((Bench *)*state)->arena);
    return 0;
}

#define ON_THE_BENCH(test) cmocka_unit_test_prestate_setup_teardown(test, NULL, empty_bench, &bench)
