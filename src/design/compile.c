/* From an expression's tree to a program's steps. */
#include "design/program.h"

#include "table/date.h"
#include "table/label.h"
#include "table/written_date.h"

static taut_status add_constant(Program *program, Dd value, Slot *slot, taut_error *error) {
    return program_add(program, (Step){.operation = OP_NUMBER, .constant = value}, slot, error);
}

static Step binary(Operation operation, Slot left, Slot right) {
    return (Step){.operation = operation, .left = left, .right = right};
}

/* Whether `expression` is a bare column of that type. Unknown names are reported elsewhere. */
static bool is_column(const Program *program, const Expression *expression, ColumnType type,
                      size_t *column) {
    taut_error ignored;
    return expression->operation == OP_COLUMN &&
           schema_find(program->schema, expression->text, column, &ignored) == TAUT_OK &&
           program->schema->columns[*column].type == type;
}

static const char *label_of(const Program *program, const Expression *expression) {
    const char *label = expression_label(program->arena, expression);
    return label ? label : "this";
}

static taut_status compile_column(Program *program, const char *name, Slot *slot,
                                  taut_error *error) {
    size_t column = 0;
    TRY(schema_find(program->schema, name, &column, error));
    TRY(program_load(program, column, slot, error));
    if (program->schema->columns[column].type != COLUMN_DATE)
        return TAUT_OK;
    Slot day = 0;
    TRY(add_constant(program, dd(SECONDS_PER_DAY), &day, error));
    return program_add(program, binary(OP_DIVIDE, *slot, day), slot, error);
}

static taut_status compile_date_part(Program *program, const Expression *call, Slot *slot,
                                     taut_error *error) {
    size_t column = 0;
    if (!is_column(program, call->left, COLUMN_DATE, &column))
        return FAIL(error, TAUT_BAD_FORMULA,
                    "%s needs a column of dates, and %s is not one\n"
                    "inspect shows how each column reads; --date-format describes unusual dates",
                    label_of(program, call), label_of(program, call->left));
    TRY(program_load_local(program, column, slot, error));
    return program_add(program, (Step){.operation = call->operation, .left = *slot}, slot, error);
}

/* Whole powers are products, which keep their low words. */
static taut_status add_power(Program *program, Slot base, Slot exponent, Slot *slot,
                             taut_error *error) {
    enum { LARGEST_WHOLE_POWER = 64 };
    const Step *power = &program->steps[exponent];
    double times = power->constant.high;
    if (power->operation != OP_NUMBER || times < 1 || times > LARGEST_WHOLE_POWER ||
        times != floor(times))
        return program_add(program, binary(OP_POWER, base, exponent), slot, error);
    *slot = base;
    for (int done = 1; done < (int)times; done++)
        TRY(program_add(program, binary(OP_MULTIPLY, *slot, base), slot, error));
    return TAUT_OK;
}

taut_status program_compile_exactly(Program *program, const Expression *expression, Slot *slot,
                                    taut_error *error) {
    TRY(program_compile(program, expression, slot, error));
    const Step *step = &program->steps[*slot];
    bool small_constant = step->operation == OP_NUMBER && fabs(step->constant.high) < 0x1p53;
    program->always_precise |=
        !(step->operation == OP_COLUMN || is_date_part(step->operation) || small_constant);
    return TAUT_OK;
}

/* A date with no zone of its own is on the column's clock. */
static taut_status compare_with_date(Program *program, size_t column, const char *text, Step *step,
                                     taut_error *error) {
    Dd seconds;
    bool zoned = false;
    if (!date_read_literal(text_of(text), &seconds, &zoned))
        return FAIL(error, TAUT_BAD_FORMULA, "\"%s\" is not a date\nwrite it as \"2025-06-30\"",
                    text);
    TRY((zoned ? program_load : program_load_local)(program, column, &step->left, error));
    return add_constant(program, seconds, &step->right, error);
}

/* Fills in a comparison of `subject` with quoted text, which is read as the subject's own kind. */
static taut_status compare_with_text(Program *program, const Expression *subject, const char *text,
                                     Step *step, taut_error *error) {
    size_t column = 0;
    if (is_column(program, subject, COLUMN_TEXT, &column)) {
        Text label;
        TRY(label_normalise(program->arena, text_of(text), &label, error));
        step->left = program_request(program, column, FORM_LABELS);
        step->on_labels = true;
        step->text = arena_text(program->arena, label);
        return arena_check(program->arena, error);
    }
    if (is_column(program, subject, COLUMN_DATE, &column))
        return compare_with_date(program, column, text, step, error);
    Dd value;
    TRY(program_compile_exactly(program, subject, &step->left, error));
    if (calendar_of(subject->operation))
        TRY(calendar_value(calendar_of(subject->operation), text, &value, error));
    else if (!decimal_read(text_of(text), &value))
        return FAIL(error, TAUT_BAD_FORMULA, "%s is a number, and cannot be compared with \"%s\"",
                    label_of(program, subject), text);
    return add_constant(program, value, &step->right, error);
}

static Operation mirrored(Operation comparison) {
    switch (comparison) {
    case OP_LESS:
        return OP_GREATER;
    case OP_LESS_EQUAL:
        return OP_GREATER_EQUAL;
    case OP_GREATER:
        return OP_LESS;
    case OP_GREATER_EQUAL:
        return OP_LESS_EQUAL;
    default:
        return comparison;
    }
}

