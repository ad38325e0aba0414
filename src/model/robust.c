/* The sandwich C M C. The bread C is the inverse of X'WX. The meat M is the sum of s s', where s is
 * the score of each row (White 1980) or the total score of each cluster (Liang and Zeger 1986).
 * The corrections for small samples are those of R's sandwich package. */
#include "model/robust.h"

#include "base/threads.h"
#include "design/leverage.h"
#include "kernels/kernels.h"
#include "model/normal.h"
#include "model/robust_passes.h"

typedef struct {
    Job *job;
    Fit *fit;
    Arena *arena; /* for this attempt alone */
    bool precise;
    Matrix meat;       /* `high` is NULL if it is undefined */
    double correction; /* for the sample's size */
} Sandwich;

static taut_status gather_scores(const Sandwich *sandwich, const PassKind *kind, void **state) {
    enum { GUESSED_CLUSTERS = 256 };
    Job *job = sandwich->job;
    const Fit *fit = sandwich->fit;
    bool leave_out = fit->std_errors == SE_HC3;
    double residual_sum = fit->squares.residual_sum.high;
    ScoresRequest request = {
        .plane = fit->plane,
        .rows = fit->rows,
        .scale = residual_sum > 0 ? 1 / sqrt(residual_sum) : 0,
        .inverse = leave_out ? fit->squares.inverse : (Matrix){0},
        .expected_rows = (size_t)fit->row_count,
    };
    request.plane.precise = sandwich->precise;
    size_t width = fit->plane.layout.count;
    Pass pass = {kind, &request, NULL};
    Scan scan = {
        .design = job->design,
        .precise = sandwich->precise,
        .numbered = leave_out,
        .state_bytes = width * (width + GUESSED_CLUSTERS) * sizeof(double),
        .passes = &pass,
        .pass_count = 1,
    };
    TRY(executor_run(&job->executor, &scan, sandwich->arena));
    *state = pass.state;
    return TAUT_OK;
}

static taut_status new_square(const Sandwich *sandwich, Arena *arena, Matrix *matrix) {
    size_t count = sandwich->fit->plane.layout.count;
    return matrix_new(arena, count, count, sandwich->precise, matrix, sandwich->job->error);
}

static void explain_pinned(const Job *job, const ScoreProducts *products) {
    int64_t others = products->pinned - 1;
    const char *more =
        others ? arena_print(job->arena, " (and %s more)", grouped(others).text) : "";
    notes_add(job->notes, NOTE_NO_STD_ERRORS,
              "There are no hc3 standard errors: the fit passes through %s %lld%s whatever the "
              "target is there, as it does through the only row of a level. Use --se hc1, or merge "
              "rare levels.",
              job->executor.source->name ? "line" : "row", (long long)products->pinned_line,
              more ? more : "");
}

static taut_status meat_of_rows(Sandwich *sandwich) {
    const Fit *fit = sandwich->fit;
    const Layout *layout = &fit->plane.layout;
    void *state = NULL;
    TRY(gather_scores(sandwich, &score_products_pass, &state));
    ScoreProducts *products = state;
    if (products->pinned) {
        explain_pinned(sandwich->job, products);
        return TAUT_OK;
    }
    TRY(gram_recentre(&products->gram, layout->centres, sandwich->job->error));
    TRY(new_square(sandwich, sandwich->arena, &sandwich->meat));
    for (size_t i = 0; i < layout->count; i++)
        for (size_t j = 0; j <= i; j++)
            matrix_set(
                &sandwich->meat, i, j,
                gram_entry(&products->gram, normal_column(layout, i), normal_column(layout, j)));
    sandwich->correction =
        fit->std_errors == SE_HC1 ? (double)fit->row_count / (double)fit->df_residual : 1;
    return TAUT_OK;
}

/* meat += s s', in the lower triangle. */
static void add_outer_product(const Matrix *meat, const Entry *entries, size_t count) {
    for (size_t a = 0; a < count; a++) {
        for (size_t b = 0; b <= a; b++) {
            bool ordered = entries[a].column >= entries[b].column;
            size_t i = entries[ordered ? a : b].column;
            size_t j = entries[ordered ? b : a].column;
            Dd sum = matrix_get(meat, i, j);
            matrix_set(meat, i, j,
                       meat->low ? dd_add_product(sum, entries[a].value, entries[b].value)
                                 : dd(sum.high + entries[a].value.high * entries[b].value.high));
        }
    }
}

