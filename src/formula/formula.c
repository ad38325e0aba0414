/* Parsing a formula. Outside functions, the right side is an algebra of terms. Where R would read
 * it in a way that its writer cannot have meant (x^2 as x, a/b as a + a:b), it is refused. */
#include "formula/formula.h"

#include "formula/parser.h"

typedef struct {
    const Lexer *lexer;
    Formula *formula;
} Checker;

static taut_status check_terms(Checker checker, Expression *node, int depth);

static bool is_variable(const Expression *node) {
    return node->operation == OP_COLUMN || function_for(node->operation);
}

static taut_status refuse_arithmetic(Checker checker, const Expression *node, const char *cause) {
    return FAIL_AT(checker.lexer, node->source.bytes,
                   "outside I(), %s\nfor arithmetic, write I(%.*s)", cause, EXCERPT(node->source));
}

/* With a comparison after it, the bar means "or". */
static taut_status refuse_bar(Checker checker, const Expression *node) {
    const Operator *after = operator_for(node->right->operation);
    if (!node->parentheses || (after && after->binding <= BINDS_COMPARISON))
        return refuse_arithmetic(checker, node, "a condition is not a term");
    return FAIL_AT(checker.lexer, node->source.bytes,
                   "%.*s is a random effect, and only fixed ones are fitted\n"
                   "for an intercept in each level write y ~ x | g, and for a slope x:factor(g); "
                   "--se cluster:g allows for rows that are alike within a level",
                   EXCERPT(node->source));
}

/* Rebuilds `count` links of a chain as a balanced sum of their right operands. */
static Expression *balance(Expression *links, size_t count) {
    if (count == 1)
        return links->right;
    size_t half = count / 2;
    Expression *left = balance(links, half);
    Expression *right = balance(links + half, count - half);
    /* A link is spent once its operand is taken, and only this sum is split at links[half]. */
    links[half] = (Expression){.operation = OP_ADD, .left = left, .right = right};
    return &links[half];
}

/* A sum of thousands of terms parses as a chain too long to recurse along. Each run of one sign is
 * regrouped, a + b + c + d - e - f as a + (b + (c + d)) - (e + f), which means the same. */
static taut_status check_sum(Checker checker, Expression *sum, int depth) {
    size_t count = 0;
    Expression *rest = sum;
    for (; rest->operation == sum->operation; rest = rest->left)
        count++;
    Expression *links = NEW(checker.lexer->arena, Expression, count);
    if (!links)
        return FAIL_MEMORY(checker.lexer->error);
    const Expression *link = sum;
    for (size_t i = count; i-- > 0; link = link->left)
        links[i] = *link;

    TRY(check_terms(checker, rest, depth));
    for (size_t i = 0; i < count; i++)
        TRY(check_terms(checker, links[i].right, depth));
    sum->left = rest;
    sum->right = balance(links, count);
    return TAUT_OK;
}

static taut_status check_product(Checker checker, Expression *product, int depth) {
    if (expression_is_number(product->left) || expression_is_number(product->right))
        return refuse_arithmetic(checker, product, "* and : cross columns, not numbers");
    TRY(check_terms(checker, product->left, depth));
    return check_terms(checker, product->right, depth);
}

static taut_status check_power(Checker checker, Expression *power, int depth) {
    double order = power->right->number.high;
    if (is_variable(power->left) || expression_is_number(power->left))
        return refuse_arithmetic(checker, power, "^ crosses a group of terms and is no power");
    if (power->right->operation != OP_NUMBER || order < 1 || order != floor(order))
        return refuse_arithmetic(checker, power, "^ takes the whole number of terms to cross");
    return check_terms(checker, power->left, depth);
}

