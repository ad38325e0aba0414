#include "design/indicators.h"

static bool is_among(Names names, const char *name) {
    for (size_t i = 0; i < names.count; i++)
        if (strcmp(names.items[i], name) == 0)
            return true;
    return false;
}

static const Value *gap_named(const Design *design, const char *name) {
    for (size_t g = 0; g < design->gap_count; g++)
        if (strcmp(design->gaps[g].label, name) == 0)
            return &design->gaps[g];
    return NULL;
}

/* A factor's missing cells have a level, and need no indicator. */
static bool is_factor(const Design *design, const char *name) {
    for (size_t f = 0; f < design->factor_count; f++)
        if (strcmp(design->factors[f].label, name) == 0)
            return true;
    return false;
}

/* A step's operands come before it, so one walk backwards reaches every cell that is needed. */
static taut_status list_gaps(Arena *arena, Design *design, taut_error *error) {
    const Program *program = &design->program;
    bool *needed = NEW(arena, bool, program->step_count);
    design->gaps = NEW(arena, Value, program->request_count);
    TRY(arena_check(arena, error));
    for (size_t i = 0; i < program->imputed_count; i++)
        needed[program->imputed[i].slot] = true;
    for (Slot slot = program->step_count; slot-- > 0;) {
        const Step *step = &program->steps[slot];
        if (!needed[slot] || step_reads_cells(step) || step->operation == OP_NUMBER)
            continue;
        needed[step->left] |= step->operation != OP_FILL;
        needed[step->right] |= step_has_two_operands(step);
    }
    for (Slot slot = 0; slot < program->step_count; slot++) {
        if (!needed[slot] || !step_reads_cells(&program->steps[slot]))
            continue;
        const char *name = program->requests[program->steps[slot].left].name;
        if (!gap_named(design, name) && !is_factor(design, name))
            design->gaps[design->gap_count++] = (Value){.label = name, .slot = slot};
    }
    return TAUT_OK;
}

/* A copy of an array, with zeroed room for more. */
#define LENGTHENED(arena, items, count, more)                                                      \
    lengthened(arena, items, (count) * sizeof *(items), (more) * sizeof *(items))

static void *lengthened(Arena *arena, const void *items, size_t bytes, size_t more) {
    void *copy = arena_zeroed(arena, 1, bytes + more);
    return copy && bytes > 0 ? memcpy(copy, items, bytes) : copy;
}

/* The design stops sharing any array that its indicators will change. */
static taut_status make_room(Arena *arena, Design *design, size_t more, taut_error *error) {
    Program *program = &design->program;
    Terms *terms = &design->terms;
    program->steps = LENGTHENED(arena, program->steps, program->step_count, more);
    program->step_capacity = program->step_count + more;
    terms->variables = LENGTHENED(arena, terms->variables, terms->variable_count, more);
    design->variables = LENGTHENED(arena, design->variables, terms->variable_count, more);
    terms->terms = LENGTHENED(arena, terms->terms, terms->count, more);
    design->bound_terms = LENGTHENED(arena, design->bound_terms, terms->count, more);
    design->values = LENGTHENED(arena, design->values, design->value_count, more);
    design->blocks = LENGTHENED(arena, design->blocks, design->block_count, 0);
    return arena_check(arena, error);
}

/* It becomes the last dense value, so the target and the blocks' values move up. */
static void insert_value(Design *design, Value value) {
    Value *place = &design->values[design->dense_count];
    memmove(place + 1, place, (design->value_count - design->dense_count) * sizeof *place);
    *place = value;
    design->dense_count++;
    design->value_count++;
    for (size_t b = 0; b < design->block_count; b++)
        design->blocks[b].value += design->blocks[b].value != NO_INDEX;
}

static taut_status add_indicator(Arena *arena, Design *design, const Value *gap,
                                 taut_error *error) {
    static const Expression of_no_column = {.operation = OP_IS_MISSING};
    Terms *terms = &design->terms;
    Value value = {.label = arena_print(arena, "%s[missing]", gap->label), .is_indicator = true};
    TRY(program_add(&design->program, (Step){.operation = OP_IS_MISSING, .left = gap->slot},
                    &value.slot, error));
    terms->terms[terms->count] =
        (Term){.variables = NEW_COPY(arena, size_t, &terms->variable_count, 1), .count = 1};
    design->bound_terms[terms->count++] =
        (BoundTerm){.grouping = NO_INDEX,
                    .parts = NEW_COPY(arena, size_t, &design->dense_count, 1),
                    .part_count = 1};
    terms->variables[terms->variable_count] =
        (Variable){.expression = &of_no_column, .label = value.label};
    design->variables[terms->variable_count++] =
        (BoundVariable){.factor = NO_INDEX,
                        .width = 1,
                        .slots = NEW_COPY(arena, Slot, &value.slot, 1),
                        .labels = NEW_COPY(arena, const char *, &value.label, 1)};
    insert_value(design, value);
    return arena_check(arena, error);
}

/* Adds the indicators that the spec names, from the one at `first` on. */
static taut_status add_indicators(Arena *arena, Design *design, size_t first, taut_error *error) {
    Names names = design->spec.indicators;
    TRY(make_room(arena, design, names.count - first, error));
    for (size_t i = first; i < names.count; i++) {
        const Value *gap = gap_named(design, names.items[i]);
        if (!gap)
            return FAIL(error, TAUT_BAD_FORMULA, "the formula has no number from %s",
                        names.items[i]);
        TRY(add_indicator(arena, design, gap, error));
    }
    return TAUT_OK;
}

taut_status bind_indicators(Binder *binder) {
    TRY(list_gaps(binder->arena, binder->design, binder->error));
    return add_indicators(binder->arena, binder->design, 0, binder->error);
}

taut_status design_add_indicators(Arena *arena, const bool *wanted, const Design **design,
                                  taut_error *error) {
    const Design *old = *design;
    Names had = old->spec.indicators;
    Names names = {LENGTHENED(arena, had.items, had.count, old->gap_count), had.count};
    if (!names.items)
        return FAIL_MEMORY(error);
    for (size_t g = 0; g < old->gap_count; g++)
        if (wanted[g] && !is_among(had, old->gaps[g].label))
            names.items[names.count++] = old->gaps[g].label;
    if (names.count == had.count)
        return TAUT_OK;
    Design *wider = NEW_COPY(arena, Design, old, 1);
    TRY(arena_check(arena, error));
    wider->spec.indicators = names;
    *design = wider;
    return add_indicators(arena, wider, had.count, error);
}
