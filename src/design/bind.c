#include "design/bind.h"

#include "table/label.h"

/* A dense value or a block. */
typedef struct Part {
    const char *label; /* NULL if the entry is 1 */
    Slot slot;
    int grouping;
} Part;

static size_t most_levels_of(const Binder *binder) {
    return binder->absorbing ? UNLIMITED_LEVELS : MOST_LEVELS;
}

static Levels *siblings_dictionary(const Design *design, size_t column) {
    for (const Design *other = design->sibling; other; other = other->sibling)
        for (size_t f = 0; f < other->factor_count; f++)
            if (other->factors[f].kind == FACTOR_COLUMN &&
                other->program.requests[other->factors[f].request].column == column)
                return other->factors[f].levels;
    return NULL;
}

taut_status bind_codes(Binder *binder, size_t column, size_t most_levels, size_t *request) {
    Program *program = &binder->design->program;
    *request = program_request(program, column, FORM_CODES);
    ColumnRequest *codes = &program->requests[*request];
    if (!codes->levels)
        codes->levels = siblings_dictionary(binder->design, column);
    if (!codes->levels)
        codes->levels = levels_new(binder->arena, codes->name, most_levels);
    return codes->levels ? TAUT_OK : FAIL_MEMORY(binder->error);
}

static bool is_a_factor(const Design *design, size_t column) {
    for (size_t f = 0; f < design->factor_count; f++)
        if (factor_is_of_column(&design->factors[f]) &&
            design->program.requests[design->factors[f].request].column == column)
            return true;
    return false;
}

static taut_status bind_column_factor(Binder *binder, const char *name, Factor *factor) {
    Program *program = &binder->design->program;
    size_t column = 0;
    TRY(schema_find(program->schema, name, &column, binder->error));
    ColumnType type = program->schema->columns[column].type;
    if (type == COLUMN_DATE) {
        factor->kind = FACTOR_DATE;
        return program_load(program, column, &factor->slot, binder->error);
    }
    const ColumnInfo *info = &program->schema->columns[column];
    factor->categories = (Names){info->categories, info->category_count};
    factor->by_value = type != COLUMN_TEXT;
    if (binder->design->spec.where && (!binder->absorbing || is_a_factor(binder->design, column))) {
        factor->kind = FACTOR_LABELS;
        factor->request = program_request(program, column, FORM_LABELS);
        return TAUT_OK;
    }
    factor->kind = FACTOR_COLUMN;
    TRY(bind_codes(binder, column, most_levels_of(binder), &factor->request));
    factor->levels = program->requests[factor->request].levels;
    return TAUT_OK;
}

/* Spells the reference as the levels will be spelt. */
static taut_status bind_reference(Binder *binder, const char *reference, Factor *factor) {
    Text label;
    Dd number;
    char digits[DECIMAL_CAPACITY];
    TRY(label_normalise(binder->arena, text_of(reference), &label, binder->error));
    if (factor->by_value && decimal_read(label, &number))
        label = level_label_of_number(number, digits);
    factor->reference = arena_text(binder->arena, label);
    return arena_check(binder->arena, binder->error);
}

static taut_status bind_computed_factor(Binder *binder, const Expression *source,
                                        size_t most_levels, Factor *factor) {
    const Calendar *calendar = calendar_of(source->operation);
    factor->calendar = calendar;
    factor->kind = calendar ? FACTOR_CALENDAR : FACTOR_NUMBER;
    factor->by_value = !calendar;
    factor->levels = levels_new(binder->arena, factor->label, most_levels);
    if (!factor->levels)
        return FAIL_MEMORY(binder->error);
    int32_t code = 0;
    for (size_t i = 0; calendar && i < calendar->count; i++)
        TRY(levels_intern(factor->levels, text_of(calendar->labels[i]), &code, binder->error));
    return program_compile_exactly(&binder->design->program, source, &factor->slot, binder->error);
}

static taut_status make_factor(Binder *binder, const Variable *variable, Factor *factor) {
    const Expression *whole = variable->expression;
    const Expression *source = whole->operation == OP_FACTOR ? whole->left : whole;
    *factor = (Factor){.label = variable->label};
    TRY(source->operation == OP_COLUMN
            ? bind_column_factor(binder, source->text, factor)
            : bind_computed_factor(binder, source, most_levels_of(binder), factor));
    if (!factor->levels)
        factor->levels = levels_new(binder->arena, factor->label, most_levels_of(binder));
    if (!factor->levels)
        return FAIL_MEMORY(binder->error);
    if (!binder->absorbing)
        levels_offer_absorbing(factor->levels);
    if (whole->operation == OP_FACTOR && whole->text)
        TRY(bind_reference(binder, whole->text, factor));
    return TAUT_OK;
}

/* Dates are told apart by their text here, as any other column's cells are by their labels. */
static taut_status bind_category_column(Binder *binder, const char *name, Factor *by) {
    Program *program = &binder->design->program;
    size_t column = 0;
    TRY(schema_find(program->schema, name, &column, binder->error));
    *by = (Factor){.label = program->schema->columns[column].name, .kind = FACTOR_COLUMN};
    TRY(bind_codes(binder, column, MOST_CATEGORIES, &by->request));
    ColumnRequest *request = &program->requests[by->request];
    request->type = request->type == COLUMN_DATE ? COLUMN_TEXT : request->type;
    by->levels = request->levels;
    return TAUT_OK;
}

