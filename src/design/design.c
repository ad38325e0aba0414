/* Building a design: resolving names, deciding what `.` means, and compiling in stage order. */
#include "design/bind.h"

#include "design/clusters.h"
#include "design/each.h"
#include "design/indicators.h"
#include "formula/spellings.h"

static Names copy_names(Arena *arena, Names names) {
    Names copy = {names.items ? NEW(arena, const char *, names.count) : NULL, names.count};
    for (size_t i = 0; copy.items && i < names.count; i++)
        copy.items[i] = arena_string(arena, names.items[i]);
    return copy;
}

static taut_status copy_spec(Arena *arena, const DesignSpec *spec, DesignSpec *copy,
                             taut_error *error) {
    *copy = *spec;
    copy->formula = arena_string(arena, spec->formula);
    copy->dot = copy_names(arena, spec->dot);
    copy->indicators = copy_names(arena, spec->indicators);
    copy->where = arena_string(arena, spec->where);
    copy->each = arena_string(arena, spec->each);
    copy->series = arena_string(arena, spec->series);
    TRY(schema_copy(arena, &spec->schema, &copy->schema, error));
    return arena_check(arena, error);
}

typedef struct {
    const Schema *schema;
    bool *named; /* for each column */
} Resolver;

/* Finds a column, and respells its name as the table has it. */
static taut_status resolve(const Resolver *resolver, const char **name, size_t *column,
                           taut_error *error) {
    TRY(schema_find(resolver->schema, *name, column, error));
    *name = resolver->schema->columns[*column].name;
    if (resolver->named)
        resolver->named[*column] = true;
    return TAUT_OK;
}

static taut_status resolve_node(void *resolver, Expression *node, taut_error *error) {
    size_t column = 0;
    taut_status status = resolve(resolver, &node->text, &column, error);
    if (status == TAUT_BAD_FORMULA && hint_for_name(node->text))
        print_to(error->hint, sizeof error->hint, "%s", hint_for_name(node->text));
    return status;
}

static const char *why_not_a_feature(const ColumnInfo *column, bool impute) {
    if (column->type == COLUMN_EMPTY)
        return "is empty";
    if (!*column->name)
        return "has no name";
    if (column->type == COLUMN_DATE)
        return "holds dates";
    if (column->counts_rows)
        return "numbers the rows";
    if (column->mostly_empty && !impute)
        return "is mostly empty";
    return column->type == COLUMN_TEXT && column->identifies_rows ? "identifies rows" : NULL;
}

static taut_status choose_dot(Binder *binder, const bool *reserved, Notes *notes) {
    enum { MOST_LISTED = 12 };
    DesignSpec *spec = &binder->design->spec;
    spec->dot = (Names){NEW(binder->arena, const char *, spec->schema.count), 0};
    TRY(arena_check(binder->arena, binder->error));
    Listing left_out = {.text.arena = binder->arena, .separator = "; ", .most = MOST_LISTED};
    for (size_t c = 0; c < spec->schema.count; c++) {
        const ColumnInfo *column = &spec->schema.columns[c];
        const char *reason =
            binder->dot_factors[c] ? NULL : why_not_a_feature(column, spec->impute);
        if (reserved[c] || column->is_index || (reason && binder->design->mentioned[c]))
            continue;
        if (!reason)
            spec->dot.items[spec->dot.count++] = column->name;
        else if (*column->name)
            listing_add(&left_out, "%s, which %s", column->name, reason);
        else
            listing_add(&left_out, "column %zu, which %s", c + 1, reason);
    }
    if (left_out.count > 0 && notes)
        notes_add(notes, NOTE_LEFT_OUT, "\".\" leaves out %s.", listing_end(&left_out, "more"));
    return arena_check(binder->arena, binder->error);
}

/* `reserved` marks the columns of the left side, and those after |. */
static taut_status parse_formula(Binder *binder, Formula *formula, const Resolver *reserved) {
    Resolver mentioned = {reserved->schema, binder->design->mentioned};
    Resolver left_side = *reserved;
    TRY(formula_parse(binder->arena, binder->design->spec.formula, formula, binder->error));
    TRY(expression_visit_columns(formula->target, resolve_node, &left_side, binder->error));
    TRY(expression_visit_columns(formula->target, resolve_node, &mentioned, binder->error));
    TRY(expression_visit_columns(formula->absorbed, resolve_node, &left_side, binder->error));
    TRY(expression_visit_columns(formula->absorbed, resolve_node, &mentioned, binder->error));
    return expression_visit_columns(formula->features, resolve_node, &mentioned, binder->error);
}

