/* Expands a right side into terms, and decides how their factors are coded. The notation is
 * Wilkinson and Rogers's; the order of terms and the coding rule are those of R's terms() and
 * model.matrix(). While it is being expanded, a term is the bytes of its variables' indices. */
#include "formula/formula.h"

#include "formula/key_set.h"

enum {
    MOST_TERMS = 10000,
    /* Variables handled in all. It bounds formulas that make the same few terms over and over. */
    MOST_WORK = 16 << 20,
};

typedef struct {
    Arena *arena;
    taut_error *error;
    const char *const *dot;
    size_t dot_count;
    Terms *terms;
    size_t variable_capacity;
    KeySet labels; /* of the variables */
    bool removing; /* under an odd number of minus signs */
    size_t work;
    size_t *product; /* room for one term */
    size_t product_capacity;
} Expander;

static taut_status expand(Expander *expander, const Expression *node, KeySet *into);

static Text key_of(Term term) {
    return (Text){(const char *)term.variables, term.count * sizeof *term.variables};
}

static Term term_at(const KeySet *set, size_t index) {
    Text key = set->keys[index];
    return (Term){(size_t *)key.bytes, key.length / sizeof(size_t)};
}

static bool contains(const KeySet *set, Term term) {
    return key_set_find(set, key_of(term)) < set->count;
}

static taut_status add_term(Expander *expander, Term term, KeySet *into) {
    expander->work += 4 + term.count;
    bool known = contains(into, term);
    if (expander->work > MOST_WORK || (!known && into->count == MOST_TERMS))
        return FAIL(expander->error, TAUT_BAD_FORMULA,
                    "expanding the formula makes more than %s terms\n"
                    "name fewer columns, or cross fewer with * and ^",
                    grouped(MOST_TERMS).text);
    if (known)
        return TAUT_OK;
    term.variables = NEW_COPY(expander->arena, size_t, term.variables, term.count);
    if (!term.variables || !key_set_add(into, expander->arena, key_of(term)))
        return FAIL_MEMORY(expander->error);
    return TAUT_OK;
}

static taut_status add_all(Expander *expander, const KeySet *terms, const KeySet *except,
                           KeySet *into) {
    for (size_t i = 0; i < terms->count; i++)
        if (!except || !contains(except, term_at(terms, i)))
            TRY(add_term(expander, term_at(terms, i), into));
    return TAUT_OK;
}

/* A call's key takes in its terminator, which keeps log(x) apart from a column `log(x)`. */
static Text variable_key(const Expression *expression, const char *label) {
    return (Text){label, strlen(label) + (expression->operation != OP_COLUMN)};
}

/* factor(g) and factor(g, ref="b") are one variable, which can have only one reference. */
static taut_status merge_reference(Expander *expander, Variable *known, const Expression *again) {
    if (again->operation != OP_FACTOR || !again->text)
        return TAUT_OK;
    const char *reference = known->expression->text;
    if (reference && strcmp(reference, again->text) != 0)
        return FAIL(expander->error, TAUT_BAD_FORMULA,
                    "%s is given two reference levels, \"%s\" and \"%s\"\nkeep one", known->label,
                    reference, again->text);
    known->expression = again;
    return TAUT_OK;
}

static taut_status add_variable(Expander *expander, const Expression *expression, KeySet *into) {
    Terms *terms = expander->terms;
    const char *label = expression_label(expander->arena, expression);
    if (!label)
        return FAIL_MEMORY(expander->error);
    Text key = variable_key(expression, label);
    size_t index = key_set_find(&expander->labels, key);
    if (index < terms->variable_count) {
        TRY(merge_reference(expander, &terms->variables[index], expression));
    } else {
        if (!RESERVE(expander->arena, terms->variables, expander->variable_capacity, index + 1) ||
            !key_set_add(&expander->labels, expander->arena, key))
            return FAIL_MEMORY(expander->error);
        terms->variables[terms->variable_count++] = (Variable){expression, label};
    }
    return add_term(expander, (Term){&index, 1}, into);
}

