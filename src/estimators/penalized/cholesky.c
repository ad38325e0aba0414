/* Rows are taken a band at a time, so that nearly all the work is in the matrix kernels. Removing a
 * row is by Givens rotations: Golub and Van Loan, Matrix Computations, section 6.5. */
#include "estimators/penalized/cholesky.h"

#include "kernels/kernels.h"

enum { BAND = WIDEST_LANES };

taut_status cholesky_init(Arena *arena, const TrainingSet *training, size_t capacity,
                          Cholesky *factor, taut_error *error) {
    size_t room = capacity + size_min(training->usable_count, MOST_ENTRY_ROWS);
    *factor = (Cholesky){
        .training = training,
        .capacity = capacity,
        .members = NEW_RAW(arena, uint32_t, room),
        .reciprocals = NEW_RAW(arena, double, room),
        .cosines = NEW_RAW(arena, double, room),
        .sines = NEW_RAW(arena, double, room),
    };
    TRY(arena_check(arena, error));
    TRY(matrix_new_raw(arena, 3, room, false, &factor->scratch, error));
    TRY(matrix_new_raw(arena, 2, room, false, &factor->sides, error));
    return matrix_new_raw(arena, room, room, false, &factor->lower, error);
}

static double *row_of(const Cholesky *factor, size_t row) {
    return factor->lower.high + row * factor->lower.stride;
}

/* Takes off the products of the first `done` entries of `vectors` and of L's next `count` rows. */
static void subtract_known(const Cholesky *factor, const Matrix *vectors, size_t done,
                           size_t count) {
    Matrix out = matrix_part(vectors, 0, done, vectors->rows, count);
    Matrix known = matrix_part(vectors, 0, 0, vectors->rows, done);
    Matrix band = matrix_part(&factor->lower, done, 0, count, done);
    matrix_add_cross(&out, &known, &band, CROSS_SUBTRACT);
}

/* Forward substitution within L's rows and columns from `from` to `to`. */
static void substitute(const Cholesky *factor, double *vector, size_t from, size_t to) {
    for (size_t i = from; i < to; i++) {
        const double *row = row_of(factor, i);
        double rest = vector[i];
        for (size_t j = from; j < i; j++)
            rest -= row[j] * vector[j];
        vector[i] = rest * factor->reciprocals[i];
    }
}

/* The same for a whole band, in a form that the compiler unrolls and keeps in registers. */
static void substitute_band(const Cholesky *factor, double *vector, size_t from) {
    const double *corner = row_of(factor, from) + from;
    double solved[BAND];
#pragma GCC unroll 8
    for (size_t i = 0; i < BAND; i++) {
        double rest = vector[from + i];
#pragma GCC unroll 8
        for (size_t j = 0; j < i; j++)
            rest -= corner[i * factor->lower.stride + j] * solved[j];
        vector[from + i] = solved[i] = rest * factor->reciprocals[from + i];
    }
}

static void solve_forwards(const Cholesky *factor, const Matrix *vectors, size_t from,
                           size_t count) {
    for (size_t done = from; done < count; done += BAND) {
        size_t end = size_min(done + BAND, count);
        subtract_known(factor, vectors, done, end - done);
        for (size_t v = 0; v < vectors->rows; v++) {
            if (end - done == BAND)
                substitute_band(factor, matrix_row(vectors, v).high, done);
            else
                substitute(factor, matrix_row(vectors, v).high, done, end);
        }
    }
}

static void solve_backwards(const Cholesky *factor, double *vector) {
    for (size_t end = factor->count, start = 0; end > 0; end = start) {
        Summand rows[BAND];
        start = (end - 1) / BAND * BAND;
        for (size_t i = end; i-- > start;) {
            const double *row = row_of(factor, i);
            vector[i] *= factor->reciprocals[i];
            for (size_t j = start; j < i; j++)
                vector[j] -= row[j] * vector[i];
            rows[i - start] = (Summand){{row, NULL}, 0, dd(-vector[i])};
        }
        kernels()->algebra->combine(rows, end - start, start, (NumbersOut){vector, NULL});
    }
}

void cholesky_solve(const Cholesky *factor, double *vector) {
    solve_forwards(factor, &(Matrix){.rows = 1, .high = vector}, 0, factor->count);
    solve_backwards(factor, vector);
}

/* With M = LL', turns the solution x for M into that for M - fall * I, which solves
 * (I - fall * inverse(M)) y = x. That is so well conditioned that a few steps of conjugate
 * gradients do, where a new factor would cost as much as dozens. */
static void lessen_ridge(const Cholesky *factor, double fall, double *solution) {
    enum { MOST_STEPS = 50 };
    size_t count = factor->count;
    double *residual = matrix_row(&factor->scratch, 0).high;
    double *direction = matrix_row(&factor->scratch, 1).high;
    double *product = matrix_row(&factor->scratch, 2).high;
    memcpy(residual, solution, count * sizeof *solution);
    memcpy(direction, solution, count * sizeof *solution);
    memset(solution, 0, count * sizeof *solution);
    double size = vector_dot(residual, residual, count);
    double negligible = size * 1e-28;
    for (int step = 0; step < MOST_STEPS && size > negligible; step++) {
        cholesky_solve(factor, memcpy(product, direction, count * sizeof *product));
        for (size_t i = 0; i < count; i++)
            product[i] = direction[i] - fall * product[i];
        double length = size / vector_dot(direction, product, count);
        for (size_t i = 0; i < count; i++) {
            solution[i] += length * direction[i];
            residual[i] -= length * product[i];
        }
        double before = size;
        size = vector_dot(residual, residual, count);
        for (size_t i = 0; i < count; i++)
            direction[i] = residual[i] + size / before * direction[i];
    }
}

