#include "design/machine.h"

#include "kernels/kernels.h"
#include "table/date.h"

static void put(NumbersOut out, size_t row, Dd value) {
    out.high[row] = value.high;
    if (out.low)
        out.low[row] = value.low;
}

taut_status machine_init(Machine *machine, const Program *program, size_t step_count, bool precise,
                         Arena *arena, taut_error *error) {
    *machine = (Machine){
        .program = program,
        .step_count = step_count,
        .precise = precise,
        .slots = NEW(arena, Numbers, step_count),
        .storage = NEW(arena, NumbersOut, step_count),
    };
    TRY(arena_check(arena, error));
    for (Slot slot = 0; slot < step_count; slot++) {
        const Step *step = &program->steps[slot];
        if (step->operation == OP_COLUMN)
            continue;
        NumbersOut out = {NEW_RAW(arena, double, BATCH_ROWS),
                          precise ? NEW(arena, double, BATCH_ROWS) : NULL};
        TRY(arena_check(arena, error));
        machine->storage[slot] = out;
        machine->slots[slot] = numbers_of(out);
        for (size_t row = 0; step->operation == OP_NUMBER && row < BATCH_ROWS; row++)
            put(out, row, step->constant);
    }
    return TAUT_OK;
}

static bool holds(Operation comparison, int order) {
    switch (comparison) {
    case OP_LESS:
        return order < 0;
    case OP_LESS_EQUAL:
        return order <= 0;
    case OP_GREATER:
        return order > 0;
    case OP_GREATER_EQUAL:
        return order >= 0;
    case OP_EQUAL:
        return order == 0;
    default:
        return order != 0;
    }
}

/* Numbers are equal if they round to the same double, so that 0.1 * 3 == 0.3. Only among integers
 * too large for a double do the low words count. */
static void compare_numbers(Operation comparison, Numbers a, Numbers b, size_t rows, double *out) {
    const double outcomes[] = {holds(comparison, -1), holds(comparison, 0), holds(comparison, 1)};
    for (size_t row = 0; row < rows; row++) {
        double left = a.high[row];
        double right = b.high[row];
        if (fabs(left) >= 0x1p53 && left == right && a.low && b.low) {
            left = a.low[row];
            right = b.low[row];
        }
        out[row] = isunordered(left, right) ? NAN : outcomes[1 + (left > right) - (left < right)];
    }
}

static void compare_labels(const Step *step, const Batch *batch, double *out) {
    const Text *left = batch->columns[step->left].texts;
    Text constant = text_of(step->text ? step->text : "");
    for (size_t row = 0; row < batch->rows; row++) {
        Text right = step->text ? constant : batch->columns[step->right].texts[row];
        /* Comparing with "" is how a user asks whether a cell is empty. */
        bool missing =
            (left[row].length == 0 || right.length == 0) && !(step->text && constant.length == 0);
        out[row] = missing ? NAN : (double)holds(step->operation, text_compare(left[row], right));
    }
}

static double date_part(Operation operation, double seconds) {
    if (!isfinite(seconds))
        return NAN;
    CivilTime time = date_to_civil(seconds);
    switch (operation) {
    case OP_YEAR:
        return time.year;
    case OP_MONTH:
        return time.month;
    case OP_WEEKDAY:
        return time.weekday + 1;
    default:
        return time.hour;
    }
}

/* `decisive` is the truth value that settles the answer even if the other side is missing. */
static double connect(double a, double b, bool decisive) {
    if ((!isnan(a) && (a != 0) == decisive) || (!isnan(b) && (b != 0) == decisive))
        return decisive;
    return isunordered(a, b) ? NAN : (double)!decisive;
}

/* f(high + low), where `slope` is f's derivative. Such functions are good to a double. */
static Dd corrected(double value, double slope, double low) {
    return dd(low != 0 && isfinite(value) && isfinite(slope) ? value + slope * low : value);
}

static Dd exponential(Dd x) {
    double value = exp(x.high);
    return corrected(value, value, x.low);
}

static inline Dd apply(Operation operation, Dd a, Dd b) {
    switch (operation) {
    case OP_NEGATE:
        return dd_negate(a);
    case OP_ABS:
        return a.high < 0 ? dd_negate(a) : a;
    case OP_NOT:
        return dd(isnan(a.high) ? NAN : (double)(a.high == 0));
    case OP_AND:
        return dd(connect(a.high, b.high, false));
    case OP_OR:
        return dd(connect(a.high, b.high, true));
    case OP_POWER:
        return dd(isunordered(a.high, b.high) ? NAN : pow(a.high, b.high));
    case OP_LOG:
        return corrected(log(a.high), 1 / a.high, a.low);
    case OP_LOG1P:
        return corrected(log1p(a.high), 1 / (1 + a.high), a.low);
    case OP_EXP:
        return exponential(a);
    case OP_SQRT:
        return corrected(sqrt(a.high), 0.5 / sqrt(a.high), a.low);
    default:
        return dd(date_part(operation, a.high));
    }
}

static void run_step(const Machine *machine, const Step *step, size_t rows, NumbersOut out) {
    static const Arithmetic arithmetic[] = {
        [OP_ADD] = ADD, [OP_SUBTRACT] = SUBTRACT, [OP_MULTIPLY] = MULTIPLY, [OP_DIVIDE] = DIVIDE};
    Numbers a = machine->slots[step->left];
    Numbers b = machine->slots[step->right];
    switch (step->operation) {
    case OP_NUMBER:
        break;
    case OP_ADD:
    case OP_SUBTRACT:
    case OP_MULTIPLY:
    case OP_DIVIDE:
        kernels()->algebra->arithmetic(arithmetic[step->operation], a, b, rows, out);
        break;
    case OP_LESS:
    case OP_LESS_EQUAL:
    case OP_GREATER:
    case OP_GREATER_EQUAL:
    case OP_EQUAL:
    case OP_NOT_EQUAL:
        compare_numbers(step->operation, a, b, rows, out.high);
        break;
    default:
        for (size_t row = 0; row < rows; row++)
            put(out, row, apply(step->operation, numbers_at(a, row), numbers_at(b, row)));
    }
}

void machine_run(Machine *machine, const Batch *batch) {
    static const double no_low_words[BATCH_ROWS];
    for (Slot slot = 0; slot < machine->step_count; slot++) {
        const Step *step = &machine->program->steps[slot];
        if (step->on_labels) {
            compare_labels(step, batch, machine->storage[slot].high);
        } else if (step->operation == OP_COLUMN) {
            Numbers numbers = batch->columns[step->left].numbers;
            if (!machine->precise || !numbers.low)
                numbers.low = machine->precise ? no_low_words : NULL;
            machine->slots[slot] = numbers;
        } else {
            run_step(machine, step, batch->rows, machine->storage[slot]);
        }
    }
}
