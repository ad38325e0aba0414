#include "estimators/penalized/training.h"

#include "kernels/kernels.h"

#include <float.h>

/* Those of a set that have rows. */
typedef struct {
    const Segment *items[MOST_SEGMENTS];
    size_t count;
} Members;

static Members members_of(const Segments *segments, SegmentSet set) {
    Members members = {0};
    for (size_t s = 0; s < segments_count(segments); s++)
        if (set_has(set, s) && segments->items[s].weight > 0)
            members.items[members.count++] = &segments->items[s];
    return members;
}

static double centre_of(const Layout *layout, size_t column) {
    return column < layout->count ? layout_centre(layout, column)
                                  : layout->centres[layout->dense_count];
}

static void measure_column(const Members *members, const Layout *layout, size_t j,
                           const TrainingSet *training) {
    double first = members->count > 0 ? members->items[0]->means[j] : 0;
    double sum = 0;
    for (size_t s = 0; s < members->count; s++)
        sum += members->items[s]->weight * (members->items[s]->means[j] - first);
    double mean = first + sum / training->weight;
    double spread = 0;
    for (size_t s = 0; s < members->count; s++) {
        const Segment *segment = members->items[s];
        double step = segment->means[j] - mean;
        spread += segment->squares[j] + segment->weight * step * step;
    }
    /* The segments' means of a constant differ by their rounding. */
    double rounding = 1e-15 * fabs(mean) + 1e-24 * fabs(centre_of(layout, j));
    training->means[j] = mean;
    training->spreads[j] = spread / training->weight <= 16 * rounding * rounding ? 0 : spread;
}

static bool is_number(const Segments *segments, size_t column) {
    int value = layout_value(&segments->layout, segments->view.design, column);
    return value >= 0 && !segments->view.design->values[value].is_indicator;
}

/* A constant number has no standard deviation to be penalized by. */
static int find_free_column(const Segments *segments, const TrainingSet *training) {
    for (size_t j = 0; !segments->layout.intercept && j < training->count; j++)
        if (training->spreads[j] == 0 && training->means[j] != 0 && is_number(segments, j))
            return (int)j;
    return segments->layout.intercept ? 0 : NO_INDEX;
}

static double origin_of(const TrainingSet *training, size_t column) {
    return training->free_column == NO_INDEX ? 0 : training->means[column];
}

static void choose_factor(const Segments *segments, const TrainingSet *whole, size_t j,
                          TrainingSet *training) {
    double sd = sqrt(training->spreads[j] / training->weight);
    double size = hypot(sd, training->means[j] - origin_of(training, j));
    double unit = j < training->count && is_number(segments, j) ? sd : size > 0;
    training->factors[j] = unit == 0                        ? 0
                           : whole && whole->factors[j] > 0 ? whole->factors[j]
                                                            : 1 / unit;
    training->norms[j] = size * training->factors[j];
    if (j < training->count && unit > 0)
        training->usable[training->usable_count++] = (uint32_t)j;
}

static taut_status measure(Arena *arena, const Segments *segments, const Members *members,
                           TrainingSet *training, taut_error *error) {
    size_t width = segments_width(segments);
    *training = (TrainingSet){
        .count = width - 1,
        .means = NEW_RAW(arena, double, width),
        .spreads = NEW_RAW(arena, double, width),
        .factors = NEW_RAW(arena, double, width),
        .norms = NEW_RAW(arena, double, width),
        .usable = NEW_RAW(arena, uint32_t, width),
        .wide = segments->wide,
    };
    TRY(arena_check(arena, error));
    for (size_t s = 0; s < members->count; s++)
        training->weight += members->items[s]->weight;
    for (size_t j = 0; j < width; j++)
        measure_column(members, &segments->layout, j, training);
    training->free_column = find_free_column(segments, training);
    return TAUT_OK;
}

