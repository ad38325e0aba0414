/* Binding a variable that is not a factor: one number, or several columns made from one. */
#include "design/bind.h"

typedef struct {
    size_t width;
    Slot *slots;
    const char **labels;
} Columns;

static taut_status impute_if_asked(Binder *binder, Value number, Slot *slot) {
    *slot = number.slot;
    return binder->design->spec.impute
               ? program_impute(&binder->design->program, number, slot, binder->error)
               : TAUT_OK;
}

static taut_status compile_number(Binder *binder, const Expression *expression, Value *number) {
    *number = (Value){.label = expression_label(binder->arena, expression)};
    TRY(arena_check(binder->arena, binder->error));
    return program_compile(&binder->design->program, expression, &number->slot, binder->error);
}

static taut_status bind_number(Binder *binder, const Variable *variable, Columns columns) {
    Value number = {.label = columns.labels[0] = variable->label};
    TRY(program_compile(&binder->design->program, variable->expression, &number.slot,
                        binder->error));
    return impute_if_asked(binder, number, &columns.slots[0]);
}

static taut_status bind_powers(Binder *binder, const Variable *variable, Columns columns) {
    const Expression *argument = variable->expression->left;
    Value base;
    TRY(compile_number(binder, argument, &base));
    TRY(impute_if_asked(binder, base, &columns.slots[0]));
    columns.labels[0] = base.label;
    for (size_t k = 1; k < columns.width; k++) {
        Step step = {
            .operation = OP_MULTIPLY, .left = columns.slots[k - 1], .right = columns.slots[0]};
        TRY(program_add(&binder->design->program, step, &columns.slots[k], binder->error));
        columns.labels[k] =
            arena_print(binder->arena, argument->right ? "(%s)^%zu" : "%s^%zu", base.label, k + 1);
    }
    return TAUT_OK;
}

static taut_status bind_waves(Binder *binder, const Variable *variable, Columns columns) {
    for (size_t k = 0; k < columns.width; k++) {
        Value wave = {.label = arena_print(binder->arena, "%s[%s%zu]", variable->label,
                                           k % 2 ? "cos" : "sin", k / 2 + 1)};
        columns.labels[k] = wave.label;
        TRY(program_compile_wave(&binder->design->program, variable->expression, k, &wave.slot,
                                 binder->error));
        TRY(impute_if_asked(binder, wave, &columns.slots[k]));
    }
    return TAUT_OK;
}

static taut_status bind_spline(Binder *binder, const Variable *variable, Columns columns) {
    Spline spline = {.label = variable->label, .df = columns.width};
    Slot argument = 0;
    TRY(compile_number(binder, variable->expression->left, &spline.argument));
    TRY(impute_if_asked(binder, spline.argument, &argument));
    for (size_t k = 0; k < columns.width; k++)
        columns.labels[k] = arena_print(binder->arena, "%s[%zu]", variable->label, k + 1);
    return program_add_spline(&binder->design->program, spline, argument, columns.slots,
                              binder->error);
}

taut_status bind_numbers(Binder *binder, const Variable *variable, BoundVariable *bound) {
    Operation operation = variable->expression->operation;
    size_t count = (size_t)variable->expression->number.high;
    size_t width = operation == OP_FOURIER                          ? 2 * count
                   : operation == OP_POLY || operation == OP_SPLINE ? count
                                                                    : 1;
    Columns columns = {width, NEW(binder->arena, Slot, width),
                       NEW(binder->arena, const char *, width)};
    TRY(arena_check(binder->arena, binder->error));
    *bound = (BoundVariable){
        .factor = NO_INDEX, .width = width, .slots = columns.slots, .labels = columns.labels};
    TRY((operation == OP_FOURIER  ? bind_waves
         : operation == OP_POLY   ? bind_powers
         : operation == OP_SPLINE ? bind_spline
                                  : bind_number)(binder, variable, columns));
    return arena_check(binder->arena, binder->error);
}