static taut_status check_terms(Checker checker, Expression *node, int depth) {
    TRY(check_depth(checker.lexer, node, depth++));
    switch (node->operation) {
    case OP_ADD:
    case OP_SUBTRACT:
        return check_sum(checker, node, depth);
    case OP_DOT:
        checker.formula->has_dot = true;
        return TAUT_OK;
    case OP_NUMBER:
        if (node->number.high == 0 || node->number.high == 1)
            return TAUT_OK;
        return FAIL_AT(checker.lexer, node->source.bytes,
                       "the only numbers that are terms are 1 (an intercept) and 0 (none)\n"
                       "put arithmetic inside I(), and a column's name in backticks: `%.*s`",
                       EXCERPT(node->source));
    case OP_NEGATE:
        return check_terms(checker, node->left, depth);
    case OP_MULTIPLY:
    case OP_INTERACT:
        return check_product(checker, node, depth);
    case OP_POWER:
        return check_power(checker, node, depth);
    case OP_DIVIDE:
        return FAIL_AT(checker.lexer, node->source.bytes,
                       "outside I(), / does not divide\n"
                       "for arithmetic, write I(%.*s); for R's nesting a/b, write a + a:b",
                       EXCERPT(node->source));
    case OP_OR:
        return refuse_bar(checker, node);
    case OP_POLY:
    case OP_SPLINE:
    case OP_FOURIER:
    case OP_FACTOR:
        return check_arithmetic(checker.lexer, node->left, depth);
    default:
        if (is_variable(node) || node->operation == OP_STRING)
            return check_arithmetic(checker.lexer, node, depth);
        return refuse_arithmetic(checker, node, "a condition is not a term");
    }
}

static taut_status check_absorbed(Checker checker, Expression *node, int depth) {
    const char *at = node->source.bytes;
    TRY(check_depth(checker.lexer, node, depth));
    if (node->operation == OP_ADD || node->operation == OP_INTERACT) {
        TRY(check_absorbed(checker, node->left, depth + 1));
        return check_absorbed(checker, node->right, depth + 1);
    }
    if (node->operation == OP_POWER && is_variable(node->right))
        return FAIL_AT(checker.lexer, at, "after |, factors are crossed with :\nwrite %.*s:%.*s",
                       EXCERPT(node->left->source), EXCERPT(node->right->source));
    if (!is_variable(node) || node->operation == OP_POLY || node->operation == OP_FOURIER ||
        node->operation == OP_SPLINE)
        return FAIL_AT(checker.lexer, at,
                       "%.*s is not a factor, and only factors can follow |\n"
                       "join them with + and cross them with a colon: y ~ x | firm + state:year",
                       EXCERPT(node->source));
    return check_terms(checker, node, depth);
}

static bool is_bar(const Expression *node) {
    return node->operation == OP_OR && !node->parentheses;
}

/* Takes what follows | off the right side. */
static taut_status split_at_bar(Checker checker) {
    Formula *formula = checker.formula;
    const Expression *bar = formula->features;
    if (is_bar(bar->left))
        return FAIL_AT(checker.lexer, bar->right->source.bytes,
                       "a formula has only one |, before the absorbed factors\n"
                       "clusters go in --se cluster:COLUMN; instruments cannot be fitted");
    formula->features = bar->left;
    formula->absorbed = bar->right;
    return TAUT_OK;
}

taut_status formula_parse(Arena *arena, const char *text, Formula *formula, taut_error *error) {
    *formula = (Formula){0};
    Lexer lexer;
    TRY(lexer_start(&lexer, arena, "formula", text, error));
    TRY(parse_until(&lexer, TOKEN_TILDE, &formula->target));
    TRY(parse_until(&lexer, TOKEN_END, &formula->features));
    TRY(check_arithmetic(&lexer, formula->target, 0));
    Checker checker = {&lexer, formula};
    if (is_bar(formula->features))
        TRY(split_at_bar(checker));
    TRY(check_terms(checker, formula->features, 0));
    return formula->absorbed ? check_absorbed(checker, formula->absorbed, 0) : TAUT_OK;
}