/* `steps` has a row for each member: its means less the origin, times the root of its weight. */
static void sum_products(const Members *members, const Matrix *steps, const TrainingSet *training) {
    const Matrix *gram = &training->matrix;
    Summand terms[MOST_SEGMENTS];
    for (size_t i = 0; i < gram->rows; i++) {
        double *row = matrix_row(gram, i).high;
        memset(row, 0, (i + 1) * sizeof *row);
        for (size_t s = 0; s < members->count; s++)
            terms[s] =
                (Summand){numbers_of(matrix_row(&members->items[s]->deviations, i)), 0, dd(1)};
        kernels()->algebra->combine(terms, members->count, i + 1, (NumbersOut){row, NULL});
        for (size_t s = 0; s < members->count; s++)
            terms[s] = (Summand){numbers_of(matrix_row(steps, s)), 0, matrix_get(steps, s, i)};
        kernels()->algebra->combine(terms, members->count, i + 1, (NumbersOut){row, NULL});
        double factor = training->factors[i] / training->weight;
        for (size_t j = 0; j <= i; j++)
            row[j] = row[j] * factor * training->factors[j];
    }
    matrix_mirror(gram);
}

/* Each member's step counts as one more row of the table. */
static void join_columns(const Members *members, const Matrix *steps, const TrainingSet *training) {
    for (size_t j = 0; j < training->matrix.rows; j++) {
        double factor = training->factors[j] / sqrt(training->weight);
        double *next = matrix_row(&training->matrix, j).high;
        double *end = next + training->matrix.columns;
        for (size_t s = 0; s < members->count; s++) {
            const Matrix *deviations = &members->items[s]->deviations;
            const double *entries = matrix_row(deviations, j).high;
            for (size_t i = 0; i < deviations->columns; i++)
                next[i] = factor * entries[i];
            next += deviations->columns;
            *next++ = factor * matrix_get(steps, s, j).high;
        }
        memset(next, 0, (size_t)(end - next) * sizeof *next);
    }
}

static size_t rough_length(const TrainingSet *training) {
    return (training->matrix.columns + ROUGH_RUN - 1) / ROUGH_RUN * ROUGH_RUN;
}

static void round_columns(Arena *arena, TrainingSet *training) {
    size_t length = rough_length(training);
    training->rough = NEW(arena, int16_t, training->count * length);
    training->rough_vector = NEW(arena, float, length);
    for (size_t u = 0; training->rough && u < training->usable_count; u++) {
        size_t j = training->usable[u];
        const double *entries = matrix_row(&training->matrix, j).high;
        int16_t *rounded = training->rough + j * length;
        double scale = INT16_MAX / training->norms[j];
        for (size_t i = 0; i < training->matrix.columns; i++)
            rounded[i] = (int16_t)(entries[i] * scale);
    }
}

taut_status training_build(Arena *arena, const Segments *segments, SegmentSet set,
                           const TrainingSet *whole, TrainingSet *training, taut_error *error) {
    size_t width = segments_width(segments);
    Members members = members_of(segments, set);
    TRY(measure(arena, segments, &members, training, error));
    for (size_t j = 0; j < width; j++)
        choose_factor(segments, whole, j, training);
    Matrix steps;
    TRY(matrix_new_raw(arena, members.count, width, false, &steps, error));
    size_t length = 0;
    for (size_t s = 0; s < members.count; s++) {
        const Segment *segment = members.items[s];
        double root = sqrt(segment->weight);
        length += segment->deviations.columns + 1;
        for (size_t j = 0; j < width; j++)
            matrix_set(&steps, s, j, dd(root * (segment->means[j] - origin_of(training, j))));
    }
    length = training->wide ? (length + WIDEST_LANES - 1) / WIDEST_LANES * WIDEST_LANES : width;
    TRY(matrix_new_raw(arena, width, length, false, &training->matrix, error));
    double *target = NEW(arena, double, width);
    training->covariances = NEW(arena, double, width);
    training->summands = NEW_RAW(arena, Summand, width);
    training->scratch = NEW_RAW(arena, double, length + width);
    TRY(arena_check(arena, error));
    (training->wide ? join_columns : sum_products)(&members, &steps, training);
    target[training->count] = 1;
    training_multiply(training, target, training_usable(training), training->covariances);
    if (training->wide && kernels()->algebra->all_finite(training->norms, width))
        round_columns(arena, training);
    return arena_check(arena, error);
}