/* A column's name needs no backticks, whatever is in it. */
static bool is_meant_as_name(const Schema *schema, const char *text) {
    size_t column = 0;
    taut_error absent;
    return !strpbrk(text, "(`<>=") || schema_find(schema, text, &column, &absent) == TAUT_OK;
}

taut_status bind_categories(Binder *binder) {
    Design *design = binder->design;
    const char *text = design->spec.by = arena_string(binder->arena, design->spec.by);
    Factor *by = NEW(binder->arena, Factor, 1);
    TRY(arena_check(binder->arena, binder->error));
    design->by = by;
    design->program.use = USE_OUTPUT;
    design->program.in_utc = false;
    if (is_meant_as_name(&design->spec.schema, text))
        return bind_category_column(binder, text, by);
    Expression *source = NULL;
    TRY(expression_parse_factor(binder->arena, "--by", text, &source, binder->error));
    by->label = text;
    return source->operation == OP_COLUMN
               ? bind_category_column(binder, source->text, by)
               : bind_computed_factor(binder, source, MOST_CATEGORIES, by);
}

static bool same_string(const char *a, const char *b) {
    return a && b ? strcmp(a, b) == 0 : a == b;
}

static taut_status bind_factor(Binder *binder, const Variable *variable, BoundVariable *bound) {
    Design *design = binder->design;
    Factor factor;
    TRY(make_factor(binder, variable, &factor));
    size_t index = 0;
    while (index < design->factor_count &&
           !(same_string(design->factors[index].label, factor.label) &&
             same_string(design->factors[index].reference, factor.reference)))
        index++;
    if (!RESERVE(binder->arena, design->factors, binder->factor_capacity, index + 1))
        return FAIL_MEMORY(binder->error);
    if (index == design->factor_count)
        design->factors[design->factor_count++] = factor;
    *bound = (BoundVariable){.factor = (int)index, .width = 1};
    return TAUT_OK;
}

static taut_status bind_variable(Binder *binder, const Variable *variable, BoundVariable *bound) {
    const Expression *expression = variable->expression;
    bool factor = expression->operation == OP_FACTOR || calendar_of(expression->operation);
    if (expression->operation == OP_COLUMN) {
        const Schema *schema = binder->design->program.schema;
        size_t column = 0;
        TRY(schema_find(schema, expression->text, &column, binder->error));
        factor = schema->columns[column].type == COLUMN_TEXT || binder->dot_factors[column];
    }
    return factor ? bind_factor(binder, variable, bound) : bind_numbers(binder, variable, bound);
}

static const char *crossed(Arena *arena, const char *first, const char *second) {
    return first ? arena_print(arena, "%s:%s", first, second) : second;
}

static taut_status list_factors(const Binder *binder, const BoundVariable *variables,
                                const Term *term, Grouping *grouping) {
    *grouping = (Grouping){.factors = NEW(binder->arena, size_t, term->count)};
    TRY(arena_check(binder->arena, binder->error));
    for (size_t i = 0; i < term->count; i++) {
        int factor = variables[term->variables[i]].factor;
        if (factor == NO_INDEX)
            continue;
        grouping->factors[grouping->factor_count++] = (size_t)factor;
        grouping->label =
            crossed(binder->arena, grouping->label, binder->design->factors[factor].label);
    }
    return arena_check(binder->arena, binder->error);
}

static taut_status add_grouping(Binder *binder, Grouping grouping) {
    Design *design = binder->design;
    size_t index = design_all_groupings(design);
    grouping.cells = grouping.factor_count == 1
                         ? design->factors[grouping.factors[0]].levels
                         : levels_new(binder->arena, grouping.label, most_levels_of(binder));
    if (!grouping.cells ||
        !RESERVE(binder->arena, design->groupings, binder->grouping_capacity, index + 1))
        return FAIL_MEMORY(binder->error);
    if (!binder->absorbing)
        levels_offer_absorbing(grouping.cells);
    design->groupings[index] = grouping;
    ++*(binder->absorbing ? &design->absorbed_count : &design->grouping_count);
    return TAUT_OK;
}

static taut_status bind_grouping(Binder *binder, const Term *term, int *index) {
    const Design *design = binder->design;
    Grouping grouping;
    TRY(list_factors(binder, design->variables, term, &grouping));
    *index = NO_INDEX;
    if (grouping.factor_count == 0)
        return TAUT_OK;
    for (*index = 0; (size_t)*index < design->grouping_count; ++*index) {
        const Grouping *known = &design->groupings[*index];
        if (known->factor_count == grouping.factor_count &&
            memcmp(known->factors, grouping.factors, known->factor_count * sizeof(size_t)) == 0)
            return TAUT_OK;
    }
    return add_grouping(binder, grouping);
}

