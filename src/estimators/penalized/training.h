/* One training set, in the units in which its columns are penalized.
 *
 * Z is the matrix of those columns and then the target, and G = Z'WZ / (the sum of the weights).
 * A vector of coefficients b has -1 for the target, so the mean squared error is b'Gb, and Gb is
 * the gradient of half of it. In a wide table G is never formed. */
#pragma once

#include "estimators/penalized/segments.h"

typedef struct {
    size_t count; /* of columns; the arrays have one more entry, for the target */
    double weight;
    double *means;
    double *spreads; /* the weighted sum of squares about the mean */
    /* The column that is not penalized: the intercept, or a constant that stands in for it. If
     * there is one, Z is centred. Otherwise this is NO_INDEX. */
    int free_column;
    double *factors;     /* from the working basis to Z; 0 for a column that cannot be used */
    double *norms;       /* the square roots of G's diagonal */
    double *covariances; /* G's last row */
    uint32_t *usable;    /* the columns whose norms are not 0 */
    size_t usable_count;

    bool wide;
    Matrix matrix; /* G or, if it is wide, a matrix M for which G = MM' */
    /* If it is wide: M with each row scaled to a norm of INT16_MAX, and room for a vector */
    int16_t *rough;
    float *rough_vector;
    Summand *summands;
    double *scratch;
} TrainingSet;

/* The set must have some rows. A tuning fold takes the units of the `whole` fit, for which that is
 * NULL. In its own, a column that is still small in a backtest's first rows would go nearly
 * unpenalized, and its wild predictions would choose the penalty. */
taut_status training_build(Arena *arena, const Segments *segments, SegmentSet set,
                           const TrainingSet *whole, TrainingSet *training, taut_error *error);

/* No more columns than this can be independent. */
static inline size_t training_most_rank(const TrainingSet *training) {
    return size_min(training->usable_count, training->matrix.columns);
}

static inline double vector_dot(const double *a, const double *b, size_t length) {
    return numbers_dot((Numbers){a, NULL}, (Numbers){b, NULL}, length).high;
}

typedef struct {
    const uint32_t *items;
    size_t count;
} ColumnList;

static inline ColumnList training_usable(const TrainingSet *training) {
    return (ColumnList){training->usable, training->usable_count};
}

/* Sets out[j] to entry j of G * vector, for each listed column j. */
void training_multiply(const TrainingSet *training, const double *vector, ColumnList columns,
                       double *out);

/* The same for a wide set, from a quarter of the memory. Returns how far off an entry may be. */
double training_multiply_roughly(const TrainingSet *training, const double *vector,
                                 ColumnList columns, double *out);

enum { MOST_ENTRY_ROWS = 24 };

/* The entries of G in some rows and columns. */
void training_entries(const TrainingSet *training, ColumnList rows, ColumnList columns,
                      const Matrix *out);

/* Converts coefficients from Z's units to the working basis, and finds the free one. */
void training_to_working(const TrainingSet *training, double *coefficients);

/* The size of a vector's terms, to which the rounding in G * vector is proportional. */
double training_size(const TrainingSet *training, const double *vector);
