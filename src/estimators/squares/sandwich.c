/* The notation is that of numeric/inverse.h, with K for C's kept columns and E for inverse(D).
 * Neither M nor the covariance need be formed, only Y = M K.
 *
 * A score s moves the kept coefficients by K's. Their covariance is K'Y = H V, where H is the
 * transpose of Y's kept rows less G' times its eliminated rows. It moves an eliminated coefficient
 * by (E s) - g'K's, with g that column's slopes, so its variance is (E M E) - 2 (E Y) g + g'H V g.
 *
 * That last term can cost the cube of the condition number. The way round is to reduce M first.
 * With P the identity above -G, so that K = P V, let S = P'M P, and let k be the column's row of K.
 * The variance is then (E M E) + 2 (E M P) k + k'S k, in which no product is sparse. */
#include "estimators/squares/sandwich.h"

#include "estimators/squares/products.h"

/* So much of a matrix is multiplied at a time. */
enum { BAND_ROWS = 1024, PANEL_COLUMNS = 384 };

static CrossPlan plan_of(const Sandwich *sandwich, CrossFlags flags) {
    return (CrossPlan){.flags = flags, .team = sandwich->team};
}

static CrossFlags sign_of(const Sandwich *sandwich) {
    return sandwich->subtracting ? CROSS_SUBTRACT : 0;
}

/* Adds a product to one entry, or subtracts it. */
static void accumulate(const Sandwich *sandwich, const Matrix *sums, size_t row, size_t column,
                       Dd a, Dd b) {
    Dd sum = matrix_get(sums, row, column);
    a = sandwich->subtracting ? dd_negate(a) : a;
    matrix_set(sums, row, column,
               sums->low ? dd_add_product(sum, a, b) : dd(sum.high + a.high * b.high));
}

/* With low words if the work is precise. */
static taut_status new_matrix(const Sandwich *sandwich, Arena *arena, size_t rows, size_t columns,
                              Matrix *matrix) {
    return matrix_new(arena, rows, columns, sandwich->precise, matrix, sandwich->error);
}

static taut_status make_reducer(Sandwich *sandwich) {
    Inverse identity = sandwich->bread;
    size_t kept = identity.kept.columns;
    TRY(new_matrix(sandwich, sandwich->arena, kept, kept, &identity.kept));
    for (size_t i = 0; i < kept; i++)
        matrix_set(&identity.kept, i, i, dd(1));
    TRY(inverse_expand(sandwich->arena, &identity, sandwich->team, sandwich->error));
    sandwich->right = identity.kept;
    return TAUT_OK;
}

taut_status sandwich_start(Sandwich *sandwich) {
    Arena *arena = sandwich->arena;
    Inverse *bread = &sandwich->bread;
    if (!sandwich->precise)
        bread->kept.low = NULL;
    /* The three terms of a variance cancel exactly only if -G V is worked out as precisely. */
    if (sandwich->precise && !bread->kept.low) {
        bread->kept.rows = bread->kept.columns;
        bread->kept.low = NEW(arena, double, bread->kept.rows * bread->kept.stride);
    }
    sandwich->diagonal = NEW(arena, double, bread->count);
    sandwich->rows = NEW(arena, SparseRow, BAND_ROWS);
    sandwich->band_arena = arena_child(arena);
    TRY(arena_check(arena, sandwich->error));
    TRY(inverse_expand(arena, bread, sandwich->team, sandwich->error));
    sandwich->right = bread->kept;
    if (sandwich->reduces)
        TRY(make_reducer(sandwich));
    TRY(new_matrix(sandwich, arena, bread->slopes.count, bread->own.columns, &sandwich->by_cell));
    TRY(new_matrix(sandwich, arena, 1, bread->count, &sandwich->spread));
    if (sandwich->keeps_meat || !bread->places)
        TRY(new_matrix(sandwich, arena, bread->count, bread->count, &sandwich->meat));
    return new_matrix(sandwich, arena, bread->count, bread->kept.columns, &sandwich->product);
}

/* An eliminated column has no product with those of other cells. */
static void read_row(const Sandwich *sandwich, ProductReader *reader, size_t place) {
    const Inverse *bread = &sandwich->bread;
    size_t kept = bread->kept.columns;
    GramColumn column = reader->columns[place];
    size_t end = place < kept ? bread->count : kept;
    products_mark(reader, &column, 1, end);
    products_read(reader, column, end);
    CellSpan cell = place < kept ? (CellSpan){0} : bread->cells[place - kept];
    for (size_t i = 0; i < cell.count; i++) {
        Dd entry = gram_entry(reader->gram, column, reader->columns[kept + cell.first + i]);
        sparse_row_append(&reader->row, kept + cell.first + i, entry);
        matrix_set(&sandwich->by_cell, place - kept, i, entry);
    }
    sandwich->diagonal[place] = gram_entry(reader->gram, column, column).high;
}