static void dot_rows(const Matrix *matrix, ColumnList rows, const double *const *vectors,
                     const Matrix *out) {
    kernels()->algebra->picked_dots(&(PickedDots){
        .rows = matrix->high,
        .stride = matrix->stride,
        .picks = rows.items,
        .count = rows.count,
        .vectors = vectors,
        .vector_count = out->rows,
        .length = matrix->columns,
        .out = out->high,
        .out_stride = out->stride,
    });
}

/* Lists the rows of the matrix that the vector's entries other than 0 multiply. */
static size_t list_terms(const TrainingSet *training, const double *vector) {
    size_t terms = 0;
    for (size_t j = 0; j < training->matrix.rows; j++)
        if (vector[j] != 0)
            training->summands[terms++] =
                (Summand){numbers_of(matrix_row(&training->matrix, j)), 0, dd(vector[j])};
    return terms;
}

/* Into the start of the scratch. */
static void sum_terms(const TrainingSet *training, size_t terms) {
    size_t length = training->matrix.columns;
    memset(training->scratch, 0, length * sizeof(double));
    kernels()->algebra->combine(training->summands, terms, length,
                                (NumbersOut){training->scratch, NULL});
}

/* G is symmetric, so the product can read the vector's rows of it or the listed ones: the fewer. */
void training_multiply(const TrainingSet *training, const double *vector, ColumnList columns,
                       double *out) {
    const Matrix *matrix = &training->matrix;
    double *sum = training->scratch;
    double *dots = sum + matrix->columns;
    size_t terms = list_terms(training, vector);
    bool sums = training->wide || terms < columns.count;
    if (sums)
        sum_terms(training, terms);
    bool done = sums && !training->wide;
    if (!done)
        dot_rows(matrix, columns, (const double *[]){sums ? sum : vector},
                 &(Matrix){.rows = 1, .high = dots});
    for (size_t i = 0; i < columns.count; i++)
        out[columns.items[i]] = done ? sum[columns.items[i]] : dots[i];
}

double training_multiply_roughly(const TrainingSet *training, const double *vector,
                                 ColumnList columns, double *out) {
    size_t length = training->matrix.columns;
    double *residuals = training->scratch;
    double *dots = residuals + length;
    sum_terms(training, list_terms(training, vector));
    double size = DBL_MIN;
    for (size_t i = 0; i < length; i++)
        size += fabs(residuals[i]);
    for (size_t i = 0; i < length; i++)
        training->rough_vector[i] = (float)(residuals[i] / size);
    kernels()->algebra->rough_dots(&(RoughDots){training->rough, columns.items, columns.count,
                                                training->rough_vector, rough_length(training),
                                                dots});
    double greatest_norm = 0;
    for (size_t i = 0; i < columns.count; i++) {
        double norm = training->norms[columns.items[i]];
        out[columns.items[i]] = dots[i] * (size / INT16_MAX) * norm;
        greatest_norm = norm > greatest_norm ? norm : greatest_norm;
    }
    /* Each entry is off by less than 1, and each sum rounds at most `length` / 2 times. */
    return size * greatest_norm * (1.0 / INT16_MAX + (double)length * FLT_EPSILON / 4);
}

void training_entries(const TrainingSet *training, ColumnList rows, ColumnList columns,
                      const Matrix *out) {
    const double *vectors[MOST_ENTRY_ROWS];
    for (size_t i = 0; i < rows.count; i++)
        vectors[i] = matrix_row(&training->matrix, rows.items[i]).high;
    if (training->wide)
        dot_rows(&training->matrix, columns, vectors, out);
    for (size_t i = 0; !training->wide && i < rows.count; i++) {
        double *entries = matrix_row(out, i).high;
        for (size_t j = 0; j < columns.count; j++)
            entries[j] = vectors[i][columns.items[j]];
    }
}

void training_to_working(const TrainingSet *training, double *coefficients) {
    double height = training->means[training->count];
    for (size_t j = 0; j < training->count; j++) {
        coefficients[j] *= training->factors[j];
        height -= coefficients[j] * training->means[j];
    }
    if (training->free_column != NO_INDEX)
        coefficients[training->free_column] = height / training->means[training->free_column];
}

double training_size(const TrainingSet *training, const double *vector) {
    double size = 0;
    for (size_t j = 0; j <= training->count; j++)
        size += fabs(vector[j]) * training->norms[j];
    return size;
}
