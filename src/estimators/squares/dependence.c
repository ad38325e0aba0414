#include "estimators/squares/dependence.h"

enum { MOST_LISTED = 8 };

/* A variance inflation of 1,000: the other columns explain 99.9% of a column. */
static const double COLLINEAR = 1000;

static double norm_of(const SquaresFit *fit, size_t column) {
    return sqrt(fabs(normal_product(fit, column, column).high));
}

static void add_term(Buffer *sum, double factor, const char *name) {
    buffer_add(sum, sum->length ? (factor < 0 ? " - " : " + ") : (factor < 0 ? "-" : ""));
    char digits[DECIMAL_CAPACITY];
    print_to(digits, sizeof digits, name ? "%.7g" : "%.15g", fabs(factor));
    if (!name)
        buffer_add(sum, digits);
    else if (strcmp(digits, "1") == 0)
        buffer_add(sum, name);
    else
        buffer_print(sum, "%s * %s", digits, name);
}

/* Without an intercept a column is not centred, and its offset must not hide how it varies. */
static double size_of(const SquaresFit *fit, size_t column) {
    return fmax(sqrt(normal_spread(fit, column).high), 1e-4 * norm_of(fit, column));
}

/* `size` is the aliased column's. */
static bool term_matters(const SquaresFit *fit, const SparseRow *dependency, size_t term,
                         double size) {
    const double negligible = 1e-9;
    size_t column = (size_t)dependency->columns[term];
    return column >= fit->linear.layout.intercept &&
           fabs(dependency->values.high[term]) * norm_of(fit, column) > negligible * size;
}

static bool is_constant(const SquaresFit *fit, size_t column) {
    const Layout *layout = &fit->linear.layout;
    ColumnOrigin origin = layout->origins[column];
    if (origin.block != DENSE_BLOCK || origin.index < 0)
        return norm_of(fit, column) == 0;
    ValueRange range = layout->ranges[origin.index];
    return range.greatest - range.least <= 0x1p-48 * fabs(range.greatest);
}

/* Adds to `sum` an aliased column less the combination that it equals, in units of the column's own
 * size or of the rounding in that difference, whichever is more. The multiple is an arbitrary one,
 * so that a row which breaks several dependencies cannot make them cancel. */
static void add_dependency(const SquaresFit *fit, size_t aliased, Dd *sum) {
    const Layout *layout = &fit->linear.layout;
    const SparseRow *terms = &fit->solution.dependencies[aliased];
    double size = size_of(fit, aliased);
    Dd constant = dd(-layout_centre(layout, aliased));
    double magnitude = normal_largest_entry(fit, aliased);
    for (size_t e = 0; e < terms->count; e++) {
        size_t j = (size_t)terms->columns[e];
        double centre = j < layout->intercept ? -1 : layout_centre(layout, j);
        if (j < layout->intercept || term_matters(fit, terms, e, size)) {
            constant = dd_add_product(constant, sparse_value(terms, e), dd(centre));
            magnitude += fabs(terms->values.high[e]) * normal_largest_entry(fit, j);
        }
    }
    double unit = size / sqrt(gram_weight(fit->gram).high) + 1e-7 * magnitude;
    Dd multiple = dd((1 + hash_to_unit(hash_number(0, aliased))) / unit);
    sum[aliased] = dd_add(sum[aliased], multiple);
    for (size_t e = 0; e < terms->count; e++)
        if (term_matters(fit, terms, e, size))
            sum[terms->columns[e]] =
                dd_add_product(sum[terms->columns[e]], dd_negate(sparse_value(terms, e)), multiple);
    if (layout->intercept && fabs(constant.high) > 1e-8 * unit)
        sum[0] = dd_add_product(sum[0], constant, multiple);
}

/* A column that was merely constant is ignored in predictions, in whatever order the terms are. */
taut_status find_dependency(const Job *job, SquaresFit *fit) {
    Layout *layout = &fit->linear.layout;
    for (size_t j = 0; j < layout->count; j++) {
        if (!fit->solution.aliased[j] || is_constant(fit, j))
            continue;
        if (!layout->dependency && !(layout->dependency = NEW(job->scratch, Dd, layout->count)))
            return FAIL_MEMORY(job->error);
        add_dependency(fit, j, layout->dependency);
    }
    return TAUT_OK;
}