taut_status sandwich_add_products(Sandwich *sandwich, const Gram *gram, const GramColumn *columns) {
    const Inverse *bread = &sandwich->bread;
    for (size_t i = 0; i < sandwich->meat.rows; i++) {
        for (size_t j = 0; j <= i; j++)
            matrix_set(&sandwich->meat, i, j, gram_entry(gram, columns[i], columns[j]));
        sandwich->diagonal[i] = matrix_get(&sandwich->meat, i, i).high;
    }
    if (!bread->places)
        return TAUT_OK;
    GramColumn *by_place = NEW(sandwich->arena, GramColumn, bread->count);
    ProductReader reader = {.gram = gram, .columns = by_place};
    TRY(product_reader_init(sandwich->arena, &reader, bread->count, sandwich->error));
    for (size_t j = 0; j < bread->count; j++)
        by_place[inverse_place(bread, j)] = columns[j];
    for (size_t first = 0; first < bread->count; first += BAND_ROWS) {
        Sparse band = {sandwich->rows, size_min(BAND_ROWS, bread->count - first)};
        for (size_t i = 0; i < band.count; i++) {
            read_row(sandwich, &reader, first + i);
            band.rows[i] = sparse_row_copy(sandwich->band_arena, &reader.row);
        }
        TRY(arena_check(sandwich->band_arena, sandwich->error));
        Matrix out = matrix_part(&sandwich->product, first, 0, band.count, bread->kept.columns);
        TRY(sparse_add_product(&out, band, &sandwich->right, plan_of(sandwich, 0),
                               sandwich->error));
        arena_reset(sandwich->band_arena);
    }
    return TAUT_OK;
}

/* Y += S'(S K), with the waiting scores as the rows of S. */
static taut_status add_rows(Sandwich *sandwich) {
    const Inverse *bread = &sandwich->bread;
    Arena *arena = sandwich->band_arena;
    Sparse scores = {sandwich->rows, sandwich->waiting_rows};
    Matrix moves;
    Sparse transposed;
    TRY(new_matrix(sandwich, arena, scores.count, bread->kept.columns, &moves));
    TRY(sparse_transpose(arena, scores, bread->count, &transposed, sandwich->error));
    TRY(sparse_add_product(&moves, scores, &sandwich->right, plan_of(sandwich, 0),
                           sandwich->error));
    TRY(sparse_add_product(&sandwich->product, transposed, &moves,
                           plan_of(sandwich, sign_of(sandwich)), sandwich->error));
    sandwich->waiting_rows = 0;
    arena_reset(arena);
    return TAUT_OK;
}

static void add_within_cells(const Sandwich *sandwich, const SparseRow *score) {
    const Inverse *bread = &sandwich->bread;
    size_t kept = bread->kept.columns;
    sparse_spread((Sparse){(SparseRow *)score, 1}, &sandwich->spread);
    for (size_t e = 0; e < score->count; e++) {
        size_t place = (size_t)score->columns[e];
        CellSpan cell = place < kept ? (CellSpan){0} : bread->cells[place - kept];
        for (size_t i = 0; i < cell.count; i++)
            accumulate(sandwich, &sandwich->by_cell, place - kept, i, sparse_value(score, e),
                       matrix_get(&sandwich->spread, 0, kept + cell.first + i));
    }
    for (size_t e = 0; e < score->count; e++)
        matrix_set(&sandwich->spread, 0, (size_t)score->columns[e], dd(0));
}

static taut_status add_as_row(Sandwich *sandwich, const SparseRow *score) {
    SparseRow by_place = sparse_row_copy(sandwich->band_arena, score);
    TRY(arena_check(sandwich->band_arena, sandwich->error));
    for (size_t e = 0; e < score->count; e++)
        by_place.columns[e] = (int32_t)sandwich->bread.places[score->columns[e]];
    add_within_cells(sandwich, &by_place);
    sandwich->rows[sandwich->waiting_rows++] = by_place;
    return sandwich->waiting_rows == BAND_ROWS ? add_rows(sandwich) : TAUT_OK;
}