/* Without quotes of its own, a condition loses those around its text to the shell: day == Sun. */
static taut_status check_quoted(const Schema *schema, const Expression *node, taut_error *error) {
    if (!node)
        return TAUT_OK;
    size_t column = 0;
    taut_error absent;
    if ((node->operation == OP_EQUAL || node->operation == OP_NOT_EQUAL) &&
        node->left->operation == OP_COLUMN && node->right->operation == OP_COLUMN &&
        schema_find(schema, node->left->text, &column, &absent) == TAUT_OK &&
        schema->columns[column].type == COLUMN_TEXT &&
        schema_find(schema, node->right->text, &column, &absent) == TAUT_BAD_FORMULA)
        return FAIL(error, TAUT_BAD_FORMULA,
                    "there is no column \"%s\"\n"
                    "text goes in quotes, inside others for the shell: --where '%s %s \"%s\"'",
                    node->right->text, node->left->text,
                    node->operation == OP_EQUAL ? "==" : "!=", node->right->text);
    TRY(check_quoted(schema, node->left, error));
    return check_quoted(schema, node->right, error);
}

static taut_status bind_where(Binder *binder) {
    Design *design = binder->design;
    Expression *condition = NULL;
    Resolver resolver = {&design->spec.schema, NULL};
    Slot slot = 0;
    design->program.use = USE_CONDITION;
    TRY(expression_parse(binder->arena, "--where", design->spec.where, &condition, binder->error));
    TRY(check_quoted(resolver.schema, condition, binder->error));
    TRY(expression_visit_columns(condition, resolve_node, &resolver, binder->error));
    TRY(program_compile(&design->program, condition, &slot, binder->error));
    design->where = (int)slot;
    return TAUT_OK;
}

static taut_status bind_key(Binder *binder, const Resolver *reserved, KeySpec *key,
                            BoundKey *bound) {
    Design *design = binder->design;
    if (!key->column)
        return TAUT_OK;
    size_t column = 0;
    size_t input = 0;
    TRY(resolve(reserved, &key->column, &column, binder->error));
    ColumnType type = design->spec.schema.columns[column].type;
    bound->is_date = type == COLUMN_DATE;
    design->program.always_precise |= key->origin.high != 0;
    if (key->kind == KEY_TIME && type == COLUMN_TEXT)
        return FAIL(binder->error, TAUT_BAD_DATA,
                    "column \"%s\" holds text, so it cannot put the rows in order of time\n"
                    "--date-format describes unusual dates; --last holds out the last rows",
                    key->column);
    design->program.use = key->optional ? USE_FILLED : USE_SPLIT;
    if (key->kind == KEY_CLOCK)
        TRY(program_load_local(&design->program, column, &input, binder->error));
    else if (key->kind == KEY_TIME || bound->is_date)
        TRY(program_load(&design->program, column, &input, binder->error));
    else
        input = program_request(&design->program, column, FORM_LABELS);
    bound->input = (int)input;
    return TAUT_OK;
}

static taut_status bind_key_stage(Binder *binder, const Formula *formula, const Resolver *reserved,
                                  Value *target) {
    Design *design = binder->design;
    Program *program = &design->program;
    if (design->spec.where)
        TRY(bind_where(binder));
    program->use = USE_SPLIT;
    program->in_utc = design->spec.formula_in_utc;
    *target = (Value){.label = expression_label(binder->arena, formula->target)};
    const Expression absent = {.operation = OP_NUMBER};
    TRY(program_compile(program, design->spec.predicting ? &absent : formula->target, &target->slot,
                        binder->error));
    TRY(bind_key(binder, reserved, &design->spec.key, &design->key));
    TRY(bind_key(binder, reserved, &design->spec.second_key, &design->second_key));
    design->key_request_count = program->request_count;
    design->key_step_count = program->step_count;
    program->use = USE_FIT;
    return arena_check(binder->arena, binder->error);
}

static void note_codes_as_slopes(const Design *design, Notes *notes) {
    for (size_t v = 0; v < design->terms.variable_count; v++) {
        const Expression *expression = design->terms.variables[v].expression;
        const char *label = design->terms.variables[v].label;
        size_t column = 0;
        taut_error absent;
        if (design->variables[v].slots && expression->operation == OP_COLUMN &&
            schema_find(&design->spec.schema, expression->text, &column, &absent) == TAUT_OK &&
            design->spec.schema.columns[column].holds_codes)
            notes_add(notes, NOTE_CODE_AS_NUMBER,
                      "%s looks like a code, but it is fitted as a quantity, with one slope. For "
                      "an effect of each code, write factor(%s).",
                      label, label);
    }
}

