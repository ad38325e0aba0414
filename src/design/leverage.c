#include "design/leverage.h"

static double quadratic_form(const Matrix *inverse, const Entry *entries, size_t count) {
    double total = 0;
    for (size_t i = 0; i < count; i++) {
        const double *line = matrix_row(inverse, entries[i].column).high;
        double before = 0;
        for (size_t j = 0; j < i; j++)
            before += line[entries[j].column] * entries[j].value.high;
        double value = entries[i].value.high;
        total += value * (2 * before + line[entries[i].column] * value);
    }
    return total;
}

static double precise_quadratic_form(const Matrix *inverse, const Entry *entries, size_t count) {
    Dd total = dd(0);
    for (size_t i = 0; i < count; i++) {
        Dd line = dd(0);
        for (size_t j = 0; j < count; j++)
            line = dd_add_product(line, matrix_get(inverse, entries[i].column, entries[j].column),
                                  entries[j].value);
        total = dd_add_product(total, line, entries[i].value);
    }
    return total.high;
}

double leverage_of_row(const Plane *plane, const Matrix *inverse, const Design *design,
                       const Rows *rows, size_t row, Entry *entries) {
    size_t count = 0;
    if (!layout_row(&plane->layout, design, rows, row, entries, &count))
        return NAN;
    return plane->precise ? precise_quadratic_form(inverse, entries, count)
                          : quadratic_form(inverse, entries, count);
}
