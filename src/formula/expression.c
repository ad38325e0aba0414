/* Arithmetic on columns: what is allowed in it, and how it prints. */
#include "base/buffer.h"
#include "formula/parser.h"

bool expression_uses_a_column(const Expression *expression) {
    return expression &&
           (expression->operation == OP_COLUMN || expression_uses_a_column(expression->left) ||
            expression_uses_a_column(expression->right));
}

bool expression_needs_now(const Expression *expression, const char *column) {
    if (!expression || expression->operation == OP_LAG)
        return false;
    if (expression->operation == OP_COLUMN)
        return strcmp(expression->text, column) == 0;
    return expression_needs_now(expression->left, column) ||
           expression_needs_now(expression->right, column);
}

bool expression_is_number(const Expression *expression) {
    while (expression->operation == OP_NEGATE)
        expression = expression->left;
    return expression->operation == OP_NUMBER;
}

static taut_status refuse_text(const Lexer *lexer, const Expression *string) {
    return FAIL_AT(lexer, string->source.bytes,
                   "%.*s is text, which can only be compared with a column\n"
                   "if it is a column's name, put it in backticks: `%.*s`",
                   EXCERPT(string->source), EXCERPT(text_of(string->text)));
}

taut_status check_depth(const Lexer *lexer, const Expression *expression, int depth) {
    if (depth > MOST_DEPTH)
        return FAIL_AT(lexer, expression->source.bytes,
                       "more than %d operations are chained\ngroup them with parentheses",
                       MOST_DEPTH);
    return TAUT_OK;
}

static taut_status check_node(const Lexer *lexer, const Expression *node, int depth);

static taut_status check_operands(const Lexer *lexer, const Expression *node, int depth) {
    const Operator *binary = operator_for(node->operation);
    if (binary && binary->binding == BINDS_COMPARISON) {
        bool text_first = node->left->operation == OP_STRING;
        const Expression *text = text_first ? node->left : node->right;
        const Expression *other = text_first ? node->right : node->left;
        if (text->operation == OP_STRING) {
            if (other->operation != OP_STRING)
                TRY(check_node(lexer, other, depth));
            return expression_uses_a_column(other) ? TAUT_OK : refuse_text(lexer, text);
        }
    }
    if (node->left)
        TRY(check_node(lexer, node->left, depth));
    return node->right ? check_node(lexer, node->right, depth) : TAUT_OK;
}

static taut_status check_node(const Lexer *lexer, const Expression *node, int depth) {
    TRY(check_depth(lexer, node, depth));
    const char *at = node->source.bytes;
    switch (node->operation) {
    case OP_STRING:
        return refuse_text(lexer, node);
    case OP_DOT:
        return FAIL_AT(lexer, at,
                       ". stands for many columns, so it can only be a term\n"
                       "name the column that you mean");
    case OP_INTERACT:
        return FAIL_AT(lexer, at,
                       "%.*s is an interaction, which is not arithmetic\n"
                       "write * for a product, and times of day in quotes",
                       EXCERPT(node->source));
    case OP_POLY:
    case OP_SPLINE:
    case OP_FOURIER:
    case OP_FACTOR:
        return FAIL_AT(lexer, at,
                       "%s() makes several columns, so it can only be a term\n"
                       "put it on the right of ~, outside any other function",
                       function_for(node->operation)->name);
    default:
        return check_operands(lexer, node, depth + 1);
    }
}

taut_status check_arithmetic(const Lexer *lexer, const Expression *expression, int depth) {
    TRY(check_node(lexer, expression, depth));
    if (!expression_uses_a_column(expression))
        return FAIL_AT(lexer, expression->source.bytes,
                       "%.*s uses no column\na column whose name is a number needs backticks",
                       EXCERPT(expression->source));
    return TAUT_OK;
}

/* size == 2 | 3 holds for every row, because 3 is true. This runs before the tree's depth is
 * checked, so it follows a chain of operators by a loop. */
