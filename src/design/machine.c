#include "design/machine.h"

#include "design/label_comparison.h"
#include "formula/grammar.h"
#include "kernels/kernels.h"

static const double zeros[BATCH_ROWS];

static void fill_with_constant(Dd constant, NumbersOut out) {
    for (size_t row = 0; row < BATCH_ROWS; row++) {
        out.high[row] = constant.high;
        if (out.low)
            out.low[row] = constant.low;
    }
}

/* A spline's columns are computed together, so they lie together. */
static taut_status prepare_spline(Machine *machine, Slot first, Arena *arena, taut_error *error) {
    size_t index = machine->program->steps[first].index;
    const Spline *spline = &machine->program->splines[index];
    double *room = arena_zeroed(arena, spline->df, BATCH_ROWS * sizeof *room);
    if (!machine->bases)
        machine->bases = NEW(arena, SplineBasis, machine->program->spline_count);
    TRY(arena_check(arena, error));
    machine->storage[first].high = room;
    for (size_t k = 0; k < spline->df; k++)
        machine->slots[first + k] =
            (Numbers){room + k * BATCH_ROWS, machine->precise ? zeros : NULL};
    if (!machine->learnt)
        return TAUT_OK;
    return spline_basis_init(arena, machine->learnt->knots + spline->first_knot, spline->df,
                             &machine->bases[index], error);
}

taut_status machine_init(Machine *machine, Arena *arena, taut_error *error) {
    machine->slots = NEW(arena, Numbers, machine->step_count);
    machine->storage = NEW(arena, NumbersOut, machine->step_count);
    TRY(arena_check(arena, error));
    for (Slot slot = 0; slot < machine->step_count; slot++) {
        const Step *step = &machine->program->steps[slot];
        if (step->operation == OP_SPLINE && step->constant.high == 0)
            TRY(prepare_spline(machine, slot, arena, error));
        if (step->operation == OP_COLUMN || step->operation == OP_SPLINE)
            continue;
        if (!machine->days && is_date_part(step->operation))
            machine->days = known_days_new(arena);
        NumbersOut out = {NEW_RAW(arena, double, BATCH_ROWS),
                          machine->precise ? NEW(arena, double, BATCH_ROWS) : NULL};
        TRY(arena_check(arena, error));
        machine->storage[slot] = out;
        machine->slots[slot] = numbers_of(out);
        if (step->operation == OP_NUMBER)
            fill_with_constant(step->constant, out);
    }
    return TAUT_OK;
}

static Arithmetic arithmetic_of(Operation operation) {
    static const Arithmetic arithmetic[] = {
        [OP_ADD] = ADD, [OP_SUBTRACT] = SUBTRACT, [OP_MULTIPLY] = MULTIPLY, [OP_DIVIDE] = DIVIDE};
    return arithmetic[operation];
}

static Outcomes outcomes_of(Operation comparison) {
    static const Outcomes outcomes[] = {
        [OP_LESS] = {1, 0, 0},    [OP_LESS_EQUAL] = {1, 1, 0},    [OP_EQUAL] = {0, 1, 0},
        [OP_GREATER] = {0, 0, 1}, [OP_GREATER_EQUAL] = {0, 1, 1}, [OP_NOT_EQUAL] = {1, 0, 1},
    };
    return outcomes[comparison];
}

/* pmin and pmax are missing if either number is, as in R. */
static void choose(Operation operation, Numbers a, Numbers b, size_t rows, NumbersOut out) {
    for (size_t row = 0; row < rows; row++) {
        Dd first = numbers_at(a, row);
        Dd second = numbers_at(b, row);
        bool beaten = operation == OP_PMIN ? dd_less(second, first) : dd_less(first, second);
        Dd chosen = (operation == OP_FILL ? isnan(first.high) : beaten || isnan(second.high))
                        ? second
                        : first;
        out.high[row] = chosen.high;
        if (out.low)
            out.low[row] = chosen.low;
    }
}

static void take_sines(const Step *step, const double *x, size_t rows, double *out) {
    bool cosine = step->operation == OP_COS;
    if (step->constant.high > 0)
        kernels()->formula->wave(x, step->constant.high, cosine, rows, out);
    else
        for (size_t row = 0; row < rows; row++)
            out[row] = cosine ? cos(x[row]) : sin(x[row]);
}

