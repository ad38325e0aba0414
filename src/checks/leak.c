/* Features that give the target away. It reads no rows: the fit's sums are enough. */
#include "checks/case.h"

#include "estimators/squares/normal.h"

enum {
    MOST_SUSPECTS = 5,
    FEWEST_SPARE_ROWS = 5, /* with fewer, a near-perfect fit may be luck */
};

/* The residuals' standard deviation, as a share of the target's. */
static const double ALMOST_EXACT = 0.01;

/* How much the residual sum would rise without a column. */
static double importance(const SquaresFit *fit, size_t column) {
    double coefficient = fit->solution.coefficients[column].high;
    double variance = inverse_entry(&fit->solution.inverse, column, column).high;
    return variance > 0 ? coefficient / variance * coefficient : 0;
}

/* Given the columns that hold the answer, the others have no importance. Adding columns one by one
 * instead would miss a target that is the difference of two similar ones. */
static size_t find_suspects(const SquaresFit *fit, size_t suspects[MOST_SUSPECTS + 1]) {
    size_t count = 0;
    for (size_t j = fit->linear.layout.intercept; j < fit->linear.layout.count; j++) {
        if (!(importance(fit, j) > 0))
            continue;
        size_t place = count;
        for (; place > 0 && importance(fit, suspects[place - 1]) < importance(fit, j); place--)
            suspects[place] = suspects[place - 1];
        suspects[place] = j;
        count += count < MOST_SUSPECTS;
    }
    return count;
}

static Dd centred_product(const SquaresFit *fit, size_t first, size_t second) {
    GramColumn a = normal_column(&fit->linear.layout, first);
    GramColumn b = normal_column(&fit->linear.layout, second);
    Dd mean = dd_divide(gram_entry(fit->gram, b, GRAM_CONSTANT), gram_weight(fit->gram));
    return dd_subtract(gram_entry(fit->gram, a, b),
                       dd_multiply(gram_entry(fit->gram, a, GRAM_CONSTANT), mean));
}

/* The residual sum of the last column on a constant and the first 1, 2, ... of the others. */
static void eliminate(const SquaresFit *fit, const size_t *columns, size_t count,
                      double *residual_sums) {
    Dd products[MOST_SUSPECTS + 1][MOST_SUSPECTS + 1];
    for (size_t i = 0; i <= count; i++)
        for (size_t j = 0; j <= i; j++)
            products[i][j] = centred_product(fit, columns[i], columns[j]);
    for (size_t k = 0; k < count; k++) {
        bool independent = products[k][k].high > 1e-12 * normal_spread(fit, columns[k]).high &&
                           normal_spread(fit, columns[k]).high > 0;
        for (size_t i = k + 1; independent && i <= count; i++) {
            Dd factor = dd_negate(dd_divide(products[i][k], products[k][k]));
            for (size_t j = k + 1; j <= i; j++)
                products[i][j] = dd_add_product(products[i][j], factor, products[j][k]);
        }
        residual_sums[k + 1] = fmax(products[count][count].high, 0);
    }
}

/* A moving mean that stands alone includes its own row. */
static bool is_known_ahead(const Design *design, const ColumnRequest *column) {
    const Program *program = &design->program;
    return column->looks_back
               ? program->lags[column->column - program->schema->count]->operation == OP_LAG
               : is_time_of_split(design, column);
}

/* Lags and functions of the time give nothing away, however well they fit. */
static bool all_known_ahead(const SquaresFit *fit, const size_t *columns, size_t count) {
    const Design *design = fit->view.design;
    for (size_t i = 0; i < count; i++) {
        ColumnOrigin origin = fit->linear.layout.origins[columns[i]];
        if (origin.block != DENSE_BLOCK ||
            !slot_reads_only(design, design->values[origin.index].slot, is_known_ahead))
            return false;
    }
    return true;
}

static void note_leak(const Case *subject, const SquaresFit *fit, const size_t *columns,
                      size_t count, double miss) {
    Buffer text = {.arena = subject->study->job->scratch};
    for (size_t i = 0; i < count; i++) {
        const char *separator = i + 1 < count ? ", " : " and ";
        buffer_print(&text, "%s%s", i > 0 ? separator : "", fit->linear.layout.names[columns[i]]);
    }
    buffer_print(&text, " %s %s", count == 1 ? "reproduces" : "reproduce",
                 design_target(fit->view.design)->label);
    if (miss < 1e-6)
        buffer_add(&text, " exactly");
    else
        buffer_print(&text, " to within %.2g%% of its standard deviation", 100 * miss);
    notes_add(&subject->result->notes, NOTE_LEAK,
              "%s. If %s not known until the target is, the test error is too good to be true: "
              "leave %s out.",
              buffer_string(&text), count == 1 ? "it is" : "they are", count == 1 ? "it" : "them");
}

void check_leak(Case *subject) {
    const SquaresFit *fit = study_final_fit(subject->study, subject->model)->squares;
    if (!fit || subject->result->model->given)
        return;
    size_t target = fit->linear.layout.count;
    double spread = normal_spread(fit, target).high;
    if (spread == 0 || fit->df_residual < FEWEST_SPARE_ROWS)
        return;
    size_t columns[MOST_SUSPECTS + 1];
    double residual_sums[MOST_SUSPECTS + 1];
    size_t count = find_suspects(fit, columns);
    columns[count] = target;
    eliminate(fit, columns, count, residual_sums);
    double degrees = (double)fit->row_count - 1;
    for (size_t used = 1; used <= count; used++) {
        double miss = sqrt(residual_sums[used] / spread * degrees / (degrees - (double)used));
        if (miss <= ALMOST_EXACT) {
            if (!all_known_ahead(fit, columns, used))
                note_leak(subject, fit, columns, used, miss);
            return;
        }
    }
}