static taut_status add_dot(Expander *expander, KeySet *into) {
    Expression *columns = NEW(expander->arena, Expression, expander->dot_count);
    if (!columns)
        return FAIL_MEMORY(expander->error);
    for (size_t i = 0; i < expander->dot_count; i++) {
        columns[i] = (Expression){.operation = OP_COLUMN, .text = expander->dot[i]};
        TRY(add_variable(expander, &columns[i], into));
    }
    return TAUT_OK;
}

static taut_status add_product(Expander *expander, Term a, Term b, KeySet *into) {
    if (!RESERVE(expander->arena, expander->product, expander->product_capacity, a.count + b.count))
        return FAIL_MEMORY(expander->error);
    Term product = {expander->product, 0};
    for (size_t i = 0, j = 0; i < a.count || j < b.count;) {
        size_t from_a = i < a.count ? a.variables[i] : SIZE_MAX;
        size_t from_b = j < b.count ? b.variables[j] : SIZE_MAX;
        product.variables[product.count++] = from_a < from_b ? from_a : from_b;
        i += from_a <= from_b;
        j += from_b <= from_a;
    }
    return add_term(expander, product, into);
}

static taut_status add_products(Expander *expander, const KeySet *left, const KeySet *right,
                                KeySet *into) {
    for (size_t i = 0; i < left->count; i++)
        for (size_t j = 0; j < right->count; j++)
            TRY(add_product(expander, term_at(left, i), term_at(right, j), into));
    return TAUT_OK;
}

static taut_status expand_product(Expander *expander, const Expression *node, KeySet *into) {
    KeySet left = {0};
    KeySet right = {0};
    TRY(expand(expander, node->left, &left));
    TRY(expand(expander, node->right, &right));
    if (node->operation == OP_MULTIPLY) {
        TRY(add_all(expander, &left, NULL, into));
        TRY(add_all(expander, &right, NULL, into));
    }
    return add_products(expander, &left, &right, into);
}

static taut_status expand_power(Expander *expander, const Expression *node, KeySet *into) {
    KeySet base = {0};
    TRY(expand(expander, node->left, &base));
    KeySet power = base;
    size_t highest = (size_t)fmin(node->right->number.high, (double)base.count);
    for (size_t order = 1; order < highest; order++) {
        KeySet next = {0};
        TRY(add_products(expander, &base, &power, &next));
        power = next;
    }
    return add_all(expander, &power, NULL, into);
}

/* `from` is NULL for a leading minus. */
static taut_status expand_removal(Expander *expander, const Expression *from,
                                  const Expression *unwanted, KeySet *into) {
    KeySet kept = {0};
    KeySet removed = {0};
    if (from)
        TRY(expand(expander, from, &kept));
    expander->removing = !expander->removing;
    TRY(expand(expander, unwanted, &removed));
    expander->removing = !expander->removing;

    Terms *terms = expander->terms;
    for (size_t i = 0; i < removed.count; i++) {
        Term term = term_at(&removed, i);
        if (term.count == 1 && !contains(&kept, term))
            terms->idle_removal = terms->variables[term.variables[0]].label;
    }
    return add_all(expander, &kept, &removed, into);
}

static taut_status expand(Expander *expander, const Expression *node, KeySet *into) {
    switch (node->operation) {
    case OP_NUMBER:
        expander->terms->intercept = (node->number.high == 1) != expander->removing;
        return TAUT_OK;
    case OP_DOT:
        return add_dot(expander, into);
    case OP_ADD:
        TRY(expand(expander, node->left, into));
        return expand(expander, node->right, into);
    case OP_NEGATE:
        return expand_removal(expander, NULL, node->left, into);
    case OP_SUBTRACT:
        return expand_removal(expander, node->left, node->right, into);
    case OP_MULTIPLY:
    case OP_INTERACT:
        return expand_product(expander, node, into);
    case OP_POWER:
        return expand_power(expander, node, into);
    default:
        return add_variable(expander, node, into);
    }
}