/* The combination of earlier columns that an aliased one equals, in the user's units. */
static const char *dependency_of(const Job *job, const SquaresFit *fit, size_t aliased) {
    const Layout *layout = &fit->linear.layout;
    const SparseRow *dependency = &fit->solution.dependencies[aliased];
    double scale = layout_scale(layout, fit->view.design, aliased);
    double centre = layout_centre(layout, aliased);
    double size = size_of(fit, aliased);
    double rms = layout->intercept ? norm_of(fit, aliased) / norm_of(fit, 0) : 0;
    bool constant = layout->intercept && rms <= 0x1p-49 * fabs(centre);
    size_t count = constant ? 0 : dependency->count;
    Dd offset = dd(centre);
    if (layout->intercept && dependency->count > 0 && dependency->columns[0] == 0)
        offset = dd_add(offset, sparse_value(dependency, 0));
    double offset_size = fabs(offset.high) + rms;
    for (size_t e = 0; e < count; e++)
        if (term_matters(fit, dependency, e, size))
            offset = dd_add_product(offset, sparse_value(dependency, e),
                                    dd(-layout_centre(layout, (size_t)dependency->columns[e])));
    Buffer sum = {.arena = job->scratch};
    if (fabs(offset.high) > 1e-13 * offset_size)
        add_term(&sum, offset.high / scale, NULL);
    size_t terms = 0;
    for (size_t e = 0; e < count; e++) {
        size_t j = (size_t)dependency->columns[e];
        if (term_matters(fit, dependency, e, size) && ++terms <= MOST_LISTED)
            add_term(&sum,
                     dependency->values.high[e] *
                         (layout_scale(layout, fit->view.design, j) / scale),
                     layout->names[j]);
    }
    if (terms > MOST_LISTED)
        buffer_print(&sum, " ... (%zu more terms)", terms - MOST_LISTED);
    return sum.length ? buffer_string(&sum) : "0";
}

static void explain_aliased(const Job *job, const SquaresFit *fit) {
    const Layout *layout = &fit->linear.layout;
    size_t count = 0;
    for (size_t j = 0; j < layout->count; j++) {
        if (!fit->solution.aliased[j] || ++count > MOST_LISTED)
            continue;
        const char *name = layout->names[j];
        if (normal_column(layout, j).index == NO_CELL)
            notes_add(job->notes, NOTE_ALIASED,
                      "%s has no estimate: no fitted row has that combination of levels.", name);
        else
            notes_add(job->notes, NOTE_ALIASED, "%s has no estimate: in the fitted rows, %s = %s.",
                      name, name, dependency_of(job, fit, j));
    }
    if (count > MOST_LISTED)
        notes_add(job->notes, NOTE_ALIASED,
                  "%zu more columns have no estimate, because earlier columns determine them.",
                  count - MOST_LISTED);
}

/* A column that the others nearly determine always has a partner, though if the blame is shared
 * among many, none of them need be inflated much. */
void explain_dependence(const Job *job, const SquaresFit *fit) {
    const Layout *layout = &fit->linear.layout;
    explain_aliased(job, fit);
    size_t inflated = 0;
    const char *number = NULL;
    for (size_t j = layout->intercept; j < layout->count; j++) {
        if (!(normal_inflation(fit, j) > COLLINEAR))
            continue;
        inflated++;
        /* Indicators alone are inflated by a rare reference level, which is no fault in the model.
         */
        if (layout_value(layout, fit->view.design, j) >= 0)
            number = layout->names[j];
    }
    if (number && inflated == 1)
        notes_add(job->notes, NOTE_COLLINEAR,
                  "The other columns together nearly determine %s. Predictions are unharmed, but "
                  "the coefficients are sensitive to small changes in the data. --penalty ridge "
                  "steadies them.",
                  number);
    else if (number)
        notes_add(job->notes, NOTE_COLLINEAR,
                  "These columns nearly determine each other: %s. Predictions are unharmed, but "
                  "their separate coefficients are sensitive to small changes in the data. "
                  "--penalty ridge steadies them.",
                  normal_name_inflated(job->scratch, fit, COLLINEAR));
}