static taut_status refuse_bare_values(const Lexer *lexer, const Expression *node) {
    for (; node->operation == OP_AND || node->operation == OP_OR; node = node->left) {
        const Expression *right = node->right;
        if (expression_is_number(right) || right->operation == OP_STRING)
            return FAIL_AT(lexer, right->source.bytes,
                           "%.*s is a value, not a condition\n"
                           "repeat the comparison for each value: x == 2 | x == 3",
                           EXCERPT(right->source));
        TRY(refuse_bare_values(lexer, right));
    }
    return node->operation == OP_NOT ? refuse_bare_values(lexer, node->left) : TAUT_OK;
}

taut_status expression_parse(Arena *arena, const char *subject, const char *text,
                             Expression **expression, taut_error *error) {
    Lexer lexer;
    TRY(lexer_start(&lexer, arena, subject, text, error));
    TRY(parse_until(&lexer, TOKEN_END, expression));
    TRY(refuse_bare_values(&lexer, *expression));
    return check_arithmetic(&lexer, *expression, 0);
}

taut_status expression_parse_factor(Arena *arena, const char *subject, const char *text,
                                    Expression **expression, taut_error *error) {
    Lexer lexer;
    TRY(lexer_start(&lexer, arena, subject, text, error));
    TRY(parse_until(&lexer, TOKEN_END, expression));
    if ((*expression)->operation == OP_FACTOR)
        *expression = (*expression)->left;
    TRY(refuse_bare_values(&lexer, *expression));
    return check_arithmetic(&lexer, *expression, 0);
}

static void print_quoted(Buffer *out, const char *text, char quote) {
    buffer_append(out, &quote, 1);
    for (; *text; text++) {
        if (*text == quote || *text == '\\')
            buffer_add(out, "\\");
        buffer_append(out, text, 1);
    }
    buffer_append(out, &quote, 1);
}

static void print_number(Buffer *out, const Expression *number) {
    const char *digits = strpbrk(number->source.bytes, "0123456789.");
    const char *end = source_end(number->source);
    while (!strchr("0123456789.", end[-1]))
        end--;
    buffer_append(out, digits, (size_t)(end - digits));
}

static void print_node(Buffer *out, const Expression *node);

static void print_operand(Buffer *out, const Expression *operand) {
    for (int i = 0; i < operand->parentheses; i++)
        buffer_add(out, "(");
    print_node(out, operand);
    for (int i = 0; i < operand->parentheses; i++)
        buffer_add(out, ")");
}

static void print_node(Buffer *out, const Expression *node) {
    const Operator *binary = operator_for(node->operation);
    const Function *function = function_for(node->operation);
    if (binary) {
        print_operand(out, node->left);
        buffer_print(out, binary->spaced ? " %s " : "%s", binary->symbol);
        print_operand(out, node->right);
    } else if (function) {
        buffer_print(out, "%s(", function->name);
        print_operand(out, node->left);
        if (node->right) {
            buffer_add(out, ", ");
            print_operand(out, node->right);
        }
        if (node->operation == OP_POLY || node->operation == OP_SPLINE ||
            node->operation == OP_FOURIER)
            buffer_print(out, ", %g", node->number.high);
        if (node->span.length > 0)
            buffer_print(out, ", %s", node->text);
        buffer_add(out, ")");
    } else if (node->left) {
        buffer_add(out, node->operation == OP_NOT ? "!" : "-");
        print_operand(out, node->left);
    } else if (node->operation == OP_NUMBER) {
        print_number(out, node);
    } else if (node->operation == OP_STRING) {
        print_quoted(out, node->text, '"');
    } else if (node->operation == OP_COLUMN && !name_is_plain(node->text)) {
        print_quoted(out, node->text, '`');
    } else {
        buffer_add(out, node->text);
    }
}

const char *expression_label(Arena *arena, const Expression *expression) {
    if (expression->operation == OP_COLUMN)
        return arena_string(arena, expression->text);
    Buffer out = {.arena = arena};
    print_node(&out, expression);
    const char *label = buffer_string(&out);
    return arena->failed ? NULL : label;
}

taut_status expression_visit_columns(Expression *expression, ColumnVisitor *visit, void *context,
                                     taut_error *error) {
    if (!expression)
        return TAUT_OK;
    if (expression->operation == OP_COLUMN)
        return visit(context, expression, error);
    TRY(expression_visit_columns(expression->left, visit, context, error));
    return expression_visit_columns(expression->right, visit, context, error);
}
