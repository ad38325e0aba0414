/* Type II tests: what a term adds to all the others, but for those that contain it, its relatives.
 *
 * That is Wald's statistic for dropping the term and its relatives, less the one for dropping the
 * relatives alone. Under classical errors it is the fall in the residual sum of squares, and under
 * others it is what R's car::Anova gives.
 *
 * An aliased column that stays can stand in for some that are dropped. So the hypothesis is not
 * that their coefficients are 0, but that they are a combination of such columns' dependencies. */
#include "checks/tests.h"
#include "design/term_columns.h"

typedef struct {
    const MatrixWork *work;
    const taut_model *model;
    const Fit *fit;
    bool *dropped;   /* for each column */
    size_t *columns; /* those that are dropped and have estimates, in the order of dropping */
    size_t *places;  /* of each such column in that list, from 1 */
    size_t count;
} Dropping;

static bool contains(Term whole, Term part) {
    size_t found = 0;
    for (size_t i = 0; i < whole.count && found < part.count; i++)
        found += whole.variables[i] == part.variables[found];
    return found == part.count;
}

static void drop_term(Dropping *dropping, size_t term) {
    const Layout *layout = model_layout(dropping->model);
    const BoundTerm *bound = &dropping->model->design->bound_terms[term];
    for (size_t j = layout->intercept; j < layout->count; j++) {
        if (!term_has_column(bound, layout->origins[j]))
            continue;
        dropping->dropped[j] = true;
        if (!dropping->fit->aliased[j]) {
            dropping->columns[dropping->count++] = j;
            dropping->places[j] = dropping->count;
        }
    }
}

/* Writes the part of an aliased column's dependency that is dropped, if that is more than rounding.
 */
static bool find_stand_in(const Dropping *dropping, size_t aliased, const Matrix *row) {
    const double negligible = 1e-18;
    const double *spreads = dropping->fit->spreads;
    const SparseRow *dependency = &dropping->fit->dependencies[aliased];
    bool found = false;
    for (size_t e = 0; spreads[aliased] > 0 && e < dependency->count; e++) {
        size_t j = (size_t)dependency->columns[e];
        double weight = dependency->values.high[e];
        if (dropping->places[j] && weight * weight * spreads[j] > negligible * spreads[aliased]) {
            matrix_set(row, 0, dropping->places[j] - 1, sparse_value(dependency, e));
            found = true;
        }
    }
    return found;
}

/* The vectors of wald_test, for the columns dropped so far. */
static taut_status list_vectors(const Dropping *dropping, Matrix *vectors) {
    const Fit *fit = dropping->fit;
    const LinearPredictor *linear = &fit->predictor.linear;
    size_t aliased = 0;
    for (size_t j = 0; fit->dependencies && j < linear->layout.count; j++)
        aliased += fit->aliased[j] && !dropping->dropped[j];
    TRY(matrix_new(dropping->work->arena, aliased + 1, dropping->count, true, vectors,
                   dropping->work->error));
    size_t count = 0;
    for (size_t j = 0; aliased && j < linear->layout.count; j++) {
        Matrix row = matrix_part(vectors, count, 0, 1, dropping->count);
        count += fit->aliased[j] && !dropping->dropped[j] && find_stand_in(dropping, j, &row);
    }
    for (size_t i = 0; i < dropping->count; i++)
        matrix_set(vectors, count, i, linear->coefficients[dropping->columns[i]]);
    vectors->rows = count + 1;
    return TAUT_OK;
}

enum { RELATIVES, WITH_TERM, STAGES };

/* One covariance serves both tests, so that its rounding cancels in their difference. */
static taut_status test_stages(const Dropping *dropping, const Matrix vectors[STAGES],
                               Wald walds[STAGES]) {
    Matrix covariance;
    TRY(covariance_of_columns(dropping->work, dropping->model, dropping->columns, dropping->count,
                              &covariance));
    for (size_t stage = 0; stage < STAGES; stage++) {
        size_t count = vectors[stage].columns;
        Matrix part = matrix_part(&covariance, 0, 0, count, count);
        TRY(wald_test(dropping->work, &dropping->model->predictor.linear, &part, &vectors[stage],
                      &walds[stage]));
    }
    return TAUT_OK;
}

taut_status test_term(const MatrixWork *work, const taut_model *model, const Fit *fit, size_t term,
                      taut_test *test, const char **failure) {
    const Terms *terms = &model->design->terms;
    size_t count = model_layout(model)->count;
    Dropping dropping = {.work = work,
                         .model = model,
                         .fit = fit,
                         .dropped = NEW(work->arena, bool, count),
                         .columns = NEW(work->arena, size_t, count),
                         .places = NEW(work->arena, size_t, count)};
    TRY(arena_check(work->arena, work->error));
    Matrix vectors[STAGES];
    for (size_t t = 0; t < terms->count; t++)
        if (t != term && contains(terms->terms[t], terms->terms[term]))
            drop_term(&dropping, t);
    TRY(list_vectors(&dropping, &vectors[RELATIVES]));
    drop_term(&dropping, term);
    TRY(list_vectors(&dropping, &vectors[WITH_TERM]));

    *test = test_undefined(model, dropping.count - vectors[RELATIVES].columns);
    if (!model_has_covariance(model))
        return TAUT_OK;
    for (size_t i = 0; i < dropping.count; i++) {
        if (covariance_is_withdrawn(model, dropping.columns[i])) {
            *failure = wald_failure(true);
            return TAUT_OK;
        }
    }
    Wald walds[STAGES];
    TRY(test_stages(&dropping, vectors, walds));
    Dd wald = dd_subtract(walds[WITH_TERM].statistic, walds[RELATIVES].statistic);
    if (!isnan(wald.high))
        test->df = (double)walds[WITH_TERM].degrees - (double)walds[RELATIVES].degrees;
    if (test->df > 0)
        test_conclude(model, wald, test, failure);
    else
        *failure = "it adds nothing that the rest of the model does not already hold";
    return TAUT_OK;
}
