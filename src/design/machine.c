#include "design/machine.h"

#include "kernels/kernels.h"
#include "table/date.h"

/* Tables hold the same days over and over, and working out the calendar is slow. */
typedef struct KnownDay {
    int32_t day;
    int16_t year;
    int8_t month; /* 0 in an unused entry */
    int8_t weekday;
} KnownDay;

enum { KNOWN_DAYS = 4096 };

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
        if (!machine->days && (step->operation == OP_YEAR || calendar_of(step->operation)))
            machine->days = NEW(arena, KnownDay, KNOWN_DAYS);
        NumbersOut out = {NEW_RAW(arena, double, BATCH_ROWS),
                          precise ? NEW(arena, double, BATCH_ROWS) : NULL};
        TRY(arena_check(arena, error));
        machine->storage[slot] = out;
        machine->slots[slot] = numbers_of(out);
        for (size_t row = 0; step->operation == OP_NUMBER && row < BATCH_ROWS; row++) {
            out.high[row] = step->constant.high;
            if (precise)
                out.low[row] = step->constant.low;
        }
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

static double date_part(KnownDay *days, Operation operation, double seconds) {
    const double furthest = 3e11; /* about 9,500 years, so that a year fits its field */
    if (!(fabs(seconds) < furthest))
        return NAN;
    int64_t whole = (int64_t)seconds - ((double)(int64_t)seconds > seconds);
    int32_t day = (int32_t)(whole / SECONDS_PER_DAY - (whole % SECONDS_PER_DAY < 0));
    int64_t hour = (whole - (int64_t)day * SECONDS_PER_DAY) / 3600;
    if (operation == OP_HOUR)
        return (double)hour;
    KnownDay *known = &days[(uint32_t)day % KNOWN_DAYS];
    if (known->day != day || !known->month) {
        CivilTime time = date_to_civil((double)whole);
        *known = (KnownDay){day, (int16_t)time.year, (int8_t)time.month, (int8_t)time.weekday};
    }
    if (operation == OP_YEAR)
        return known->year;
    return operation == OP_MONTH ? known->month : known->weekday + 1;
}

/* `decisive` is the truth value that settles the answer even if the other side is missing. */
static double connect(double a, double b, bool decisive) {
    if ((!isnan(a) && (a != 0) == decisive) || (!isnan(b) && (b != 0) == decisive))
        return decisive;
    return isunordered(a, b) ? NAN : (double)!decisive;
}

static void connect_rows(Operation operation, Numbers a, Numbers b, size_t rows, double *out) {
    for (size_t row = 0; row < rows; row++) {
        if (operation == OP_NOT)
            out[row] = isnan(a.high[row]) ? NAN : (double)(a.high[row] == 0);
        else
            out[row] = connect(a.high[row], b.high[row], operation == OP_OR);
    }
}

static void change_signs(Operation operation, Numbers x, size_t rows, NumbersOut out) {
    for (size_t row = 0; row < rows; row++) {
        double sign = operation == OP_ABS ? copysign(1, x.high[row]) : -1;
        out.high[row] = sign * x.high[row];
        if (out.low)
            out.low[row] = sign * x.low[row];
    }
}

/* The functions below are good to a double. They take the argument's low word to first order:
 * f(high + low) = f(high) + f'(high) low. */
static double corrected(double value, double correction) {
    return isfinite(correction) ? value + correction : value;
}

static void take_logs(Numbers x, double plus, size_t rows, double *out) {
    for (size_t row = 0; row < rows; row++) {
        Dd sum = dd_sum(x.high[row], plus);
        double low = x.low ? sum.low + x.low[row] : sum.low;
        out[row] = corrected(log(sum.high), low / sum.high);
    }
}

static void take_exponentials(Numbers x, size_t rows, double *out) {
    for (size_t row = 0; row < rows; row++) {
        double value = exp(x.high[row]);
        out[row] = x.low ? corrected(value, value * x.low[row]) : value;
    }
}

static void take_powers(Numbers x, Numbers exponents, size_t rows, double *out) {
    for (size_t row = 0; row < rows; row++) {
        double base = x.high[row];
        double exponent = exponents.high[row];
        out[row] = isunordered(base, exponent) ? NAN : pow(base, exponent);
    }
}

/* Only sums, products and signs write low words. The others' stay 0. */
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
    case OP_NOT:
    case OP_AND:
    case OP_OR:
        connect_rows(step->operation, a, b, rows, out.high);
        break;
    case OP_NEGATE:
    case OP_ABS:
        change_signs(step->operation, a, rows, out);
        break;
    case OP_LOG:
    case OP_LOG1P:
        take_logs(a, step->operation == OP_LOG1P, rows, out.high);
        break;
    case OP_EXP:
        take_exponentials(a, rows, out.high);
        break;
    case OP_POWER:
        take_powers(a, b, rows, out.high);
        break;
    case OP_SQRT:
        for (size_t row = 0; row < rows; row++)
            out.high[row] = sqrt(a.high[row]);
        break;
    default:
        for (size_t row = 0; row < rows; row++)
            out.high[row] = date_part(machine->days, step->operation, a.high[row]);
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
