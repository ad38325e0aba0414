#include "numeric/moments.h"

#include "kernels/kernels.h"

/* About one of its own values, so that no digits are lost to a large mean. */
Moments moments_of_weighted(const double *values, const double *weights, size_t count) {
    size_t first = 0;
    while (first < count && weights[first] == 0)
        first++;
    if (first == count)
        return (Moments){0};
    ErrorSums sums = kernels()->algebra->error_sums(values, values[first], weights, count);
    return moments_about(values[first], sums.weight, sums.sum, sums.squares);
}