static taut_status add_panel(Sandwich *sandwich) {
    Matrix scores =
        matrix_part(&sandwich->panel, 0, 0, sandwich->panel.rows, sandwich->waiting_columns);
    matrix_add_cross_as(&sandwich->meat, &scores, &scores,
                        plan_of(sandwich, CROSS_LOWER | sign_of(sandwich)));
    matrix_clear(&scores);
    sandwich->waiting_columns = 0;
    return team_check(sandwich->team, sandwich->error);
}

static void add_entry_by_entry(const Sandwich *sandwich, const SparseRow *score) {
    for (size_t a = 0; a < score->count; a++) {
        for (size_t b = 0; b <= a; b++) {
            size_t i = (size_t)score->columns[a];
            size_t j = (size_t)score->columns[b];
            accumulate(sandwich, &sandwich->meat, size_max(i, j), size_min(i, j),
                       sparse_value(score, a), sparse_value(score, b));
        }
    }
}

static taut_status add_to_meat(Sandwich *sandwich, const SparseRow *score) {
    enum { SPARSE_SHARE = 8 }; /* whose square is how much faster a panel's products are */
    size_t count = sandwich->bread.count;
    if (score->count * SPARSE_SHARE < count) {
        add_entry_by_entry(sandwich, score);
        return TAUT_OK;
    }
    if (!sandwich->panel.high)
        TRY(new_matrix(sandwich, sandwich->arena, count, PANEL_COLUMNS, &sandwich->panel));
    for (size_t e = 0; e < score->count; e++)
        matrix_set(&sandwich->panel, (size_t)score->columns[e], sandwich->waiting_columns,
                   sparse_value(score, e));
    return ++sandwich->waiting_columns == PANEL_COLUMNS ? add_panel(sandwich) : TAUT_OK;
}

taut_status sandwich_add_score(Sandwich *sandwich, const SparseRow *score) {
    for (size_t e = 0; e < score->count; e++)
        sandwich->diagonal[inverse_place(&sandwich->bread, (size_t)score->columns[e])] +=
            score->values.high[e] * score->values.high[e];
    if (sandwich->meat.high)
        TRY(add_to_meat(sandwich, score));
    return sandwich->bread.places ? add_as_row(sandwich, score) : TAUT_OK;
}

static taut_status add_waiting(Sandwich *sandwich) {
    if (sandwich->waiting_columns)
        TRY(add_panel(sandwich));
    return sandwich->waiting_rows ? add_rows(sandwich) : TAUT_OK;
}

taut_status sandwich_turn_to_subtracting(Sandwich *sandwich) {
    TRY(add_waiting(sandwich));
    sandwich->subtracting = true;
    return TAUT_OK;
}

static taut_status find_half(Sandwich *sandwich) {
    const Inverse *bread = &sandwich->bread;
    size_t kept = bread->kept.columns;
    Matrix above = matrix_part(&sandwich->product, 0, 0, kept, kept);
    Matrix below = matrix_part(&sandwich->product, kept, 0, bread->slopes.count, kept);
    Sparse transposed;
    TRY(sparse_transpose(sandwich->arena, bread->slopes, kept, &transposed, sandwich->error));
    TRY(sparse_add_product(&above, transposed, &below, plan_of(sandwich, CROSS_SUBTRACT),
                           sandwich->error));
    if (!sandwich->reduces)
        return matrix_transpose(sandwich->arena, &above, &sandwich->half, sandwich->error);
    Matrix among_kept = matrix_part(&bread->kept, 0, 0, kept, kept);
    sandwich->reduced = above;
    TRY(new_matrix(sandwich, sandwich->arena, kept, kept, &sandwich->half));
    matrix_add_cross_as(&sandwich->half, &among_kept, &above, plan_of(sandwich, 0));
    return team_check(sandwich->team, sandwich->error);
}

static Dd row_product(const Matrix *a, size_t i, const Matrix *b, size_t j) {
    return numbers_dot(numbers_of(matrix_row(a, i)), numbers_of(matrix_row(b, j)), a->columns);
}

static Dd first_two_terms(const Sandwich *sandwich, size_t eliminated) {
    const Inverse *bread = &sandwich->bread;
    size_t kept = bread->kept.columns;
    CellSpan cell = bread->cells[eliminated];
    Numbers own = numbers_of(matrix_row(&bread->own, eliminated));
    Dd total = dd(0);
    for (size_t i = 0; i < cell.count; i++) {
        Numbers meat = numbers_of(matrix_row(&sandwich->by_cell, cell.first + i));
        Dd middle = sandwich->reduces
                        ? row_product(&sandwich->product, kept + cell.first + i, &bread->kept,
                                      kept + eliminated)
                        : dd_negate(sparse_row_dot(
                              &bread->slopes.rows[eliminated],
                              numbers_of(matrix_row(&sandwich->product, kept + cell.first + i))));
        Dd line = dd_add_product(numbers_dot(meat, own, cell.count), dd(2), middle);
        total = dd_add_product(total, numbers_at(own, i), line);
    }
    return total;
}