static taut_status bind_features(Binder *binder, const Formula *formula, const bool *reserved,
                                 Notes *notes) {
    Design *design = binder->design;
    const Names *dot = &design->spec.dot;
    if (formula->has_dot && !dot->items)
        TRY(choose_dot(binder, reserved, notes));
    TRY(formula_expand(binder->arena, formula, dot->items, dot->count, &design->terms,
                       binder->error));
    terms_note_idle_removal(&design->terms, notes);
    design->program.use = design->spec.impute ? USE_IMPUTED : USE_FIT;
    TRY(bind_terms(binder));
    TRY(each_bind(binder));
    design->program.use = USE_FIT;
    if (notes)
        note_codes_as_slopes(design, notes);
    if (!formula->absorbed)
        return TAUT_OK;
    Terms absorbed;
    TRY(formula_expand_absorbed(binder->arena, formula, &absorbed, binder->error));
    return bind_absorbed(binder, &absorbed);
}

static taut_status bind_extras(Binder *binder) {
    Design *design = binder->design;
    DesignSpec *spec = &design->spec;
    size_t column = 0;
    if (spec->weights) {
        Slot slot = 0;
        TRY(resolve(&(Resolver){&spec->schema, design->mentioned}, &spec->weights, &column,
                    binder->error));
        TRY(program_load(&design->program, column, &slot, binder->error));
        design->weights = (int)slot;
    }
    TRY(clusters_bind(binder));
    return spec->by ? bind_categories(binder) : TAUT_OK;
}

static taut_status bind_series(Binder *binder, const Resolver *reserved) {
    Design *design = binder->design;
    DesignSpec *spec = &design->spec;
    Text rest = text_of(spec->series ? spec->series : "");
    size_t column = 0;
    design->series = NEW(binder->arena, size_t, rest.length + 1);
    binder->dot_factors = NEW(binder->arena, bool, spec->schema.count);
    TRY(arena_check(binder->arena, binder->error));
    if (spec->time)
        TRY(resolve(&(Resolver){&spec->schema, NULL}, &spec->time, &design->time, binder->error));
    if (spec->time && spec->schema.columns[design->time].type != COLUMN_DATE)
        reserved->named[design->time] = true;
    for (Text item; spec->series && text_split(&rest, ',', &item);) {
        const char *name = arena_text(binder->arena, item);
        TRY(arena_check(binder->arena, binder->error));
        TRY(schema_find(&spec->schema, name, &column, binder->error));
        design->series[design->series_count++] = column;
        binder->dot_factors[column] = !design->mentioned[column];
    }
    return TAUT_OK;
}

/* A lag depends on the time and the series as much as on the columns that the formula names. */
static void keep_series_columns(Design *design) {
    if (design_own_time(design))
        design->mentioned[design->time] = true;
    for (size_t i = 0; design_own_series(design) && i < design->series_count; i++)
        design->mentioned[design->series[i]] = true;
}

static taut_status build(Binder *binder, Notes *notes) {
    Design *design = binder->design;
    DesignSpec *spec = &design->spec;
    Formula formula;
    Resolver reserved = {&spec->schema, NEW(binder->arena, bool, spec->schema.count)};
    design->mentioned = NEW(binder->arena, bool, spec->schema.count);
    TRY(program_init(&design->program, binder->arena, &spec->schema, binder->error));

    design->program.trained_columns = spec->trained_columns;
    design->program.variant = spec->variant;
    TRY(parse_formula(binder, &formula, &reserved));
    size_t column = 0;
    if (spec->weights)
        TRY(resolve(&reserved, &spec->weights, &column, binder->error));
    TRY(clusters_resolve(binder, reserved.named));
    TRY(bind_series(binder, &reserved));
    TRY(each_resolve(binder, reserved.named));
    Value target;
    TRY(bind_key_stage(binder, &formula, &reserved, &target));
    TRY(bind_features(binder, &formula, reserved.named, notes));
    TRY(bind_extras(binder));
    keep_series_columns(design);
    TRY(bind_finish(binder, target));
    return spec->impute ? bind_indicators(binder) : TAUT_OK;
}

taut_status design_build(DesignSite site, const DesignSpec *spec, const Design **design,
                         taut_error *error) {
    Design *made = NEW(site.arena, Design, 1);
    if (!made)
        return FAIL_MEMORY(error);
    *made = (Design){.sibling = site.sibling, .where = NO_INDEX, .weights = NO_INDEX};
    *design = made;
    TRY(copy_spec(site.arena, spec, &made->spec, error));
    return build(&(Binder){.arena = site.arena, .design = made, .error = error}, site.notes);
}

bool design_needs_cell(const Design *design, size_t request) {
    bool needed =
        design->weights != NO_INDEX && design->program.steps[design->weights].left == request;
    for (size_t i = 0; i < design->cluster_count; i++)
        needed |= design->clusters[i] == request;
    return needed;
}

bool design_has_date_column(const Design *design, const char *name) {
    const Schema *schema = &design->spec.schema;
    for (size_t i = 0; i < schema->count; i++)
        if (strcmp(schema->columns[i].name, name) == 0)
            return schema->columns[i].type == COLUMN_DATE;
    return false;
}