static void change_signs(Operation operation, Numbers x, size_t rows, NumbersOut out) {
    for (size_t row = 0; row < rows; row++) {
        double sign = operation == OP_ABS ? copysign(1, x.high[row]) : -1;
        out.high[row] = sign * x.high[row];
        if (out.low)
            out.low[row] = sign * x.low[row];
    }
}

/* The argument's low word is taken to first order. */
static void take_exponentials(Numbers x, size_t rows, double *out) {
    for (size_t row = 0; row < rows; row++) {
        double value = exp(x.high[row]);
        out[row] = x.low && isfinite(value) ? value + value * x.low[row] : value;
    }
}

static void take_function(const Step *step, Numbers x, size_t rows, double *out) {
    if (step->operation == OP_LOG || step->operation == OP_LOG1P)
        kernels()->formula->logarithm(x, step->operation == OP_LOG1P, rows, out);
    else if (step->operation == OP_LOG2 || step->operation == OP_LOG10)
        for (size_t row = 0; row < rows; row++)
            out[row] = step->operation == OP_LOG2 ? log2(x.high[row]) : log10(x.high[row]);
    else if (step->operation == OP_EXP)
        take_exponentials(x, rows, out);
    else if (step->operation == OP_SQRT)
        for (size_t row = 0; row < rows; row++)
            out[row] = sqrt(x.high[row]);
    else
        take_sines(step, x.high, rows, out);
}

static void take_powers(Numbers x, Numbers exponents, size_t rows, double *out) {
    for (size_t row = 0; row < rows; row++) {
        double base = x.high[row];
        double exponent = exponents.high[row];
        out[row] = isunordered(base, exponent) ? NAN : pow(base, exponent);
    }
}

static void mark_zeros(Numbers x, size_t rows, double *out) {
    kernels()->formula->compare(x, (Numbers){zeros, NULL}, outcomes_of(OP_EQUAL), rows, out);
}

static void mark_missing(const double *x, size_t rows, double *out) {
    for (size_t row = 0; row < rows; row++)
        out[row] = x[row] != x[row];
}

/* Until the knots are known, every column is x, which is finite in the same rows. */
static void take_spline(const Machine *machine, const Step *step, size_t rows, double *out) {
    const double *x = machine->slots[step->left].high;
    if (step->constant.high > 0)
        return; /* its first step has made them all */
    if (machine->learnt)
        spline_basis_at(&machine->bases[step->index], x, rows, out, BATCH_ROWS);
    else
        for (size_t k = 0; k < machine->program->splines[step->index].df; k++)
            memcpy(out + k * BATCH_ROWS, x, rows * sizeof *x);
}

/* Only sums, products and signs write low words. The others' stay 0. The switch has no default, so
 * that the compiler asks for each new operation. */
static void run_step(const Machine *machine, const Step *step, Numbers a, Numbers b, size_t rows,
                     NumbersOut out) {
    switch (step->operation) {
    case OP_ADD:
    case OP_SUBTRACT:
    case OP_MULTIPLY:
    case OP_DIVIDE:
        kernels()->algebra->arithmetic(arithmetic_of(step->operation), a, b, rows, out);
        break;
    case OP_LESS:
    case OP_LESS_EQUAL:
    case OP_GREATER:
    case OP_GREATER_EQUAL:
    case OP_EQUAL:
    case OP_NOT_EQUAL:
        kernels()->formula->compare(a, b, outcomes_of(step->operation), rows, out.high);
        break;
    case OP_NOT:
        mark_zeros(a, rows, out.high);
        break;
    case OP_AND:
    case OP_OR:
        kernels()->formula->join(a.high, b.high, step->operation == OP_OR, rows, out.high);
        break;
    case OP_NEGATE:
    case OP_ABS:
        change_signs(step->operation, a, rows, out);
        break;
    case OP_LOG:
    case OP_LOG1P:
    case OP_LOG2:
    case OP_LOG10:
    case OP_EXP:
    case OP_SQRT:
    case OP_SIN:
    case OP_COS:
        take_function(step, a, rows, out.high);
        break;
    case OP_POWER:
        take_powers(a, b, rows, out.high);
        break;
    case OP_PMIN:
    case OP_PMAX:
    case OP_FILL:
        choose(step->operation, a, b, rows, out);
        break;
    case OP_YEAR:
    case OP_QUARTER:
    case OP_MONTH:
    case OP_WEEK:
    case OP_DAY:
    case OP_WEEKDAY:
    case OP_HOUR:
        calendar_take_parts(machine->days, step->operation, a.high, rows, out.high);
        break;
    case OP_IMPUTE:
    case OP_IS_MISSING:
    case OP_SPLINE:
    case OP_NUMBER:
    case OP_STRING:
    case OP_COLUMN:
    case OP_DOT:
    case OP_INTERACT:
    case OP_IDENTITY:
    case OP_LAG:
    case OP_MOVING_MEAN:
    case OP_POLY:
    case OP_FOURIER:
    case OP_FACTOR:
        break;
    }
}

