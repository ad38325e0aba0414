/* Kernels on columns of numbers. None reads or writes past the lengths that it is given. */
#pragma once

#include "base/dd.h"
#include "base/upcoming.h"

/* out[i][j] += sign * (row i of a) . (row j of b), for matrices stored by rows. */
typedef struct {
    Numbers a, b; /* both with low words, for exact products, or neither */
    size_t a_rows, b_rows;
    size_t a_stride, b_stride;
    size_t length;
    NumbersOut out;
    size_t out_stride;
    double sign;
    ptrdiff_t diagonal; /* only the entries with j <= i + diagonal are needed */
    Upcoming *upcoming; /* optional */
} Cross;

/* out[v][i] = (row picks[i] of a matrix) . vectors[v] */
typedef struct {
    const double *rows;
    size_t stride;
    const uint32_t *picks;
    size_t count;
    const double *const *vectors;
    size_t vector_count;
    size_t length;
    double *out;
    size_t out_stride;
} PickedDots;

/* out[i] = (row picks[i] of a matrix) . vector, in single precision. */
typedef struct {
    const int16_t *rows;
    const uint32_t *picks;
    size_t count;
    const float *vector;
    size_t length; /* of it, and of the adjacent rows: a multiple of ROUGH_RUN */
    double *out;
} RoughDots;

enum { WIDEST_LANES = 8, ROUGH_RUN = 4 * WIDEST_LANES };

/* table[cells[i]] += entries[i] * rows[i], for each row i. Sums are always in double-double. */
typedef struct {
    NumbersOut table;
    Numbers rows;
    size_t columns;
    size_t stride; /* of both: a multiple of WIDEST_LANES, whose padding may be summed too */
    size_t count;
    const int32_t *cells;
    Numbers entries; /* `high` is NULL for 1 */
} Scatter;

/* factor * (column - centre) */
typedef struct {
    Numbers column;
    double centre;
    Dd factor;
} Summand;

typedef enum { ADD, SUBTRACT, MULTIPLY, DIVIDE } Arithmetic;

typedef struct {
    double largest; /* absolute value */
    bool inexact;   /* some number is not an integer below 2^64 */
} Magnitude;

/* From `least` to `greatest`. NO_RANGE holds nothing. */
typedef struct {
    double least, greatest;
} ValueRange;

#define NO_RANGE ((ValueRange){INFINITY, -INFINITY})

/* The numbers in [from, to), or those outside it. NaN is in neither. */
typedef struct {
    double from, to;
    bool outside;
} Interval;

/* Weighted sums of errors e. */
typedef struct {
    double weight;
    double sum;      /* e */
    double squares;  /* e * e */
    double absolute; /* |e| */
} ErrorSums;

typedef struct {
    void (*cross)(const Cross *cross);
    void (*picked_dots)(const PickedDots *dots);
    void (*rough_dots)(const RoughDots *dots);
    void (*scatter)(const Scatter *scatter);

    /* out[column][row] = rows[row][column] */
    void (*transpose)(const double *rows, size_t stride, size_t row_count, size_t column_count,
                      double *out, size_t out_stride);

    /* The integers need not be aligned. */
    void (*convert_integers)(const void *int64s, size_t length, double *out);

    /* out += the summands' total */
    void (*combine)(const Summand *summands, size_t summand_count, size_t length, NumbersOut out);

    /* `out` may be one of the inputs. */
    void (*shift)(Numbers column, double shift, size_t length, NumbersOut out);
    void (*arithmetic)(Arithmetic operation, Numbers a, Numbers b, size_t length, NumbersOut out);

    /* Widens `range` to hold the column's numbers, passing over NaN. Unless `out` is NULL, it does
     * what `shift` does in doubles on the way. */
    void (*widen_range)(const double *column, size_t length, ValueRange *range, double shift,
                        double *out);

    /* The same for the entries that `picks` lists, which go to `out`. */
    void (*pick_and_widen)(const double *column, const uint16_t *picks, size_t count,
                           ValueRange *range, double shift, double *out);

    bool (*all_finite)(const double *column, size_t length);
    /* Lists the places of NaNs and infinities, and counts them. `out` has room for `length`. */
    size_t (*list_not_finite)(const double *column, size_t length, uint16_t *out);
    void (*widen_magnitude)(Numbers column, size_t length, Magnitude *magnitude);

    /* The keys of a random split: hash_number of each row's number, from 0 up to 1. */
    void (*hash_rows)(uint64_t seed, int64_t first_row, size_t length, double *out);

    /* Lists and counts the places of the keys in the interval. `out` has room for `length`. */
    size_t (*select)(const double *keys, Interval interval, size_t length, uint16_t *out);

    /* out[i] = values[rows[i]] - centre. The rows ascend, and `out` may be `values`. */
    void (*gather)(const double *values, const uint16_t *rows, size_t count, double centre,
                   double *out);

    /* out[i] = weights[i] where keys[i] is in the interval, and otherwise 0. NULL weights are 1. */
    void (*weigh)(const double *keys, Interval interval, const double *weights, size_t length,
                  double *out);

    /* Of errors[i] - offset, over the rows whose weights are not 0. */
    ErrorSums (*error_sums)(const double *errors, double offset, const double *weights,
                            size_t length);
} AlgebraKernels;