static taut_status find_variances(const Sandwich *sandwich) {
    const Inverse *bread = &sandwich->bread;
    size_t kept = bread->kept.columns;
    for (size_t place = 0; place < kept; place++)
        sandwich->variances[inverse_column(bread, place)] =
            row_product(&sandwich->half, place, &bread->kept, place).high;
    for (size_t first = 0; first < bread->slopes.count; first += BAND_ROWS) {
        Sparse band =
            sparse_part(bread->slopes, first, size_min(BAND_ROWS, bread->slopes.count - first));
        Matrix rows = matrix_part(&bread->kept, kept + first, 0, band.count, kept);
        Matrix through; /* -G H, which is K S */
        TRY(new_matrix(sandwich, sandwich->band_arena, band.count, kept, &through));
        if (sandwich->reduces)
            matrix_add_cross_as(&through, &rows, &sandwich->reduced, plan_of(sandwich, 0));
        else
            TRY(sparse_add_product(&through, band, &sandwich->half,
                                   plan_of(sandwich, CROSS_SUBTRACT), sandwich->error));
        TRY(team_check(sandwich->team, sandwich->error));
        for (size_t i = 0; i < band.count; i++)
            sandwich->variances[bread->columns[kept + first + i]] =
                dd_add(first_two_terms(sandwich, first + i), row_product(&through, i, &rows, i))
                    .high;
        arena_reset(sandwich->band_arena);
    }
    return TAUT_OK;
}

/* The sum over k of C[j][k]² M[k][k], without the terms between two eliminated columns. */
static void measure_terms(const Sandwich *sandwich) {
    const Inverse *bread = &sandwich->bread;
    const double *meat = sandwich->diagonal;
    for (size_t place = 0; place < bread->count; place++) {
        const double *entries = matrix_row(&bread->kept, place).high;
        size_t column = inverse_column(bread, place);
        double own = inverse_entry(bread, column, column).high;
        double total = own * (own * meat[place]);
        for (size_t k = 0; k < size_min(place, bread->kept.columns); k++) {
            total += entries[k] * (entries[k] * meat[k]);
            sandwich->terms[inverse_column(bread, k)] += entries[k] * (entries[k] * meat[place]);
        }
        sandwich->terms[column] = total;
    }
    /* On one side, an eliminated column's variance is reached through the kept ones', as g'H. */
    for (size_t a = 0; a < bread->slopes.count; a++) {
        const SparseRow *slopes = &bread->slopes.rows[a];
        double *own = &sandwich->terms[bread->columns[bread->kept.columns + a]];
        double through = *own;
        for (size_t e = 0; e < slopes->count; e++)
            through += slopes->values.high[e] * slopes->values.high[e] *
                       sandwich->terms[bread->columns[slopes->columns[e]]];
        *own = sqrt(*own) * sqrt(through);
    }
}

taut_status sandwich_finish(Sandwich *sandwich) {
    sandwich->variances = NEW(sandwich->arena, double, sandwich->bread.count);
    sandwich->terms = NEW(sandwich->arena, double, sandwich->bread.count);
    TRY(arena_check(sandwich->arena, sandwich->error));
    TRY(add_waiting(sandwich));
    matrix_mirror(&sandwich->meat);
    if (!sandwich->bread.places) {
        sandwich->reduced = sandwich->meat;
        matrix_add_cross_as(&sandwich->product, &sandwich->meat, &sandwich->bread.kept,
                            plan_of(sandwich, 0));
    }
    TRY(find_half(sandwich));
    measure_terms(sandwich);
    return find_variances(sandwich);
}

taut_status sandwich_covariance(const Sandwich *sandwich, Arena *arena, Matrix *covariance) {
    TRY(new_matrix(sandwich, arena, sandwich->bread.count, sandwich->bread.count, covariance));
    matrix_add_cross_as(covariance, &sandwich->half, &sandwich->bread.kept,
                        plan_of(sandwich, CROSS_LOWER));
    matrix_mirror(covariance);
    return team_check(sandwich->team, sandwich->error);
}