/* Multiplies one of each of the term's numeric variables: those that `combination` counts off. */
static taut_status make_part(Binder *binder, const Term *term, size_t combination, Part *part) {
    for (size_t i = 0; i < term->count; i++) {
        const BoundVariable *variable = &binder->design->variables[term->variables[i]];
        if (variable->factor != NO_INDEX)
            continue;
        size_t k = combination % variable->width;
        combination /= variable->width;
        Step step = {.operation = OP_MULTIPLY, .left = part->slot, .right = variable->slots[k]};
        part->slot = variable->slots[k];
        if (part->label)
            TRY(program_add(&binder->design->program, step, &part->slot, binder->error));
        part->label = crossed(binder->arena, part->label, variable->labels[k]);
    }
    return arena_check(binder->arena, binder->error);
}

/* Equal parts stay apart: each needs its own columns, to be found aliased. */
static taut_status place_part(Binder *binder, Part part, size_t *index) {
    bool dense = part.grouping == NO_INDEX;
    Part **parts = dense ? &binder->dense : &binder->blocks;
    size_t *count = dense ? &binder->dense_count : &binder->block_count;
    size_t *capacity = dense ? &binder->dense_capacity : &binder->block_capacity;
    *index = *count;
    if (!RESERVE(binder->arena, *parts, *capacity, *index + 1))
        return FAIL_MEMORY(binder->error);
    (*parts)[*index] = part;
    ++*count;
    return TAUT_OK;
}

static taut_status bind_term(Binder *binder, const Term *term, BoundTerm *bound) {
    Design *design = binder->design;
    bound->part_count = 1;
    for (size_t i = 0; i < term->count; i++) {
        const Variable *variable = &design->terms.variables[term->variables[i]];
        BoundVariable *as_bound = &design->variables[term->variables[i]];
        if (as_bound->width == 0)
            TRY(bind_variable(binder, variable, as_bound));
        bound->part_count *= as_bound->width;
        if (binder->dense_count + binder->block_count + bound->part_count > MOST_DESIGN_COLUMNS)
            return FAIL(binder->error, TAUT_BAD_FORMULA,
                        "with %s the model has more than %s columns, which is the limit",
                        variable->label, grouped(MOST_DESIGN_COLUMNS).text);
    }
    TRY(bind_grouping(binder, term, &bound->grouping));
    bound->parts = NEW(binder->arena, size_t, bound->part_count);
    TRY(arena_check(binder->arena, binder->error));
    for (size_t k = 0; k < bound->part_count; k++) {
        Part part = {.grouping = bound->grouping};
        TRY(make_part(binder, term, k, &part));
        TRY(place_part(binder, part, &bound->parts[k]));
    }
    return TAUT_OK;
}

taut_status bind_terms(Binder *binder) {
    Design *design = binder->design;
    design->variables = NEW(binder->arena, BoundVariable, design->terms.variable_count);
    design->bound_terms = NEW(binder->arena, BoundTerm, design->terms.count);
    TRY(arena_check(binder->arena, binder->error));
    for (size_t v = 0; v < design->terms.variable_count; v++)
        design->variables[v].factor = NO_INDEX;
    for (size_t t = 0; t < design->terms.count; t++)
        TRY(bind_term(binder, &design->terms.terms[t], &design->bound_terms[t]));
    if (binder->block_count > MOST_BLOCKS)
        return FAIL(binder->error, TAUT_BAD_FORMULA,
                    "the model has %zu terms with a factor, and the limit is %d",
                    binder->block_count, MOST_BLOCKS);
    return TAUT_OK;
}

taut_status bind_absorbed(Binder *binder, const Terms *terms) {
    BoundVariable *variables = NEW(binder->arena, BoundVariable, terms->variable_count);
    TRY(arena_check(binder->arena, binder->error));
    binder->absorbing = true;
    for (size_t v = 0; v < terms->variable_count; v++)
        TRY(bind_factor(binder, &terms->variables[v], &variables[v]));
    for (size_t t = 0; t < terms->count; t++) {
        Grouping grouping;
        TRY(list_factors(binder, variables, &terms->terms[t], &grouping));
        TRY(add_grouping(binder, grouping));
    }
    return TAUT_OK;
}

taut_status bind_finish(Binder *binder, Value target) {
    Design *design = binder->design;
    design->values = NEW(binder->arena, Value, binder->dense_count + 1 + binder->block_count);
    design->blocks = NEW(binder->arena, Block, binder->block_count);
    TRY(arena_check(binder->arena, binder->error));
    for (size_t v = 0; v < binder->dense_count; v++)
        design->values[v] = (Value){.label = binder->dense[v].label, .slot = binder->dense[v].slot};
    design->dense_count = binder->dense_count;
    design->values[design->dense_count] = target;
    design->value_count = design->dense_count + 1;
    design->block_count = binder->block_count;
    for (size_t b = 0; b < binder->block_count; b++) {
        const Part *part = &binder->blocks[b];
        int value = part->label ? (int)design->value_count : NO_INDEX;
        design->blocks[b] = (Block){(size_t)part->grouping, value};
        if (part->label)
            design->values[design->value_count++] =
                (Value){.label = part->label, .slot = part->slot};
    }
    return TAUT_OK;
}