bool machine_lacks_cell(const Machine *machine, Slot slot, size_t row) {
    while (isnan(machine->slots[slot].high[row])) {
        const Step *step = &machine->program->steps[slot];
        if (step_reads_cells(step))
            return true;
        bool second = step_has_two_operands(step) && isnan(machine->slots[step->right].high[row]);
        slot = second ? step->right : step->left;
    }
    return false;
}

/* A column is copied only if it has something to fill. */
static Numbers impute(const Machine *machine, const Step *step, size_t rows, NumbersOut out) {
    Numbers given = machine->slots[step->left];
    if (kernels()->algebra->all_finite(given.high, rows))
        return given;
    double mean = machine->learnt ? machine->learnt->fills[step->index].mean : 0;
    uint16_t odd[BATCH_ROWS];
    size_t count = kernels()->algebra->list_not_finite(given.high, rows, odd);
    memcpy(out.high, given.high, rows * sizeof(double));
    if (out.low)
        memcpy(out.low, given.low, rows * sizeof(double));
    for (const uint16_t *row = odd; row < odd + count; row++) {
        if (!machine_lacks_cell(machine, step->left, *row))
            continue;
        out.high[*row] = mean;
        if (out.low)
            out.low[*row] = 0;
    }
    return numbers_of(out);
}

/* Only products and splines are computed from imputed numbers. */
double machine_suppose(const Machine *machine, Supposition supposition, Slot slot) {
    const Step *step = &machine->program->steps[slot];
    double actual = machine->slots[slot].high[supposition.row];
    if (step->operation == OP_IMPUTE)
        return step->index == supposition.imputed ? supposition.number : actual;
    if (step->operation == OP_MULTIPLY)
        return machine_suppose(machine, supposition, step->left) *
               machine_suppose(machine, supposition, step->right);
    if (step->operation != OP_SPLINE)
        return actual;
    double x = machine_suppose(machine, supposition, step->left);
    double columns[MOST_DEGREE];
    spline_basis_at(&machine->bases[step->index], &x, 1, columns, 1);
    return columns[(size_t)step->constant.high];
}

void machine_run(Machine *machine, const Batch *batch) {
    for (Slot slot = 0; slot < machine->step_count; slot++) {
        const Step *step = &machine->program->steps[slot];
        if (step->on_labels) {
            compare_labels(step, outcomes_of(step->operation), batch, machine->storage[slot].high);
        } else if (step->operation == OP_COLUMN) {
            Numbers numbers = batch->columns[step->left].numbers;
            if (!machine->precise || !numbers.low)
                numbers.low = machine->precise ? zeros : NULL;
            machine->slots[slot] = numbers;
        } else if (step->operation == OP_IMPUTE) {
            machine->slots[slot] = impute(machine, step, batch->rows, machine->storage[slot]);
        } else if (step->operation == OP_IS_MISSING) {
            mark_missing(machine->slots[step->left].high, batch->rows, machine->storage[slot].high);
        } else if (step->operation == OP_SPLINE) {
            take_spline(machine, step, batch->rows, machine->storage[slot].high);
        } else {
            run_step(machine, step, machine->slots[step->left], machine->slots[step->right],
                     batch->rows, machine->storage[slot]);
        }
    }
}