static void add_panel(const Matrix *meat, const Matrix *panel, size_t filled) {
    Matrix part = matrix_part(panel, 0, 0, panel->rows, filled);
    matrix_add_cross(meat, &part, &part, CROSS_LOWER);
    matrix_clear(panel);
}

/* Clusters that touch many of the columns are multiplied out a panel at a time, zeros and all. */
static taut_status add_clusters(const Sandwich *sandwich, const ClusterReader *reader) {
    enum { PANEL_CLUSTERS = 128, VECTOR_ADVANTAGE = 6 };
    const Matrix *meat = &sandwich->meat;
    Matrix panel;
    TRY(matrix_new(sandwich->arena, meat->rows, PANEL_CLUSTERS, sandwich->precise, &panel,
                   sandwich->job->error));
    size_t filled = 0;
    for (size_t cluster = 0; cluster < reader->count; cluster++) {
        size_t count = cluster_read(reader, cluster);
        if (count * VECTOR_ADVANTAGE < meat->rows) {
            add_outer_product(meat, reader->entries, count);
            continue;
        }
        for (size_t i = 0; i < count; i++)
            matrix_set(&panel, reader->entries[i].column, filled, reader->entries[i].value);
        if (++filled == PANEL_CLUSTERS) {
            add_panel(meat, &panel, filled);
            filled = 0;
        }
    }
    add_panel(meat, &panel, filled);
    return TAUT_OK;
}

static taut_status meat_of_clusters(Sandwich *sandwich) {
    Job *job = sandwich->job;
    Fit *fit = sandwich->fit;
    void *sums = NULL;
    ClusterReader reader;
    TRY(gather_scores(sandwich, &cluster_scores_pass, &sums));
    TRY(cluster_reader_init(&reader, sums, &fit->plane.layout, sandwich->arena, job->error));
    double clusters = (double)reader.count;
    fit->test_degrees = clusters - 1;
    if (reader.count < 2) {
        notes_add(job->notes, NOTE_NO_STD_ERRORS,
                  "There are no standard errors: every fitted row has the same %s, and clustered "
                  "errors come from the differences between clusters.",
                  job->design->spec.cluster);
        return TAUT_OK;
    }
    sandwich->correction =
        clusters / (clusters - 1) * (double)(fit->row_count - 1) / (double)fit->df_residual;
    TRY(new_square(sandwich, sandwich->arena, &sandwich->meat));
    return add_clusters(sandwich, &reader);
}

/* Both factors of a product must have low words, or neither. */
static taut_status make_bread(const Sandwich *sandwich, Matrix *bread) {
    *bread = sandwich->fit->squares.inverse;
    if (!sandwich->precise)
        bread->low = NULL;
    else if (!bread->low)
        bread->low = NEW(sandwich->arena, double, bread->rows * bread->stride);
    return arena_check(sandwich->arena, sandwich->job->error);
}

static bool is_sparse(const Matrix *matrix) {
    enum { SPARSE_DISADVANTAGE = 16 };
    size_t entries = 0;
    for (size_t i = 0; i < matrix->rows; i++)
        for (size_t j = 0; j < matrix->columns; j++)
            entries += matrix_get(matrix, i, j).high != 0;
    return entries * SPARSE_DISADVANTAGE < matrix->rows * matrix->columns;
}

/* C M. No row is in two levels of one factor, so a large factor leaves M nearly all zeros. */
static taut_status multiply_half(const Sandwich *sandwich, const Matrix *bread, Matrix *half) {
    const Matrix *meat = &sandwich->meat;
    Matrix product;
    TRY(new_square(sandwich, sandwich->arena, &product));
    if (!is_sparse(meat)) {
        CrossPlan plan = {.threads = threads_to_use(sandwich->job->options.threads)};
        matrix_add_cross_as(&product, bread, meat, plan);
        *half = product;
        return TAUT_OK;
    }
    for (size_t i = 0; i < meat->rows; i++) {
        for (size_t j = 0; j < meat->columns; j++) {
            Summand term = {numbers_of(matrix_row(bread, j)), 0, matrix_get(meat, i, j)};
            if (term.factor.high != 0)
                kernels()->algebra->combine(&term, 1, meat->rows, matrix_row(&product, i));
        }
    }
    return matrix_transpose(sandwich->arena, &product, half, sandwich->job->error);
}

