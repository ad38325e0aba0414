/* C is symmetric, so half of x' C x is the sum, over a row's entries x[i], of
 *
 *     x[i] * (C[i][i] x[i] / 2 + the sum of C[i][j] x[j] over the entries before it)
 *
 * Each step is taken for a whole batch. A dense column's part of C is the same for every row. A
 * block has one entry in each row, whose part of C is looked up. */
#include "design/leverage.h"

#include "design/guesses.h"
#include "kernels/kernels.h"

/* A number for each row of a batch. */
typedef struct {
    double high[BATCH_ROWS], low[BATCH_ROWS];
} Strip;

typedef struct {
    const LinearPredictor *linear;
    const Inverse *inverse;
    const Design *design;
    const Rows *rows;
    size_t count;
    NumbersOut half; /* the total so far */
} Form;

/* A block's entry in each row. A row at the reference level has a 0, said to be in column 0. */
typedef struct {
    size_t columns[BATCH_ROWS];
    Strip values;
} BlockEntries;

static NumbersOut room_in(const Form *form, Strip *strip) {
    return (NumbersOut){strip->high, form->linear->precise ? strip->low : NULL};
}

static NumbersOut filled(const Form *form, Strip *strip, Dd value) {
    NumbersOut out = room_in(form, strip);
    for (size_t row = 0; row < form->count; row++)
        out.high[row] = value.high;
    for (size_t row = 0; out.low && row < form->count; row++)
        out.low[row] = value.low;
    return out;
}

static Numbers centred(const Form *form, size_t value, Strip *strip) {
    NumbersOut out = room_in(form, strip);
    kernels()->algebra->shift(form->rows->values[value], form->linear->layout.centres[value],
                              form->count, out);
    return numbers_of(out);
}

/* total += factor * a * b, which uses `a` up. */
static void add_products(const Form *form, NumbersOut total, double factor, NumbersOut a,
                         Numbers b) {
    const AlgebraKernels *algebra = kernels()->algebra;
    algebra->arithmetic(MULTIPLY, numbers_of(a), b, form->count, a);
    algebra->combine(&(Summand){numbers_of(a), 0, dd(factor)}, 1, form->count, total);
}

static Dd halved(Dd value) {
    return (Dd){value.high / 2, value.low / 2};
}

static void add_dense_terms(const Form *form, size_t value) {
    const Layout *layout = &form->linear->layout;
    size_t column = (size_t)layout->dense_columns[value];
    Strip strips[2];
    NumbersOut line = filled(form, &strips[0],
                             layout->intercept ? inverse_entry(form->inverse, column, 0) : dd(0));
    Summand pending[16];
    size_t count = 0;
    for (size_t v = 0; v <= value; v++) {
        Dd entry = inverse_entry(form->inverse, column, (size_t)layout->dense_columns[v]);
        pending[count++] =
            (Summand){form->rows->values[v], layout->centres[v], v < value ? entry : halved(entry)};
        if (count == COUNT_OF(pending) || v == value) {
            kernels()->algebra->combine(pending, count, form->count, line);
            count = 0;
        }
    }
    add_products(form, form->half, 1, line, centred(form, value, &strips[1]));
}

enum { FEWEST_FOR_MATRICES = 48, MATRIX_ROWS = 128 };

taut_status leverage_room_prepare(Arena *arena, const LinearPredictor *linear,
                                  const Inverse *inverse, LeverageRoom *room, taut_error *error) {
    const int32_t *columns = linear->layout.dense_columns;
    size_t count = linear->layout.dense_count;
    if (room->lines.high || count < FEWEST_FOR_MATRICES || linear->precise || linear->each)
        return TAUT_OK;
    TRY(matrix_new(arena, count, count, false, &room->triangle, error));
    for (size_t v = 0; v < count; v++) {
        for (size_t w = v; w < count; w++) {
            Dd entry = inverse_entry(inverse, (size_t)columns[v], (size_t)columns[w]);
            matrix_set(&room->triangle, v, w, w == v ? halved(entry) : entry);
        }
    }
    TRY(matrix_new_raw(arena, count, MATRIX_ROWS, false, &room->columns, error));
    TRY(matrix_new_raw(arena, MATRIX_ROWS, count, false, &room->rows, error));
    return matrix_new_raw(arena, count, MATRIX_ROWS, false, &room->lines, error);
}

/* What add_dense_terms adds for all the values, to the rows from `first` on that the room holds. */
static void add_dense_matrix(const Form *form, const LeverageRoom *room, size_t first) {
    const Layout *layout = &form->linear->layout;
    const AlgebraKernels *algebra = kernels()->algebra;
    size_t count = size_min(MATRIX_ROWS, form->count - first);
    Matrix columns = matrix_part(&room->columns, 0, 0, layout->dense_count, count);
    Matrix rows = matrix_part(&room->rows, 0, 0, count, layout->dense_count);
    Matrix lines = matrix_part(&room->lines, 0, 0, layout->dense_count, count);
    for (size_t v = 0; v < layout->dense_count; v++)
        algebra->shift((Numbers){form->rows->values[v].high + first, NULL}, layout->centres[v],
                       count, matrix_row(&columns, v));
    matrix_transpose_into(&rows, &columns);
    matrix_clear(&lines);
    matrix_add_cross(&lines, &room->triangle, &rows, CROSS_UPPER);
    for (size_t v = 0; v < layout->dense_count; v++) {
        Numbers column = numbers_of(matrix_row(&columns, v));
        NumbersOut line = matrix_row(&lines, v);
        Dd with_intercept = layout->intercept
                                ? inverse_entry(form->inverse, (size_t)layout->dense_columns[v], 0)
                                : dd(0);
        algebra->arithmetic(MULTIPLY, numbers_of(line), column, count, line);
        algebra->combine((Summand[]){{numbers_of(line), 0, dd(1)}, {column, 0, with_intercept}}, 2,
                         count, (NumbersOut){form->half.high + first, NULL});
    }
}

