#include "estimators/squares/noise.h"

static const double ROUNDING = 0x1p-53;
static const double FINE_ROUNDING = 0x1p-106; /* of double-double */

/* A term that is one factor alone, or NO_INDEX. Every row is in one of its cells. */
static int plain_factor_block(const Design *design, const Layout *layout) {
    for (size_t b = 0; layout->intercept && b < layout->block_count; b++)
        if (design->blocks[b].value == NO_INDEX &&
            design->groupings[design->blocks[b].grouping].factor_count == 1)
            return (int)b;
    return NO_INDEX;
}

void noise_total_by_levels(const Design *design, const Layout *layout, const Gram *gram) {
    int block = plain_factor_block(design, layout);
    if (block == NO_INDEX || gram->shape->precise)
        return;
    const Matrix *by_level = &gram->by_dense[block];
    size_t reference = 0;
    while (layout->blocks[block].columns[reference] != CELL_IS_REFERENCE)
        reference++;
    for (size_t v = 0; v < gram->dense.rows; v++) {
        Dd total = dd_add(dd(0), matrix_get(by_level, reference, v));
        for (size_t j = 0; j < layout->count; j++)
            if (layout->origins[j].block == block)
                total = dd_add(total, matrix_get(by_level, (size_t)layout->origins[j].index, v));
        matrix_set(&gram->dense, v, 0, total);
    }
}

/* Relative errors of each stage. */
typedef struct {
    double reading;
    double summing_dense, summing_by_cell; /* sums by cell are compensated */
    double solving, solving_indicators;
    bool exact_integers;
} Precision;

static void fill_noise(const Design *design, const SquaresFit *fit, const Problem *problem,
                       const Precision *precision, ColumnNoise *noise) {
    const Layout *layout = &fit->linear.layout;
    double weight = gram_weight(fit->gram).high;
    bool totalled = plain_factor_block(design, layout) != NO_INDEX;
    for (size_t j = 0; j <= layout->count; j++) {
        int value = j == layout->count ? (int)layout->dense_count : layout_value(layout, design, j);
        bool dense = problem->columns[j].block == DENSE_BLOCK;
        double squares = problem->norms[j] * problem->norms[j];
        double summing = dense ? precision->summing_dense : precision->summing_by_cell;
        if (value < 0) {
            summing = dense && !totalled ? summing : 0;
            noise[j] =
                (ColumnNoise){.sums = sqrt((summing + precision->solving_indicators) * squares)};
            continue;
        }
        const GramValue *info = &fit->gram->values[value];
        bool exact = precision->exact_integers && !info->magnitude.inexact;
        double magnitude = exact ? 0 : sqrt(squares + info->shift * info->shift * weight);
        noise[j] = (ColumnNoise){
            .sums = sqrt(summing * fmax(squares, info->as_added) + precision->solving * squares),
            .values = precision->reading * magnitude,
            .uncertainty = 8 * ROUNDING * magnitude,
        };
    }
}

void noise_of_solving(const Design *design, const SquaresFit *fit, const Problem *problem,
                      ColumnNoise *noise) {
    bool precise = fit->gram->shape->precise;
    /* Eliminating sums over every level, and corrects itself if it works in doubles. */
    double solving = problem->eliminated != ELIMINATE_NOTHING ? 64 * FINE_ROUNDING
                     : problem->precise                       ? 4 * FINE_ROUNDING
                                                              : 4 * ROUNDING;
    Precision precision = {
        .reading = precise ? 2 * FINE_ROUNDING : ROUNDING,
        .summing_dense = precise ? 4 * FINE_ROUNDING : 16 * ROUNDING,
        .summing_by_cell = precise ? 4 * FINE_ROUNDING : 2 * ROUNDING,
        .solving = solving,
        .solving_indicators = solving,
        .exact_integers = precise,
    };
    fill_noise(design, fit, problem, &precision, noise);
}

void noise_of_applying(const Design *design, const SquaresFit *fit, const Problem *problem,
                       ColumnNoise *noise) {
    fill_noise(design, fit, problem, &(Precision){.reading = ROUNDING, .solving = ROUNDING}, noise);
}