/* Takes each run of dense columns whole, and each factor column's diagonal entry alone. */
static taut_status multiply_out(const Sandwich *sandwich, Matrix *covariance) {
    const Layout *layout = &sandwich->fit->plane.layout;
    size_t count = layout->count;
    Matrix bread;
    Matrix half;
    matrix_mirror(&sandwich->meat);
    TRY(make_bread(sandwich, &bread));
    TRY(multiply_half(sandwich, &bread, &half));
    TRY(new_square(sandwich, sandwich->job->arena, covariance));
    for (size_t first = 0, end = 1; first < count; first = end++) {
        bool dense = layout->origins[first].block == DENSE_BLOCK;
        while (dense && end < count && layout->origins[end].block == DENSE_BLOCK)
            end++;
        size_t from = dense ? 0 : first;
        Matrix left = matrix_part(&half, first, 0, end - first, count);
        Matrix right = matrix_part(&bread, from, 0, end - from, count);
        Matrix out = matrix_part(covariance, first, from, left.rows, right.rows);
        matrix_add_cross(&out, &left, &right, 0);
    }
    matrix_mirror(covariance);
    return TAUT_OK;
}

/* Of a coefficient as the user sees it. */
static double variance_of(const Layout *layout, const Matrix *covariance, size_t column) {
    return column < layout->intercept ? leverage_of_origin(layout, covariance).high
                                      : matrix_get(covariance, column, column).high;
}

/* When a coefficient's scores cancel within every cluster, as a level's do within its own rows, its
 * variance is rounding error: far below the classical one, which here is C / degrees. */
static bool has_vanished(const Fit *fit, size_t column) {
    const Layout *layout = &fit->plane.layout;
    if (fit->std_errors != SE_CLUSTER || fit->variance == 0)
        return false;
    double classical =
        variance_of(layout, &fit->squares.inverse, column) / (double)fit->df_residual;
    return fabs(variance_of(layout, &fit->covariance, column)) < 1e-20 * classical;
}

/* A variance far smaller than the terms that it was summed from has lost digits. That happens when
 * the spread differs by orders of magnitude between rows, however well conditioned the fit is. */
static bool kept_its_digits(const Sandwich *sandwich) {
    const double tolerated_cancellation = 1e5;
    const Fit *fit = sandwich->fit;
    const Layout *layout = &fit->plane.layout;
    for (size_t j = 0; j < layout->count; j++) {
        const double *bread = matrix_row(&fit->squares.inverse, j).high;
        double terms = 0;
        for (size_t k = 0; k < layout->count; k++)
            terms += bread[k] * (bread[k] * matrix_get(&sandwich->meat, k, k).high);
        if (terms > tolerated_cancellation * variance_of(layout, &fit->covariance, j) &&
            !has_vanished(fit, j))
            return false;
    }
    return true;
}

static taut_status attempt(Sandwich *sandwich, bool *settled) {
    Fit *fit = sandwich->fit;
    *settled = true;
    TRY(fit->std_errors == SE_CLUSTER ? meat_of_clusters(sandwich) : meat_of_rows(sandwich));
    if (!sandwich->meat.high)
        return TAUT_OK;
    TRY(multiply_out(sandwich, &fit->covariance));
    fit->variance = fit->squares.residual_sum.high * sandwich->correction;
    *settled = sandwich->precise || kept_its_digits(sandwich);
    return TAUT_OK;
}

/* A standard error of 1e-17 would pass for certainty. */
static void withdraw_vanished(const Job *job, const Fit *fit) {
    const Layout *layout = &fit->plane.layout;
    int64_t count = 0;
    const char *example = NULL;
    for (size_t j = 0; j < layout->count; j++) {
        if (!has_vanished(fit, j))
            continue;
        matrix_set(&fit->covariance, j, j, dd(NAN));
        example = layout->names[j];
        count++;
    }
    if (count)
        notes_add(job->notes, NOTE_NO_STD_ERRORS,
                  "%s of the coefficients, such as %s, cannot have a clustered standard error: the "
                  "model fits each %s separately, which leaves no differences between clusters to "
                  "judge them by.",
                  grouped(count).text, example, job->design->spec.cluster);
}

taut_status robust_covariance(Job *job, Fit *fit) {
    bool precise = fit->gram->shape->precise || fit->plane.precise;
    for (bool settled = false; !settled; precise = true) {
        Arena scratch = {0};
        Sandwich sandwich = {.job = job, .fit = fit, .arena = &scratch, .precise = precise};
        taut_status status = attempt(&sandwich, &settled);
        arena_free(&scratch);
        TRY(status);
    }
    if (fit->covariance.high)
        withdraw_vanished(job, fit);
    return TAUT_OK;
}
