/* Features that give the target away. It reads no rows: the fit's sums are enough. */
#include "checks/case.h"

#include "estimators/squares/normal.h"

enum {
    FEWEST_SPARE_ROWS = 5,             /* with fewer, a near-perfect fit may be luck */
    FEWEST_ROWS_FOR_MANY_COLUMNS = 20, /* the same, if the suspects are picked from thousands */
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

static Suspects suspects_of(const SquaresFit *fit) {
    size_t columns[MOST_SUSPECTS + 1];
    Suspects suspects = {.count = find_suspects(fit, columns)};
    memcpy(suspects.columns, columns, suspects.count * sizeof *columns);
    columns[suspects.count] = fit->linear.layout.count;
    for (size_t i = 0; i <= suspects.count; i++)
        for (size_t j = 0; j <= i; j++)
            suspects.products[i][j] = i == j ? normal_spread(fit, columns[i])
                                             : centred_product(fit, columns[i], columns[j]);
    return suspects;
}

/* The residual sum of the target on a constant and the first 1, 2, ... of the suspects. */
static void eliminate(const Suspects *suspects, double *residual_sums) {
    size_t count = suspects->count;
    Dd products[MOST_SUSPECTS + 1][MOST_SUSPECTS + 1];
    memcpy(products, suspects->products, sizeof products);
    for (size_t k = 0; k < count; k++) {
        double spread = suspects->products[k][k].high;
        bool independent = spread > 0 && products[k][k].high > 1e-12 * spread;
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
static bool all_known_ahead(const taut_model *model, const size_t *columns, size_t count) {
    const Design *design = model->design;
    for (size_t i = 0; i < count; i++) {
        ColumnOrigin origin = model_layout(model)->origins[columns[i]];
        if (origin.block != DENSE_BLOCK ||
            !slot_reads_only(design, design->values[origin.index].slot, is_known_ahead))
            return false;
    }
    return true;
}

static void note_leak(const Case *subject, const size_t *columns, size_t count, double miss) {
    const taut_model *model = subject->result->model;
    Buffer text = {.arena = subject->study->job->scratch};
    for (size_t i = 0; i < count; i++) {
        const char *separator = i + 1 < count ? ", " : " and ";
        buffer_print(&text, "%s%s", i > 0 ? separator : "", model->coefficients[columns[i]].name);
    }
    buffer_print(&text, " %s %s", count == 1 ? "reproduces" : "reproduce",
                 design_target(model->design)->label);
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
    const Fit *fit = study_final_fit(subject->study, subject->model);
    Suspects suspects = {0};
    if (fit->squares && !subject->result->model->given &&
        fit->squares->df_residual >= FEWEST_SPARE_ROWS)
        suspects = suspects_of(fit->squares);
    else if (fit->suspects && fit->row_count >= FEWEST_ROWS_FOR_MANY_COLUMNS)
        suspects = *fit->suspects;
    double spread = suspects.products[suspects.count][suspects.count].high;
    if (spread == 0)
        return;
    double residual_sums[MOST_SUSPECTS + 1];
    eliminate(&suspects, residual_sums);
    double degrees = (double)fit->row_count - 1;
    for (size_t used = 1; used <= suspects.count; used++) {
        double miss = sqrt(residual_sums[used] / spread * degrees / (degrees - (double)used));
        if (miss <= ALMOST_EXACT) {
            if (!all_known_ahead(subject->result->model, suspects.columns, used))
                note_leak(subject, suspects.columns, used, miss);
            return;
        }
    }
}