static Numbers find_entries(const Form *form, size_t index, BlockEntries *entries) {
    static const double presence[] = {1, [-CELL_IS_REFERENCE] = 0, [-CELL_UNSEEN] = NAN};
    const Block *block = &form->design->blocks[index];
    const BlockColumns columns = form->linear->layout.blocks[index];
    const int32_t *cells = form->rows->cells[block->grouping];
    size_t count = form->count;
    int32_t unseen = layout_guesses_levels(&form->linear->layout)
                         ? commonest_column(&form->linear->layout, form->design, index)
                         : CELL_UNSEEN;
    for (size_t row = 0; row < count; row++) {
        int32_t column = layout_column_of(&columns, cells[row]);
        column = column == CELL_UNSEEN ? unseen : column;
        int32_t absence = column < 0 ? column : 0;
        entries->columns[row] = (size_t)(column - absence);
        entries->values.high[row] = presence[-absence];
    }
    Numbers present = {entries->values.high, NULL};
    if (block->value == NO_INDEX)
        return present;
    NumbersOut values = room_in(form, &entries->values);
    kernels()->algebra->arithmetic(MULTIPLY, present, form->rows->values[block->value], count,
                                   values);
    return numbers_of(values);
}

/* For each row, C[columns[row]][others[row * step]]. A step of 0 gives all rows the same other. */
static NumbersOut look_up(const Form *form, const size_t *columns, const size_t *others,
                          size_t step, Strip *strip) {
    const Inverse inverse = *form->inverse;
    for (size_t row = 0, count = form->count; row < count; row++) {
        Dd entry = inverse_entry(&inverse, columns[row], others[row * step]);
        strip->high[row] = entry.high;
        strip->low[row] = entry.low;
    }
    return room_in(form, strip);
}

static void add_block_terms(const Form *form, size_t index) {
    const Layout *layout = &form->linear->layout;
    BlockEntries own;
    BlockEntries other;
    Strip strips[2];
    Numbers values = find_entries(form, index, &own);
    NumbersOut line = layout->intercept ? look_up(form, own.columns, &(size_t){0}, 0, &strips[0])
                                        : filled(form, &strips[0], dd(0));
    for (size_t v = 0; v < layout->dense_count; v++)
        add_products(
            form, line, 1,
            look_up(form, own.columns, &(size_t){(size_t)layout->dense_columns[v]}, 0, &strips[1]),
            centred(form, v, &other.values));
    for (size_t b = 0; b <= index; b++) {
        Numbers others = b < index ? find_entries(form, b, &other) : values;
        const size_t *columns = b < index ? other.columns : own.columns;
        add_products(form, line, b < index ? 1 : 0.5,
                     look_up(form, own.columns, columns, 1, &strips[1]), others);
    }
    add_products(form, form->half, 1, line, values);
}

void leverage_in_room(const LeverageRoom *room, const LinearPredictor *linear,
                      const Inverse *inverse, const Design *design, const Rows *rows, double *out) {
    const Layout *layout = &linear->layout;
    if (linear->each) {
        each_apply(linear->each, layout, rows, EACH_LEVERAGE, out);
        return;
    }
    Form form = {linear, inverse, design, rows, rows->count, {0}};
    Strip half;
    form.half =
        filled(&form, &half, layout->intercept ? halved(inverse_entry(inverse, 0, 0)) : dd(0));
    for (size_t first = 0; room->lines.high && first < rows->count; first += MATRIX_ROWS)
        add_dense_matrix(&form, room, first);
    for (size_t v = 0; !room->lines.high && v < layout->dense_count; v++)
        add_dense_terms(&form, v);
    for (size_t b = 0; b < layout->block_count && layout->count > 0; b++)
        add_block_terms(&form, b);
    for (size_t row = 0; row < rows->count; row++)
        out[row] = 2 * half.high[row];
}

void leverage_of_rows(const LinearPredictor *linear, const Inverse *inverse, const Design *design,
                      const Rows *rows, double *out) {
    leverage_in_room(&(LeverageRoom){0}, linear, inverse, design, rows, out);
}

/* Two chains of additions, each of which would otherwise wait for the one before. */
static double sum_along_row(const double *row, const Entry *entries, size_t count) {
    double even = count % 2 ? row[entries[count - 1].column] * entries[count - 1].value.high : 0;
    double odd = 0;
    for (size_t j = 0; j + 1 < count; j += 2) {
        even += row[entries[j].column] * entries[j].value.high;
        odd += row[entries[j + 1].column] * entries[j + 1].value.high;
    }
    return even + odd;
}

double leverage_of_entries(const Inverse *inverse, const Entry *entries, size_t count) {
    double total = 0;
    for (size_t i = 0; i < count; i++) {
        size_t column = entries[i].column;
        double half = inverse_entry(inverse, column, column).high * entries[i].value.high / 2;
        if (!inverse->places)
            half += sum_along_row(matrix_row(&inverse->kept, column).high, entries, i);
        for (size_t j = 0; inverse->places && j < i; j++)
            half += inverse_entry(inverse, column, entries[j].column).high * entries[j].value.high;
        total += 2 * half * entries[i].value.high;
    }
    return total;
}