void cholesky_minimise(Cholesky *factor, const int8_t *signs, Strength strength,
                       double *coefficients) {
    double *covariances = matrix_row(&factor->sides, 0).high;
    double *pulls = matrix_row(&factor->sides, 1).high;
    size_t from = factor->solved < factor->count ? factor->solved / BAND * BAND : factor->count;
    for (size_t i = from; i < factor->count; i++) {
        covariances[i] = factor->training->covariances[factor->members[i]];
        pulls[i] = signs[factor->members[i]];
    }
    solve_forwards(factor, &factor->sides, from, factor->count);
    factor->solved = factor->count;
    for (size_t i = 0; i < factor->count; i++)
        coefficients[i] = covariances[i] - strength.lasso * pulls[i];
    solve_backwards(factor, coefficients);
    if (strength.ridge != factor->ridge)
        lessen_ridge(factor, factor->ridge - strength.ridge, coefficients);
}

void cholesky_clear(Cholesky *factor, double ridge) {
    factor->count = factor->solved = 0;
    factor->ridge = ridge;
}

/* The newcomers wait in the rows after the members', with their entries of G. All are solved
 * together as far as whole bands go. Then each in turn is finished, and joins or is passed over. */
static void append_few(Cholesky *factor, ColumnList columns, double least) {
    size_t old = factor->count;
    size_t done = old / BAND * BAND;
    size_t all = old + columns.count;
    memmove(factor->members + old, columns.items, columns.count * sizeof *columns.items);
    Matrix waiting = matrix_part(&factor->lower, old, 0, columns.count, all);
    training_entries(factor->training, (ColumnList){factor->members + old, columns.count},
                     (ColumnList){factor->members, all}, &waiting);
    solve_forwards(factor, &waiting, 0, done);
    subtract_known(factor, &waiting, done, all - done);

    size_t waited_at[MOST_ENTRY_ROWS];
    for (size_t at = old; at < all && factor->count < factor->capacity; at++) {
        size_t place = factor->count;
        double *row = row_of(factor, at);
        double left = row[at] + factor->ridge;
        for (size_t i = old; i < place; i++)
            row[i] = row[waited_at[i - old]];
        substitute(factor, row, done, place);
        for (size_t i = done; i < place; i++)
            left -= row[i] * row[i];
        double norm = factor->training->norms[factor->members[at]];
        if (!(left > least * norm * norm))
            continue;
        row[place] = sqrt(left);
        factor->reciprocals[place] = 1 / row[place];
        if (place < at)
            memcpy(row_of(factor, place), row, (place + 1) * sizeof *row);
        waited_at[place - old] = at;
        factor->members[factor->count++] = factor->members[at];
    }
}

void cholesky_append(Cholesky *factor, ColumnList columns, double least) {
    for (size_t first = 0; first < columns.count; first += MOST_ENTRY_ROWS) {
        size_t count = size_min(MOST_ENTRY_ROWS, columns.count - first);
        append_few(factor, (ColumnList){columns.items + first, count}, least);
    }
}

/* Applies the rotations from `from` to `to` to some rows. Each must wait for the one before it, so
 * several rows go side by side. */
static inline void rotate_rows(const Cholesky *factor, double *rows, size_t count, size_t from,
                               size_t to) {
    double carried[BAND];
    size_t stride = factor->lower.stride; /* the sides have the same */
    for (size_t r = 0; r < count; r++)
        carried[r] = rows[r * stride + from];
    for (size_t j = from; j < to; j++) {
        double cosine = factor->cosines[j];
        double sine = factor->sines[j];
        for (size_t r = 0; r < count; r++) {
            double next = rows[r * stride + j + 1];
            rows[r * stride + j] = cosine * carried[r] + sine * next;
            carried[r] = cosine * next - sine * carried[r];
        }
    }
    for (size_t r = 0; r < count; r++)
        rows[r * stride + to] = carried[r];
}

/* The later rows move up, and then have an entry beyond the diagonal, which is rotated away. */
void cholesky_remove(Cholesky *factor, size_t place) {
    size_t count = --factor->count;
    memmove(factor->members + place, factor->members + place + 1,
            (count - place) * sizeof *factor->members);
    for (size_t start = place; start < count; start += BAND) {
        size_t end = size_min(start + BAND, count);
        for (size_t i = start; i < end; i++)
            memcpy(row_of(factor, i), row_of(factor, i + 1), (i + 2) * sizeof(double));
        bool whole = end - start == BAND;
        if (whole)
            rotate_rows(factor, row_of(factor, start), BAND, place, start);
        for (size_t i = start; i < end; i++) {
            double *row = row_of(factor, i);
            rotate_rows(factor, row, 1, whole ? start : place, i);
            double length = sqrt(row[i] * row[i] + row[i + 1] * row[i + 1]);
            factor->reciprocals[i] = 1 / length;
            factor->cosines[i] = row[i] / length;
            factor->sines[i] = row[i + 1] / length;
            row[i] = length;
        }
    }
    if (factor->solved > place)
        rotate_rows(factor, factor->sides.high, 2, place, --factor->solved);
}