static taut_status compile_comparison(Program *program, const Expression *comparison, Slot *slot,
                                      taut_error *error) {
    bool swap = !expression_uses_a_column(comparison->left);
    const Expression *left = swap ? comparison->right : comparison->left;
    const Expression *right = swap ? comparison->left : comparison->right;
    Step step = {.operation = swap ? mirrored(comparison->operation) : comparison->operation};
    size_t first = 0;
    size_t second = 0;
    Dd seconds;
    if (right->operation == OP_STRING) {
        TRY(compare_with_text(program, left, right->text, &step, error));
    } else if (is_column(program, left, COLUMN_TEXT, &first) &&
               is_column(program, right, COLUMN_TEXT, &second)) {
        step.left = program_request(program, first, FORM_LABELS);
        step.right = program_request(program, second, FORM_LABELS);
        step.on_labels = true;
    } else if (is_column(program, left, COLUMN_DATE, &first) && right->operation == OP_NUMBER &&
               date_of_number(right->number, program->schema->columns[first].convention.numbering,
                              &seconds)) {
        TRY(program_load_local(program, first, &step.left, error));
        TRY(add_constant(program, seconds, &step.right, error));
    } else if (is_column(program, left, COLUMN_DATE, &first) && !expression_uses_a_column(right)) {
        /* Taken as arithmetic, 2025-06-30 would be a day in 1975. */
        return FAIL(error, TAUT_BAD_FORMULA,
                    "the dates in \"%s\" are compared with the number %s\n"
                    "put a date in quotes, as in \"2025-06-30\", or compare year(%s)",
                    left->text, label_of(program, right), left->text);
    } else {
        TRY(program_compile_exactly(program, left, &step.left, error));
        TRY(program_compile_exactly(program, right, &step.right, error));
    }
    return program_add(program, step, slot, error);
}

static taut_status compile_operation(Program *program, const Expression *expression, Slot *slot,
                                     taut_error *error) {
    Step step = {.operation = expression->operation};
    TRY(program_compile(program, expression->left, &step.left, error));
    if (expression->right)
        TRY(program_compile(program, expression->right, &step.right, error));
    if (step.operation == OP_POWER)
        return add_power(program, step.left, step.right, slot, error);
    if (step.operation == OP_NEGATE && program->steps[step.left].operation == OP_NUMBER)
        return add_constant(program, dd_negate(program->steps[step.left].constant), slot, error);
    return program_add(program, step, slot, error);
}

static taut_status compile_fill(Program *program, const Expression *call, Slot *slot,
                                taut_error *error) {
    Step step = {.operation = OP_FILL};
    bool outer = program->in_fill;
    program->in_fill = true;
    TRY(program_compile(program, call->left, &step.left, error));
    program->in_fill = outer;
    TRY(program_compile(program, call->right, &step.right, error));
    return program_add(program, step, slot, error);
}

taut_status program_compile_wave(Program *program, const Expression *fourier, size_t index,
                                 Slot *slot, taut_error *error) {
    const double year = 365.25 * SECONDS_PER_DAY;
    size_t column = 0;
    bool dated = is_column(program, fourier->left, COLUMN_DATE, &column);
    TimeSpan span = fourier->span;
    if (dated ? span.length > 0 && span.unit == IN_STEPS
              : span.length == 0 || span.unit != IN_STEPS)
        return FAIL(error, TAUT_BAD_FORMULA,
                    "%s has no period that suits %s\nfor dates write fourier(Date, 2) or "
                    "fourier(Date, 2, 7d), and for numbers fourier(hour, 2, 24)",
                    label_of(program, fourier), label_of(program, fourier->left));
    double period = span.length == 0         ? year
                    : span.unit == IN_MONTHS ? span.length * year / 12
                                             : span.length;
    size_t harmonic = index / 2 + 1;
    Slot times = 0;
    TRY(dated ? program_load_local(program, column, slot, error)
              : program_compile(program, fourier->left, slot, error));
    TRY(add_constant(program, dd((double)harmonic), &times, error));
    TRY(program_add(program, binary(OP_MULTIPLY, *slot, times), slot, error));
    Step wave = {.operation = index % 2 ? OP_COS : OP_SIN, .left = *slot, .constant = dd(period)};
    return program_add(program, wave, slot, error);
}

taut_status program_compile(Program *program, const Expression *expression, Slot *slot,
                            taut_error *error) {
    switch (expression->operation) {
    case OP_NUMBER:
        return add_constant(program, expression->number, slot, error);
    case OP_COLUMN:
        return compile_column(program, expression->text, slot, error);
    case OP_IDENTITY:
        return program_compile(program, expression->left, slot, error);
    case OP_FILL:
        return compile_fill(program, expression, slot, error);
    case OP_LAG:
    case OP_MOVING_MEAN:
        return program_load_lag(program, expression, slot, error);
    case OP_YEAR:
    case OP_QUARTER:
    case OP_WEEK:
    case OP_DAY:
    case OP_MONTH:
    case OP_WEEKDAY:
    case OP_HOUR:
        return compile_date_part(program, expression, slot, error);
    case OP_LESS:
    case OP_LESS_EQUAL:
    case OP_GREATER:
    case OP_GREATER_EQUAL:
    case OP_EQUAL:
    case OP_NOT_EQUAL:
        return compile_comparison(program, expression, slot, error);
    case OP_STRING:
    case OP_DOT:
    case OP_INTERACT:
    case OP_POLY:
    case OP_FOURIER:
    case OP_SPLINE:
    case OP_FACTOR:
        return FAIL(error, TAUT_BAD_FORMULA, "%s is not a number, so it cannot be computed with",
                    label_of(program, expression));
    default:
        return compile_operation(program, expression, slot, error);
    }
}