static taut_status order_by_size(Expander *expander, const KeySet *found) {
    Terms *terms = expander->terms;
    terms->terms = NEW(expander->arena, Term, found->count);
    if (!terms->terms)
        return FAIL_MEMORY(expander->error);
    for (size_t size = 1; terms->count < found->count; size++)
        for (size_t i = 0; i < found->count; i++)
            if (term_at(found, i).count == size)
                terms->terms[terms->count++] = term_at(found, i);
    return TAUT_OK;
}

static bool term_has(Term term, size_t variable) {
    for (size_t i = 0; i < term.count; i++)
        if (term.variables[i] == variable)
            return true;
    return false;
}

static taut_status refuse_target_as_feature(Expander *expander, const Expression *target) {
    const char *label = expression_label(expander->arena, target);
    if (!label)
        return FAIL_MEMORY(expander->error);
    size_t variable = key_set_find(&expander->labels, variable_key(target, label));
    for (size_t i = 0; i < expander->terms->count; i++)
        if (term_has(expander->terms->terms[i], variable))
            return FAIL(expander->error, TAUT_BAD_FORMULA,
                        "the target %s is on both sides of ~, so it would predict itself\n"
                        "take it off the right side",
                        label);
    return TAUT_OK;
}

taut_status formula_expand(Arena *arena, const Formula *formula, const char *const *dot,
                           size_t dot_count, Terms *terms, taut_error *error) {
    *terms = (Terms){.intercept = true, .target = formula->target};
    Expander expander = {
        .arena = arena, .error = error, .dot = dot, .dot_count = dot_count, .terms = terms};
    KeySet found = {0};
    TRY(expand(&expander, formula->features, &found));
    /* Whoever writes . - id need not know that the dot has left id out already. */
    if (formula->has_dot)
        terms->idle_removal = NULL;
    terms->absorbs = formula->absorbed != NULL;
    terms->intercept &= !terms->absorbs;
    TRY(order_by_size(&expander, &found));
    return refuse_target_as_feature(&expander, formula->target);
}

taut_status formula_expand_absorbed(Arena *arena, const Formula *formula, Terms *terms,
                                    taut_error *error) {
    Formula after_bar = {.target = formula->target, .features = formula->absorbed};
    TRY(formula_expand(arena, &after_bar, NULL, 0, terms, error));
    return terms_refuse_leak(terms, error);
}

/* Whether what is left of a term without one variable, its margin, is in the model before it. If
 * so, the reference level's column would only repeat that margin. */
static bool margin_is_spanned(const Terms *terms, size_t term, size_t position) {
    Term whole = terms->terms[term];
    bool spanned = whole.count == 1;
    for (size_t earlier = 0; earlier < term && !spanned; earlier++) {
        spanned = true;
        for (size_t i = 0; i < whole.count && spanned; i++)
            spanned = i == position || term_has(terms->terms[earlier], whole.variables[i]);
    }
    return spanned;
}

/* Whether this is the first mention of any factor. */
static bool is_first_factor(const Terms *terms, const bool *is_factor, size_t term,
                            size_t position) {
    for (size_t t = 0; t <= term; t++)
        for (size_t i = 0; i < terms->terms[t].count; i++)
            if (is_factor[terms->terms[t].variables[i]])
                return t == term && i == position;
    return false;
}

bool terms_code_fully(const Terms *terms, const bool *is_factor, size_t term, size_t position) {
    /* Without an intercept, the first factor's levels stand in for it. */
    return !margin_is_spanned(terms, term, position) ||
           (!terms->intercept && !terms->absorbs &&
            is_first_factor(terms, is_factor, term, position));
}
